//! What the tests of packaging share.

mod container;
mod elf;
mod files;
mod recipes;
mod subcommands;

pub use crate::support::*;
pub use container::{
    assert_sees_every_layout, assert_sees_the_container, assert_tool_works, container,
};
pub use elf::{assert_defines_only_the_api, dynamic_section, exported};
pub use files::{Prefix, copy_checkout, git_repository, listing, make, write};
pub use recipes::{CMakeProject, from_repository, program, recipe, shell, vm_source};
pub use subcommands::subcommands;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a script of the project prints, which is a directory.
pub fn directory_from(script: &str, arguments: &[&str]) -> std::path::PathBuf {
    // Two at once would make the same conda environment.
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let mut script = command(project().join(script));
    script.args(arguments).current_dir(project()).stdout_text().trim_end().into()
}
