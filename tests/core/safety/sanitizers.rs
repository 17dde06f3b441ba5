//! A sanitized program stays clean with the library, and its own faults are still found.

use crate::support::*;
use std::path::{Path, PathBuf};

/// Each with the argument for a fault that it must find, and what it calls that.
const SANITIZERS: [(&str, &str, &str, &str); 3] = [
    ("gcc", "thread", "race", "data race"),
    ("clang", "thread", "race", "data race"),
    ("clang", "memory", "junk", "use-of-uninitialized-value"),
];

fn build(
    compiler: &str,
    sanitizer: &str,
    source: &str,
    library: Option<&str>,
    into: &Path,
) -> PathBuf {
    let program = into.join("program");
    let mut compile = command(compiler);
    compile.args(["-g", "-O1", "-pthread", "-Iinclude", &format!("-fsanitize={sanitizer}")]);
    compile.arg(probe_source(source)).args(library.map(artefact));
    compile.arg("-Wl,-rpath").arg(artefact("")).arg("-o").arg(&program);
    compile.current_dir(project()).stdout_text();
    program
}

/// These sanitizers' maps of memory do not allow for the widest randomisation of newer kernels.
fn run(tree: &Tree, program: &Path) -> std::process::Command {
    let mut command = tree.command("setarch");
    command.arg("--addr-no-randomize").arg(program);
    command
}

#[test]
fn every_call_is_clean_with_either_library() {
    let (work, tree) = (scratch(), Tree::layout("docker-v2-private-namespace"));
    for (compiler, sanitizer, fault, report) in SANITIZERS {
        for library in ["liboslimits.a", "liboslimits.so"] {
            let program =
                build(compiler, sanitizer, "core/sanitized.c", Some(library), work.path());
            run(&tree, &program).stdout_text();
            run(&tree, &program).env_remove("OSLIMITS_ROOT").stdout_text();
            assert_contains(&run(&tree, &program).arg(fault).refusal(), report);
        }
    }
}

#[test]
fn an_unmodified_program_is_as_clean_under_the_preload() {
    let (work, tree) = (scratch(), Tree::layout("docker-v2-private-namespace"));
    for (compiler, sanitizer, ..) in SANITIZERS {
        let program = build(compiler, sanitizer, "preload/sanitized.c", None, work.path());
        let [control, preloaded] = [PathBuf::new(), artefact("liboslimits_preload.so")]
            .map(|preload| run(&tree, &program).env("LD_PRELOAD", preload).stdout_text());
        assert_eq!(preloaded, "512\n");
        assert_ne!(control, preloaded);
    }
}
