//! The directory that stands in for `/`. It is kept as a path, as we may keep no descriptor, and
//! as a copy, as programs overwrite their environment to set their title.

use crate::cache::{Record, words};
use crate::path::Path;
use crate::sys::{self, Error, Root};
use core::ffi::CStr;
use core::fmt;
use core::sync::atomic::{AtomicUsize, Ordering};

type Slot = Record<{ words::<Path>() }>;

static FROM_ENVIRONMENT: Slot = Slot::empty();
/// Written in turn, so that readers always have a whole one.
static FROM_API: [Slot; 2] = [Slot::empty(), Slot::empty()];
/// Counts changes in twos. The lowest bit says whether the API has set a root.
static API_STATE: AtomicUsize = AtomicUsize::new(0);

/// Why a directory cannot be the root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RootError {
    /// There is no directory at that path.
    NotADirectory,
    /// Made absolute, the path has over 4000 bytes.
    TooLong,
}

impl fmt::Display for RootError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::NotADirectory => "no such directory",
            Self::TooLong => "the path is too long",
        })
    }
}

impl core::error::Error for RootError {}

fn api_slot(state: usize) -> &'static Slot {
    let [first, second] = &FROM_API;
    if state & 2 == 0 { first } else { second }
}

pub fn set_root(directory: Option<&[u8]>) -> Result<(), RootError> {
    let next = (API_STATE.load(Ordering::Acquire) | 1).wrapping_add(1);
    if let Some(directory) = directory {
        with_absolute(directory, |path| api_slot(next).store_start(path, path.spare()))?;
    }
    API_STATE.store(next | usize::from(directory.is_some()), Ordering::Release);
    Ok(())
}

pub fn set_environment_root(directory: &[u8]) -> Result<(), RootError> {
    with_absolute(directory, |path| FROM_ENVIRONMENT.store_constant(path, path.spare()))
}

/// Passes on the directory as a C string that still names it after a `chdir`.
#[inline(never)]
fn with_absolute(directory: &[u8], take: impl FnOnce(&Path)) -> Result<(), RootError> {
    let mut path = Path::EMPTY;
    if !directory.first().ok_or(RootError::NotADirectory).map(|&first| first == b'/')?
        && path.fill(sys::working_directory).is_some()
    {
        path.push(b'/').or(Err(RootError::TooLong))?;
    }
    path.extend(directory.iter().copied().chain([0])).or(Err(RootError::TooLong))?;
    match open(&path) {
        Err(Error::Absent | Error::Garbled) => return Err(RootError::NotADirectory),
        Err(Error::Os(libc::ENAMETOOLONG)) => return Err(RootError::TooLong),
        // Other failures may pass, so they are left to the queries.
        _ => take(&path),
    }
    Ok(())
}

fn open(path: &Path) -> sys::Result<Root> {
    Root::at(CStr::from_bytes_with_nul(path.as_bytes()).or(Err(Error::Garbled))?)
}

/// The root to read from now.
pub fn open_root() -> sys::Result<Root> {
    // A slot is rewritten only by the second change after it, so a miss is rare and passes.
    for _ in 0..8 {
        let state = API_STATE.load(Ordering::Acquire);
        let slot = if state & 1 == 1 { api_slot(state) } else { &FROM_ENVIRONMENT };
        if slot.is_empty() {
            return Ok(Root::REAL);
        }
        if let Some(root) = open_slot(slot) {
            return root;
        }
    }
    Err(Error::Os(libc::EAGAIN))
}

#[inline(never)]
fn open_slot(slot: &Slot) -> Option<sys::Result<Root>> {
    let mut path = Path::EMPTY;
    slot.load_start::<_, 1>(&mut path, Path::spare).then(|| open(&path))
}
