//! What libraries and programs define and need.

use crate::support::*;
use std::collections::BTreeSet;
use std::path::Path;

pub fn readelf(option: &str, file: &Path) -> String {
    command("readelf").env("LC_ALL", "C").args(["--wide", option]).arg(file).stdout_text()
}

pub fn dynamic_section(file: &Path) -> String {
    readelf("--dynamic", file)
}

/// The symbols that a shared or static library offers to a linker.
pub fn exported(library: &Path) -> BTreeSet<String> {
    let is_archive = library.extension().is_some_and(|it| it == "a");
    let table = readelf(if is_archive { "--syms" } else { "--dyn-syms" }, library);
    let name = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, _, _, "GLOBAL" | "WEAK", _, section, name] if section != "UND" => Some(name.into()),
        _ => None,
    };
    table.lines().filter_map(name).collect()
}

/// The API is all that a link gets from the archive, and a shared library passes none of it on.
#[track_caller]
pub fn assert_is_sealed(archive: &Path) {
    let mut defined = exported(archive);
    defined.retain(|name| !name.starts_with("oslimits_own_os_"));
    assert!(defined.contains("os_physical_memory"));
    assert_eq!(defined, exported(&artefact("liboslimits.so")), "{archive:?}");
    for line in readelf("--syms", archive).lines() {
        let is_global = line.contains(" GLOBAL ") || line.contains(" WEAK ");
        assert!(!is_global || line.contains(" UND ") || line.contains(" HIDDEN "), "{line}");
    }
}

#[track_caller]
pub fn assert_needs_only_glibc_2_17(prefix: &super::Prefix) {
    for library in ["lib/liboslimits.so", "lib/liboslimits_preload.so", "lib/liboslimits_guard.so"]
    {
        let needs = readelf("--version-info", &prefix.join(library));
        let versions = needs.split("Name: GLIBC_2.").skip(1);
        let newest = versions.map(|it| it.split(['.', ' ']).next().unwrap().parse().unwrap()).max();
        assert!(matches!(newest, Some(..=17)), "{library}: {needs}");
    }
}
