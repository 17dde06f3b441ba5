//! Telling whether the dynamic linker will load the preload into a program.

use oslimits::text::Escaped;
use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

/// As much of a file's start as the kernel reads to tell what it is.
type Head = [u8; 256];

const ELF_MAGIC: &[u8] = b"\x7fELF";
const PT_INTERP: u32 = 3;
/// How deep the kernel follows interpreters that are scripts themselves.
const MAX_SCRIPTS: usize = 4;
const OUT_OF_REACH: &str = "so the preload cannot reach it";

/// Why the preload will not reach `program`, as the end of a sentence about it.
pub fn obstacle(program: &OsStr, library: &Path) -> Option<String> {
    let (mut path, mut through) = (search_path(program)?, String::new());
    for _ in 0..MAX_SCRIPTS {
        let Some(next) = open(&path).and_then(|(_, head)| interpreter(&head)) else { break };
        through = format!("is run by {}, which ", Escaped(next.as_os_str().as_bytes()));
        path = next;
    }
    Some(through + &binary_obstacle(&path, library)?)
}

fn binary_obstacle(path: &Path, library: &Path) -> Option<String> {
    let mode = path.metadata().ok()?.mode();
    let privilege = [(0o4000, "is set-uid"), (0o2010, "is set-gid")]
        .into_iter()
        .find_map(|(bits, what)| (mode & bits == bits).then_some(what))
        .or_else(|| super::sys::has_capabilities(path).then_some("has file capabilities"));
    if let Some(what) = privilege {
        return Some(format!("{what}, {OUT_OF_REACH} when it gains rights by that"));
    }
    let (file, head) = open(path).filter(|(_, head)| head.starts_with(ELF_MAGIC))?;
    // The word size, the byte order and the machine.
    let target = |head: &Head| [head[4], head[5], head[18], head[19]];
    if target(&head) != target(&open(library)?.1) {
        return Some(format!("is built for another architecture, {OUT_OF_REACH}"));
    }
    (!has_dynamic_linker(&file, &head)?).then(|| format!("is statically linked, {OUT_OF_REACH}"))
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

fn open(path: &Path) -> Option<(File, Head)> {
    // Opening a FIFO would wait for a writer.
    let (file, mut head) =
        (path.is_file().then(|| File::open(path))?.ok()?, [0; size_of::<Head>()]);
    file.read_at(&mut head, 0).ok()?;
    Some((file, head))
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

/// For an ELF file of this machine's word size and byte order.
fn has_dynamic_linker(file: &File, head: &Head) -> Option<bool> {
    const WORD: usize = size_of::<usize>();
    let half_word = |at: usize| u64::from(u16::from_ne_bytes([head[at], head[at + 1]]));
    let table = usize::from_ne_bytes(*head[24 + WORD..].first_chunk()?) as u64;
    let (entry_size, entries) = (half_word(30 + 3 * WORD), half_word(32 + 3 * WORD));
    for index in 0..entries {
        let mut kind = [0; 4];
        file.read_exact_at(&mut kind, table.checked_add(index * entry_size)?).ok()?;
        if u32::from_ne_bytes(kind) == PT_INTERP {
            return Some(true);
        }
    }
    Some(false)
}
