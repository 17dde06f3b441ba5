//! The directory that stands in for `/`. It is kept as a path, because we may keep no descriptor.
//! The path is copied, because some programs overwrite their environment to set their title.

use crate::base::path::Path;
use crate::base::{self, Error, Record, words};
use crate::sys::{self, Root, Scratch};
use core::ffi::CStr;
use core::fmt;
use core::sync::atomic::{AtomicUsize, Ordering};

type Slot = Record<{ words::<Path>() }>;

static FROM_ENVIRONMENT: Slot = Slot::empty();
/// The two slots are written in turn, so that readers always find a complete one.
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
        let path = absolute(directory)?;
        api_slot(next).store_start(&*path, path.spare());
    }
    API_STATE.store(next | usize::from(directory.is_some()), Ordering::Release);
    Ok(())
}

pub fn set_environment_root(directory: &[u8]) -> Result<(), RootError> {
    absolute(directory).map(|path| FROM_ENVIRONMENT.store_constant(&*path, path.spare()))
}

/// Tells whether there was one.
pub fn clear_environment_root() -> bool {
    let was_set = !FROM_ENVIRONMENT.is_empty();
    FROM_ENVIRONMENT.clear();
    was_set
}

/// The directory as a C string that still names it after a `chdir`.
fn absolute(directory: &[u8]) -> Result<Scratch<Path>, RootError> {
    let mut path = Scratch::<Path>::claim().or(Err(RootError::TooLong))?;
    path.clear();
    if !directory.first().ok_or(RootError::NotADirectory).map(|&first| first == b'/')?
        && path.fill(sys::working_directory).is_some()
    {
        path.push(b'/').or(Err(RootError::TooLong))?;
    }
    path.extend(directory.iter().copied().chain([0])).or(Err(RootError::TooLong))?;
    match open(&path) {
        Err(Error::Absent | Error::Garbled) => Err(RootError::NotADirectory),
        Err(Error::PathTooLong | Error::Os(libc::ENAMETOOLONG)) => Err(RootError::TooLong),
        // Other failures may be temporary, so they are left to the queries.
        Ok(_) | Err(Error::Os(_)) => Ok(path),
    }
}

fn open(path: &Path) -> base::Result<Root> {
    Root::at(CStr::from_bytes_with_nul(path.as_bytes()).or(Err(Error::Garbled))?)
}

/// The root to read from now.
pub fn open_root() -> base::Result<Root> {
    // A slot is rewritten only by the second change after it, so a miss is rare, and a retry
    // succeeds.
    for _ in 0..8 {
        let state = API_STATE.load(Ordering::Acquire);
        let slot = if state & 1 == 1 { api_slot(state) } else { &FROM_ENVIRONMENT };
        if slot.is_empty() {
            return Ok(Root::REAL);
        }
        let mut path = Scratch::<Path>::claim()?;
        if slot.load_start::<_, 1>(&mut *path, Path::spare) {
            return open(&path);
        }
    }
    Err(Error::Os(libc::EAGAIN))
}
