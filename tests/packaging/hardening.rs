//! The note for CET, and whether the code is as it says.

#![cfg(target_arch = "x86_64")]

use super::support::*;
use std::collections::BTreeMap;
use std::path::Path;

fn address(hex: &str) -> Option<u64> {
    u64::from_str_radix(hex, 16).ok()
}

/// Each place in a shared library that an indirect branch can reach, and that has no `endbr64`.
fn missing_landing_pads(library: &Path) -> Vec<String> {
    let mut objdump = command("objdump");
    let text = objdump.args(["--disassemble", "--no-show-raw-insn"]).arg(library).stdout_text();
    let code: BTreeMap<u64, &str> = text
        .lines()
        .filter_map(|line| line.trim_start().split_once(":\t"))
        .filter_map(|(at, instruction)| Some((address(at)?, instruction)))
        .collect();

    // An address is taken by the table of symbols, by data or the GOT, or by an instruction.
    let (symbols, relocations) = (readelf("--dyn-syms", library), readelf("--relocs", library));
    let exports = symbols.lines().filter(|line| line.contains(" FUNC ") && !line.contains(" UND "));
    let pointers = relocations.lines().filter(|line| line.contains("_RELATIVE"));
    let loads =
        code.values().filter(|it| it.starts_with("lea")).filter_map(|it| it.split_once("# "));
    let targets: Vec<u64> = (exports.filter_map(|line| line.split_whitespace().nth(1)))
        .chain(pointers.filter_map(|line| line.split_whitespace().last()))
        .chain(loads.filter_map(|(_, comment)| comment.split(' ').next()))
        .filter_map(address)
        .filter(|target| code.contains_key(target))
        .collect();
    assert!(!targets.is_empty(), "{library:?}");
    let bare = targets.iter().filter(|target| !code[target].starts_with("endbr64"));
    let mut missing: Vec<_> = bare.map(|target| format!("function at {target:x}")).collect();

    // A jump table holds offsets, so its jump goes to a sum. A tail call goes to a pointer as it was loaded.
    for (at, instruction) in &code {
        if let ["jmp", operand] = instruction.split_whitespace().collect::<Vec<_>>()[..]
            && let Some(register) = operand.strip_prefix("*%")
        {
            let mut before = code.range(..at).rev().map(|(_, it)| it.split(" #").next().unwrap());
            let last_write = before.find(|it| it.trim_end().ends_with(&format!("%{register}")));
            if last_write.is_some_and(|it| it.starts_with("add")) {
                missing.push(format!("jump table at {at:x}"));
            }
        }
    }
    missing
}

fn assert_is_fit_for_cet(directory: &Path) {
    let work = scratch();
    let whole = work.path().join("whole.so");
    // Without the start files, which have no note on Debian 12.
    let mut gcc = command("gcc");
    gcc.args(["-shared", "-nostdlib", "-Wl,-z,cet-report=error,--whole-archive"]);
    gcc.arg(directory.join("liboslimits.a")).arg("-o").arg(&whole);
    // A program may take the address of any function of the API.
    let api = Vec::from_iter(exported(&artefact("liboslimits.so"))).join(", ");
    write(&work.path().join("api.s"), &format!(".data\n.quad {api}\n"));
    let mut assemble = shell("gcc -c -fcf-protection -x assembler-with-cpp -include cet.h api.s");
    assemble.current_dir(work.path()).stdout_text();
    gcc.args(["-Wl,-z,noexecstack"]).arg(work.path().join("api.o")).stdout_text();

    let shared = ["liboslimits.so", "liboslimits_preload.so", "liboslimits_guard.so"];
    for library in shared.map(|name| directory.join(name)).iter().chain([&whole]) {
        assert_contains(&readelf("--notes", library), "x86 feature: IBT, SHSTK");
        assert_eq!(missing_landing_pads(library), [""; 0], "{library:?}");
    }
}

#[test]
fn the_libraries_are_fit_for_cet() {
    assert_is_fit_for_cet(&artefact(""));
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn the_packages_libraries_are_fit_for_cet() {
    assert_is_fit_for_cet(&Prefix::unpack("x86_64").join("lib"));
}

#[test]
#[ignore = "builds the library from nothing: make test-packaging"]
fn with_other_rustflags_there_are_no_landing_pads_and_no_note() {
    let target = scratch();
    let mut cargo = shell("cargo build --release --locked --package oslimits-capi");
    cargo.env("RUSTFLAGS", "").env("CARGO_TARGET_DIR", target.path());
    cargo.current_dir(project()).stdout_text();
    let library = target.path().join("release/liboslimits.so");
    assert!(!readelf("--notes", &library).contains("IBT"));
    let missing = missing_landing_pads(&library).join("\n");
    assert_contains(&missing, "function at");
    assert_contains(&missing, "jump table at");
}
