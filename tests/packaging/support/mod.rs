//! What the tests of packaging share.

mod container;
mod elf;
mod files;
mod recipes;
mod subcommands;

pub use crate::support::*;
pub use container::*;
pub use elf::*;
pub use files::*;
pub use recipes::*;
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
