//! `oslimits unpack`

use crate::case::Case;
use anyhow::{Context, ensure};
use std::fs;
use std::path::PathBuf;

/// Write a .case file's tree to a directory, for use as OSLIMITS_ROOT
#[derive(clap::Args)]
pub struct Unpack {
    /// The .case file, or - for standard input
    file: PathBuf,
    /// A directory that is empty or does not exist yet
    directory: PathBuf,
}

impl Unpack {
    pub fn run(&self) -> anyhow::Result<()> {
        let (case, directory) = (Case::open(&self.file)?, &self.directory);
        let mut entries = fs::create_dir_all(directory)
            .and_then(|()| fs::read_dir(directory))
            .with_context(|| format!("cannot create {directory:?}"))?;
        ensure!(entries.next().is_none(), "{directory:?} is not empty");
        case.write_tree(directory)
    }
}
