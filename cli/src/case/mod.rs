//! The `.case` format: a tree of `/proc` and cgroup files in one text file. `docs/case-format.md`
//! defines it. Every released version of the format must stay readable.

mod parse;
mod write;

pub use parse::Case;

use anyhow::{Context, ensure};
use oslimits::internal::text::Escaped;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const MAX_MIB: u64 = 64;

impl Case {
    /// Reads a file, or standard input for `-`.
    pub fn open(file: &Path) -> anyhow::Result<Self> {
        let read = || {
            let input: Box<dyn Read> = match file.to_str() {
                Some("-") => Box::new(io::stdin()),
                _ => Box::new(File::open(file)?),
            };
            let mut text = Vec::new();
            let size = input.take((MAX_MIB << 20) + 1).read_to_end(&mut text)? as u64;
            let line = || text.split(|&byte| byte == b'\n').count();
            ensure!(
                size <= MAX_MIB << 20,
                "line {}: the file is larger than {MAX_MIB} MiB",
                line()
            );
            Self::parse(&text)
        };
        read().with_context(|| Escaped(file.as_os_str().as_bytes()).to_string())
    }

    /// Writes the files under `root`, which must be empty so that no link can lead out of it.
    pub fn write_tree(&self, root: &Path) -> anyhow::Result<()> {
        for (name, content) in &self.files {
            let path = root.join(OsStr::from_bytes(name));
            let written = match content {
                // A directory cannot be read even by root, whom permissions would not stop.
                None => fs::create_dir_all(&path),
                Some(content) => fs::create_dir_all(path.parent().unwrap_or(root))
                    .and_then(|()| fs::write(&path, content)),
            };
            written.with_context(|| format!("cannot write {}", Escaped(name)))?;
        }
        Ok(())
    }
}
