//! The error of calls that need a descriptor.

use crate::sys::Error;
use core::fmt;

/// A system call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OsError(pub(crate) Error);

impl OsError {
    /// The call's `errno`. It is `ENOSYS` on a system that has no such call.
    pub fn errno(&self) -> i32 {
        match self.0 {
            Error::Os(errno) => errno,
            Error::Absent => libc::ENOENT,
            Error::Garbled => libc::EINVAL,
            Error::PathTooLong => libc::ENAMETOOLONG,
        }
    }

    /// Whether this system has no such call.
    pub fn is_unsupported(&self) -> bool {
        self.errno() == libc::ENOSYS
    }
}

impl fmt::Display for OsError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a system call failed with errno {}", self.errno())
    }
}

impl core::error::Error for OsError {}
