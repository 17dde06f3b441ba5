//! Finding the preload library and the guard, and naming them in `LD_PRELOAD`.

use crate::libraries::{Library, VARIABLE};
use anyhow::{Context, bail, ensure};
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};

const NAME: &str = Library::Preload.file_name();

impl Library {
    pub fn find(self) -> anyhow::Result<PathBuf> {
        self.file_in(&directory()?)
    }

    pub fn file_in(self, directory: &Path) -> anyhow::Result<PathBuf> {
        let file = directory.join(self.file_name());
        ensure!(file.is_file(), "{} is not installed", file.display());
        Ok(file)
    }
}

/// Where the libraries are installed. It looks beside this program, as in the build tree, then where
/// the installation recorded them, and then in the prefix's usual directories. The last is the Python
/// package's, because `pip install --target` puts that package beside `bin` and drops `lib`.
pub fn directory() -> anyhow::Result<PathBuf> {
    let program = env::current_exe().and_then(fs::canonicalize);
    let program = program.context("cannot tell where this program is")?;
    let beside = program.parent().unwrap_or(&program);
    let prefix = beside.parent().unwrap_or(beside);
    let mut directories = vec![beside.to_owned()];
    directories.extend(recorded_directory(prefix));
    directories.extend(multiarch_directories(&prefix.join("lib")));
    directories.extend(["lib64", "lib", "oslimits/lib"].map(|directory| prefix.join(directory)));
    match directories.iter().find(|directory| directory.join(NAME).is_file()) {
        Some(directory) => Ok(directory.clone()),
        None => bail!(
            "{NAME} is in none of {directories:?}\n\
             `cargo install` does not install it. Take it from a release, or run \
             `cargo build --release` in the source tree, and copy it to one of those directories."
        ),
    }
}

/// `packaging/install` lists each file, by its path in the prefix or by an absolute one.
fn recorded_directory(prefix: &Path) -> Option<PathBuf> {
    let record = fs::read(prefix.join("share/oslimits/installed-files")).ok()?;
    let mut files = record.split(|&byte| byte == b'\n').map(OsStr::from_bytes).map(Path::new);
    Some(prefix.join(files.find(|file| file.ends_with(NAME))?.parent()?))
}

/// Such as `x86_64-linux-gnu`. Those of other processors may be there too.
fn multiarch_directories(lib: &Path) -> Vec<PathBuf> {
    let processor = if cfg!(target_arch = "x86") { "i386" } else { env::consts::ARCH };
    let start = format!("{processor}-linux-");
    let entries = fs::read_dir(lib).into_iter().flatten().flatten();
    let ours = entries.filter(|entry| entry.file_name().as_bytes().starts_with(start.as_bytes()));
    let mut directories: Vec<_> = ours.map(|entry| entry.path()).collect();
    directories.sort();
    directories
}

/// The present `LD_PRELOAD` with the `preload` in it, and with the guard if it is wanted.
pub fn preloads(preload: &Path, with_guard: bool) -> anyhow::Result<OsString> {
    let mut list = env::var_os(VARIABLE).unwrap_or_default().into_vec();
    if with_guard {
        let is_built = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
        ensure!(is_built, "the malloc guard exists only for x86-64 and 64-bit Arm");
        list = Library::Guard.added_to(&list, &entry_for(&Library::Guard.find()?)?);
    }
    Ok(OsString::from_vec(Library::Preload.added_to(&list, &entry_for(preload)?)))
}

fn entry_for(library: &Path) -> anyhow::Result<Vec<u8>> {
    let path = if fits_the_variable(library) { library.to_owned() } else { alias(library)? };
    Ok(path.into_os_string().into_vec())
}

/// The dynamic linker splits at white space and colons, expands `$LIB`, and has no escapes.
fn fits_the_variable(path: &Path) -> bool {
    let is_special = |byte: &u8| byte.is_ascii_whitespace() || b":$".contains(byte);
    path.is_absolute() && !path.as_os_str().as_bytes().iter().any(is_special)
}

/// Makes a link to `library` with a path that `LD_PRELOAD` can hold. The link is never removed, as
/// every descendant of the command needs it.
fn alias(library: &Path) -> anyhow::Result<PathBuf> {
    let bases = [env::var_os("XDG_RUNTIME_DIR"), env::var_os("TMPDIR")].into_iter().flatten();
    let base = bases.map(PathBuf::from).find(|base| fits_the_variable(base) && base.is_dir());
    let user = super::sys::user_id();
    let directory = base.unwrap_or_else(|| "/tmp".into()).join(format!("oslimits-{user}"));
    link_in(&directory, user, library).with_context(|| {
        format!("LD_PRELOAD cannot hold the path {library:?}, and {directory:?} cannot hold a link")
    })
}

fn link_in(directory: &Path, user: u32, library: &Path) -> anyhow::Result<PathBuf> {
    let unless_there = |made: io::Result<()>| match made {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        made => made,
    };
    unless_there(DirBuilder::new().mode(0o755).create(directory))?;
    let found = fs::symlink_metadata(directory)?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o022 != 0 {
        bail!("other users could change what is in it");
    }
    let mut hasher = DefaultHasher::new();
    library.hash(&mut hasher);
    let name = library.file_name().unwrap_or_default().display();
    let link = directory.join(format!("{:016x}-{name}", hasher.finish()));
    unless_there(symlink(library, &link))?;
    Ok(link)
}
