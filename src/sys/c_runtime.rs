//! What comes from the C library on every system.

use super::errno_location;
use super::sanitizers::PausedChecks;
use core::ffi::c_int;

/// Puts `errno` back when dropped.
pub struct KeepErrno {
    location: *mut c_int,
    saved: c_int,
}

impl KeepErrno {
    /// Remembers the calling thread's `errno`.
    #[inline]
    pub fn save() -> Self {
        let location = errno_location();
        // SAFETY: libc's `errno` location is valid for as long as the thread lives.
        Self { location, saved: unsafe { *location } }
    }
}

impl Drop for KeepErrno {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the raw pointer keeps this value on the thread that owns the location.
        unsafe { *self.location = self.saved }
    }
}

/// Held while the library works for a caller, so that neither `errno` nor a sanitizer shows that work.
pub struct CallScope {
    _checks: PausedChecks,
    _errno: KeepErrno,
}

impl CallScope {
    /// It lasts until the value is dropped.
    pub fn enter() -> Self {
        Self { _errno: KeepErrno::save(), _checks: PausedChecks::start() }
    }
}

/// Ends the process, for the panic handlers that `no_std` libraries must define.
pub fn abort() -> ! {
    // SAFETY: `abort` has no preconditions.
    unsafe { libc::abort() }
}
