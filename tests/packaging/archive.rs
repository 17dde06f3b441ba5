//! The static library beside a program's own names, and beside another copy of itself.

use super::support::*;
use std::path::Path;

/// Compiles one of our programs to `output`.
fn link(source: &str, arguments: &[&str], output: &Path) {
    let mut compiler = c_compiler(false);
    compiler.arg("-I").arg(project().join("c-tests")).arg(program(source)).args(arguments);
    compiler.arg("-o").arg(output).stdout_text();
}

fn run_in_the_container(program: &Path) {
    let tree = container();
    command(program).env("OSLIMITS_ROOT", tree.path()).stdout_text();
}

#[test]
fn make_seals_cargos_archive_and_cargo_leaves_it_so() {
    artefact("liboslimits.a");
    let mut build = shell("make build && cargo build --release --locked");
    build.current_dir(project()).stdout_text();
    assert_is_sealed(&artefact("liboslimits.a"));
}

#[test]
fn a_shared_library_keeps_its_copy_to_itself() {
    let (work, archive) = (scratch(), artefact("liboslimits.a"));
    let [library, vm] = ["libvm.so", "vm"].map(|name| work.path().join(name));
    let archive = archive.to_str().unwrap();
    link("two_copies.c", &["-DLIBRARY", "-shared", archive], &library);
    assert_eq!(Vec::from_iter(exported(&library)), ["count_in_library"]);
    // The library comes first, so that the program would take its symbols if it could.
    link("two_copies.c", &["-rdynamic", library.to_str().unwrap(), archive], &vm);
    run_in_the_container(&vm);
}

#[test]
fn a_program_may_have_functions_with_the_queries_names() {
    let (work, archive) = (scratch(), artefact("liboslimits.a"));
    let (vm, archive) = (work.path().join("vm"), archive.to_str().unwrap());
    for arguments in [
        &["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive"][..],
        &["-DONLY_PHYSICAL", archive],
        &["-rdynamic", archive],
    ] {
        link("own_names.c", arguments, &vm);
        run_in_the_container(&vm);
    }
    let mut names = exported(&vm);
    names.retain(|name| name.starts_with("os"));
    let own = ["os_active_processor_count", "os_available_memory", "os_physical_memory"];
    assert_eq!(Vec::from_iter(names), own);
}
