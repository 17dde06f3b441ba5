//! A running JVM's command line, variables and version. They are read from files, and no code is run.

use super::version::Version;
use crate::target::{Stat, overrides, system_path};
use anyhow::{Context, ensure};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// `libjvm.so` is about 20 MiB, and the version comes before any debugging symbols.
const MOST_LIBRARY_BYTES: u64 = 128 << 20;

pub struct RunningJvm {
    /// Its directory under `/proc`.
    pub directory: PathBuf,
    /// `None` if its library cannot be read, or names none.
    pub version: Option<Version>,
    pub has_preload: bool,
    command_line: Vec<u8>,
    environment: Vec<u8>,
}

impl RunningJvm {
    pub fn read(pid: u32) -> anyhow::Result<Self> {
        let directory = system_path(format!("/proc/{pid}"));
        let read = |name| {
            fs::read(directory.join(name))
                .with_context(|| format!("cannot read /proc/{pid}/{name}; be its user, or root"))
        };
        let maps = read("maps")?;
        let library = mapping(&maps, "/libjvm.so");
        ensure!(library.is_some(), "process {pid} is no JVM; --cgroup plans for its limits alone");
        Ok(Self {
            version: library.and_then(|(range, path)| version(&directory, range, path)),
            has_preload: mapping(&maps, "/liboslimits_preload.so").is_some(),
            command_line: read("cmdline")?,
            environment: read("environ")?,
            directory,
        })
    }

    /// The arguments after the program's name.
    pub fn arguments(&self) -> impl Iterator<Item = &[u8]> {
        self.command_line.split(|&byte| byte == 0).skip(1)
    }

    pub fn variable(&self, name: &str) -> Option<&[u8]> {
        overrides::variable(&self.environment, name)
    }

    /// The path that was given to `exec`, and the file that runs. If Yama denies access to the JVM's
    /// memory, its first argument stands in for the first path.
    pub fn program_paths(&self) -> [Vec<u8>; 2] {
        let strings = self.top_of_stack().unwrap_or_else(|| self.command_line.clone());
        let started_as = strings.split(|&byte| byte == 0).next().unwrap_or_default();
        let file = fs::read_link(self.directory.join("exe")).unwrap_or_default();
        [started_as.into(), file.as_os_str().as_bytes().into()]
    }

    /// The kernel puts the path that `exec` was given right after the variables.
    fn top_of_stack(&self) -> Option<Vec<u8>> {
        let start = Stat::read(self.directory.join("stat"))?.end_of_variables?;
        let mut bytes = vec![0; libc::PATH_MAX as usize];
        File::open(self.directory.join("mem")).ok()?.read_at(&mut bytes, start).ok()?;
        Some(bytes)
    }
}

/// The addresses and the path of the first mapping of a file whose path ends in `name`.
pub fn mapping<'a>(maps: &'a [u8], name: &str) -> Option<(&'a [u8], &'a [u8])> {
    maps.split(|&byte| byte == b'\n').find_map(|line| {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let (range, path) = (fields.next()?, fields.nth(4)?.trim_ascii_start());
        let live_path = path.strip_suffix(b" (deleted)").unwrap_or(path);
        live_path.ends_with(name.as_bytes()).then_some((range, path))
    })
}

fn version(process: &Path, range: &[u8], path: &[u8]) -> Option<Version> {
    // `map_files` leads to the right file even after an upgrade has replaced it, but needs root.
    let candidates = [("map_files", range), ("root", path.strip_prefix(b"/")?)];
    candidates.into_iter().find_map(|(directory, name)| {
        let path = process.join(directory).join(OsStr::from_bytes(name));
        let file = path.is_file().then(|| File::open(path).ok())??;
        let mut library = Vec::new();
        file.take(MOST_LIBRARY_BYTES).read_to_end(&mut library).ok()?;
        Version::in_library(&library)
    })
}
