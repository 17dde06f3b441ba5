//! Why something could not be read.

use core::fmt;

/// Why a file gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// It does not exist or is empty, which sets no limit.
    Absent,
    /// It holds something that the kernel would not write.
    Garbled,
    /// Its path is too long.
    PathTooLong,
    /// A system call failed with this `errno`.
    Os(i32),
}

impl Error {
    /// Whether descriptors or memory ran out, which says nothing about the file.
    pub(crate) fn is_shortage(self) -> bool {
        matches!(self, Self::Os(libc::EMFILE | libc::ENFILE | libc::ENOMEM))
    }
}

pub type Result<T> = core::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("absent or empty"),
            Self::Garbled => f.write_str("garbled"),
            Self::PathTooLong => f.write_str("path too long"),
            Self::Os(errno) => write!(f, "errno {errno}"),
        }
    }
}

/// Treats an absent file as "no value", and keeps every other failure.
pub fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Absent) => Ok(None),
        other => other.map(Some),
    }
}

/// For a file that we can do without: any failure counts as "no value", as we may never be allowed
/// to read it. Only a shortage of descriptors or memory stays an error, as it is temporary.
pub fn if_readable<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if error.is_shortage() => Err(error),
        other => Ok(other.ok()),
    }
}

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
