//! The ABI guard. The ABI is a set of one-line facts, worded so that an addition only adds lines.

mod header;
mod json;
mod sized_structs;

use super::support::*;
use std::collections::BTreeSet;
use std::fs;

type Facts = BTreeSet<String>;

const PREAMBLE: &str =
    "# The ABI on 64-bit Linux, written by `make abi-baseline`. No line may go.\n";

fn library_facts(name: &str) -> Facts {
    let library = artefact(name);
    let section = dynamic_section(&library);
    let soname =
        section.split_once("soname: [").and_then(|(_, rest)| rest.split_once(']')).unwrap().0;
    exported(&library).iter().map(|symbol| format!("symbol {symbol} in {soname}")).collect()
}

fn current() -> Facts {
    let header = header::text();
    let parts = [
        library_facts("liboslimits.so"),
        library_facts("liboslimits_preload.so"),
        library_facts("liboslimits_guard.so"),
        header::facts(&header),
        sized_structs::facts(),
        json::facts(),
    ];
    parts.into_iter().flatten().collect()
}

/// The facts of `these` that `those` lack, each on a line.
fn only_in(these: &Facts, those: &Facts) -> String {
    these.difference(those).map(|fact| format!("  {fact}\n")).collect()
}

/// What a developer must be told, unless the two agree.
fn complaint(baseline: &Facts, current: &Facts) -> Option<String> {
    match (only_in(baseline, current), only_in(current, baseline)) {
        (lost, new) if !lost.is_empty() => Some(format!(
            "The ABI is broken. Removed or changed:\n{lost}New:\n{new}\
             Restore them or, if no release had them, run `make abi-baseline BREAK=yes`."
        )),
        (_, new) if !new.is_empty() => Some(format!(
            "The baseline lacks these. Run `make abi-baseline`, and commit it:\n{new}"
        )),
        _ => None,
    }
}

#[test]
fn the_abi_is_the_baselines() {
    let file = project().join("tests/packaging/abi/baseline.txt");
    let read = || -> Facts {
        let text = fs::read_to_string(&file).unwrap();
        text.lines().filter(|line| !line.starts_with('#')).map(str::to_owned).collect()
    };
    let current = current();
    let request = std::env::var("ABI_BASELINE").unwrap_or_default();
    if request == "replace" || request == "extend" && read().is_subset(&current) {
        write(&file, &current.iter().fold(PREAMBLE.to_owned(), |text, fact| text + fact + "\n"));
    }
    if let Some(complaint) = complaint(&read(), &current) {
        panic!("{complaint}");
    }
}

#[test]
fn the_guard_tells_a_break_from_an_addition() {
    const BROKEN: Option<&str> = Some("The ABI is broken");
    const GROWN: Option<&str> = Some("The baseline lacks");
    let text = header::text();
    let baseline = header::facts(&text);
    for (old, new, verdict) in [
        ("void oslimits_refresh(void);", "", BROKEN),
        ("int os_active_processor_count(", "long os_active_processor_count(", BROKEN),
        ("oslimits_root_set(const char", "oslimits_root_set(char", BROKEN),
        ("oslimits_heap_guard_charge(oslimits_heap_guard", "renamed(oslimits_heap_guard", BROKEN),
        ("void *context, int level", "int level, void *context", BROKEN),
        ("OSLIMITS_ERROR_SYSTEM = 6", "OSLIMITS_ERROR_SYSTEM = 66", BROKEN),
        ("OSLIMITS_UNLIMITED -1", "OSLIMITS_UNLIMITED -3", BROKEN),
        ("uint64_t max_heap;", "int64_t max_heap;", BROKEN),
        ("uint64_t max_heap;", "uint64_t inserted, max_heap;", BROKEN),
        ("} oslimits_pressure;", "int64_t appended; } oslimits_pressure;", BROKEN),
        ("} oslimits_plan;", "int64_t appended; } oslimits_plan;", GROWN),
        ("} oslimits_status;", ", OSLIMITS_APPENDED = 66 } oslimits_status;", GROWN),
        (
            "void oslimits_refresh(void);",
            "void oslimits_refresh(void), oslimits_added(void);",
            GROWN,
        ),
        ("const char *directory", "const char *renamed", None),
        ("void *context, int level", "void *renamed, int level", None),
        ("#define OSLIMITS_VERSION_PATCH ", "#define OSLIMITS_VERSION_PATCH 1", None),
    ] {
        assert_contains(&text, old);
        let complaint = complaint(&baseline, &header::facts(&text.replace(old, new)));
        match (complaint, verdict) {
            (Some(complaint), Some(verdict)) if complaint.starts_with(verdict) => {}
            (None, None) => {}
            (complaint, _) => panic!("{old:?} to {new:?} should be {verdict:?}, not {complaint:?}"),
        }
    }
}
