//! Telling whether the dynamic linker will load the preload into a program.

use super::elf::Elf;
use object::ReadCache;
use object::elf::ELFMAG;
use oslimits::internal::text::Escaped;
use rustix::fs::getxattr;
use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

/// As much of a file's start as the kernel reads to tell what it is.
type Head = [u8; 256];

/// How deep the kernel follows interpreters that are scripts themselves.
const MAX_SCRIPTS: usize = 4;
const OUT_OF_REACH: &str = "so the preload cannot reach it";

/// The file that the kernel will load for a command.
pub struct Binary {
    pub path: PathBuf,
    is_interpreter: bool,
}

impl Binary {
    pub fn behind(program: &OsStr) -> Option<Self> {
        let mut binary = Self { path: search_path(program)?, is_interpreter: false };
        for _ in 0..MAX_SCRIPTS {
            let Some(path) = head(&binary.path).and_then(|head| interpreter(&head)) else { break };
            binary = Self { path, is_interpreter: true };
        }
        Some(binary)
    }

    /// Why the preload will not reach it, as the end of a sentence about the command.
    pub fn obstacle(&self, library: &Path) -> Option<String> {
        let obstacle = binary_obstacle(&self.path, library)?;
        let name = Escaped(self.path.as_os_str().as_bytes());
        Some(if self.is_interpreter {
            format!("is run by {name}, which {obstacle}")
        } else {
            obstacle
        })
    }
}

fn binary_obstacle(path: &Path, library: &Path) -> Option<String> {
    let mode = path.metadata().ok()?.mode();
    let privilege = [(0o4000, "is set-uid"), (0o2010, "is set-gid")]
        .into_iter()
        .find_map(|(bits, what)| (mode & bits == bits).then_some(what))
        .or_else(|| has_capabilities(path).then_some("has file capabilities"));
    if let Some(what) = privilege {
        return Some(format!("{what}, {OUT_OF_REACH} when it gains rights by that"));
    }
    head(path).filter(|head| head.starts_with(&ELFMAG))?;
    let [file, library] = [path, library].map(|path| File::open(path).ok().map(ReadCache::new));
    let (file, library) = (file?, library?);
    let ours = Elf::parse(&library)?.target();
    let Some(program) = Elf::parse(&file).filter(|program| program.target() == ours) else {
        return Some(format!("is built for another architecture, {OUT_OF_REACH}"));
    };
    (!program.has_dynamic_linker()?).then(|| format!("is statically linked, {OUT_OF_REACH}"))
}

fn has_capabilities(file: &Path) -> bool {
    let size = getxattr(file.as_os_str().as_bytes(), "security.capability", &mut [0u8; 64]);
    size.is_ok_and(|size| size > 0)
}

/// The file that `execvp` will run.
fn search_path(program: &OsStr) -> Option<PathBuf> {
    if program.as_bytes().contains(&b'/') {
        return Some(program.into());
    }
    let path = env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    env::split_paths(&path)
        .map(|directory| directory.join(program))
        .find(|path| path.metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0))
}

fn head(path: &Path) -> Option<Head> {
    // Opening a FIFO would wait for a writer.
    let (file, mut head) =
        (path.is_file().then(|| File::open(path))?.ok()?, [0; size_of::<Head>()]);
    file.read_at(&mut head, 0).ok()?;
    Some(head)
}

/// The program on a `#!` line, or the one that it has `env` look for.
fn interpreter(head: &Head) -> Option<PathBuf> {
    let line = head.strip_prefix(b"#!")?.split(|byte| b"\n\0".contains(byte)).next()?;
    let mut words = line.split(|byte| b" \t".contains(byte)).filter(|word| !word.is_empty());
    let first = Path::new(OsStr::from_bytes(words.next()?));
    if !first.ends_with("env") {
        return Some(first.into());
    }
    let name = words.find(|word| !word.starts_with(b"-") && !word.contains(&b'='))?;
    search_path(OsStr::from_bytes(name))
}
