//! The calls that change how the queries read.

use crate::base::OsError;
use crate::cache;
use crate::reader::{self, Question, Reader};
use crate::settings::{self, RootError};
use crate::sys::{CallScope, kept};

/// Makes the next query read the kernel again. Call it after moving the process to another cgroup,
/// or setting its NUMA policy.
///
/// Without it, limits are at most 20 ms and a clock tick old, and usage at most 1 ms. A move can take
/// up to 1 s to be noticed, and a new policy is not noticed.
pub fn refresh() {
    reader::forget_memory_policy();
    cache::expire_all();
}

/// Reads `proc/` and `sys/` under `directory` from now on, as `OSLIMITS_ROOT` does, or with
/// `None` stops doing so. Queries may run meanwhile, but not another call of this function.
///
/// # Errors
///
/// If `directory` is not one, or is too long. Nothing changes then.
pub fn set_root(directory: Option<&[u8]>) -> Result<(), RootError> {
    let _scope = CallScope::enter();
    settings::set_root(directory)?;
    reader::forget_all();
    refresh();
    Ok(())
}

/// Makes the library ignore every `OSLIMITS_*` variable from now on, which cannot be undone. If it
/// is called before the first query, the variables are never read, so a bad one causes no warning.
pub fn ignore_variables() {
    if settings::ignore_environment() {
        reader::forget_all();
    }
    refresh();
}

/// Keeps the files that the queries read open from now on, at most 64 of them. An uncached query
/// then costs about half, and stays live when no descriptor is left, or after a `chroot`.
///
/// The descriptors are closed on `exec`. It is safe for the program to close them, or to `fork`.
///
/// # Errors
///
/// If the files cannot be opened, as when no descriptor is left. Nothing changes then.
pub fn keep_descriptors() -> Result<(), OsError> {
    let was_on = kept::is_on();
    kept::turn(true);
    match Reader::new(Question::Own).keep_open() {
        Err(error) if error.is_shortage() => {
            kept::turn(was_on);
            Err(OsError(error))
        }
        // A file that cannot be opened for another reason was just as unreadable before this call.
        Ok(()) | Err(_) => Ok(()),
    }
}

/// Closes what [`keep_descriptors`] opened, and keeps none from now on.
pub fn release_descriptors() {
    let _scope = CallScope::enter();
    kept::turn(false);
}
