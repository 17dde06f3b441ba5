//! Running a program that prints the three answers as the manual's `vm.c` does.

use crate::support::*;
use std::path::Path;
use std::process::Command;

/// Those of [`container`].
const ANSWERS: Answers = (512 * MIB, 416 * MIB, 2);

pub fn container() -> Tree {
    Tree::layout("docker-v2-private-namespace")
}

fn line((physical, available, count): Answers) -> String {
    format!("{physical} bytes, {available} available, {count} CPUs\n")
}

#[track_caller]
pub fn assert_sees_the_container(program: &mut Command) {
    let tree = container();
    let printed = program.env("OSLIMITS_ROOT", tree.path()).stdout_text();
    assert_eq!(printed, line(ANSWERS), "{program:?}");
}

#[track_caller]
pub fn assert_sees_every_layout(programs: &mut [Command]) {
    for layout in Layout::all() {
        let tree = Tree::unpack(&layout.file);
        for program in &mut *programs {
            let printed = program.env("OSLIMITS_ROOT", tree.path()).stdout_text();
            assert_eq!(printed, line(layout.expected), "{program:?} in {:?}", layout.file);
        }
    }
}

/// `oslimits show` gives the container's answers, and `oslimits run` gives them to a program.
#[track_caller]
pub fn assert_tool_works(tool: &Path) {
    let (tree, work) = (container(), scratch());
    let json = command(tool).env("OSLIMITS_ROOT", tree.path()).args(["show", "--json"]).json();
    assert_eq!(answers_in(&json), ANSWERS);

    let unmodified = super::build_unmodified(c_compiler(false), work.path());
    // The tool keeps a link there if the preload's path has a space.
    assert_sees_the_container(
        command(tool).env("XDG_RUNTIME_DIR", work.path()).arg("run").arg(unmodified),
    );
}
