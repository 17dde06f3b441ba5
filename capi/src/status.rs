//! Errors

use core::ffi::{c_char, c_int};
use oslimits::internal::sanitizers::PausedChecks;

/// What every call that can fail returns.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum oslimits_status {
    /// Success.
    OSLIMITS_OK = 0,
    /// A pointer that must be set is NULL.
    OSLIMITS_ERROR_NULL_POINTER = 1,
    /// A struct's `size` is not set, or is too small for any release.
    OSLIMITS_ERROR_STRUCT_SIZE = 2,
    /// An option is malformed, or contradicts another.
    OSLIMITS_ERROR_BAD_OPTION = 3,
    /// An argument or a struct's member has a value that is not allowed.
    OSLIMITS_ERROR_BAD_VALUE = 4,
    /// The buffer is too small. The call says what size it needs.
    OSLIMITS_ERROR_BUFFER_TOO_SMALL = 5,
    /// A system call failed, as when a descriptor is closed or none is left.
    OSLIMITS_ERROR_SYSTEM = 6,
    /// This system, or this process's cgroup, does not have what was asked for.
    OSLIMITS_ERROR_UNSUPPORTED = 7,
}
pub use oslimits_status::*;

/// Describes an oslimits_status in English. The text is static, and never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_status_message(status: c_int) -> *const c_char {
    let messages = [
        (OSLIMITS_OK, c"success"),
        (OSLIMITS_ERROR_NULL_POINTER, c"a required pointer is NULL"),
        (OSLIMITS_ERROR_STRUCT_SIZE, c"a struct's size member is not set to its sizeof"),
        (OSLIMITS_ERROR_BAD_OPTION, c"an option is not valid"),
        (OSLIMITS_ERROR_BAD_VALUE, c"a value is not valid"),
        (OSLIMITS_ERROR_BUFFER_TOO_SMALL, c"the buffer is too small"),
        (OSLIMITS_ERROR_SYSTEM, c"a system call failed"),
        (OSLIMITS_ERROR_UNSUPPORTED, c"not supported here"),
    ];
    let known = messages.iter().find(|(known, _)| *known as c_int == status);
    known.map_or(c"unknown status", |(_, message)| message).as_ptr()
}

pub(crate) type Outcome<T = ()> = Result<T, oslimits_status>;

/// Runs the body of a call, so that it can use `?`.
pub(crate) fn status_of(call: impl FnOnce() -> Outcome) -> oslimits_status {
    let _checks = PausedChecks::start();
    call().err().unwrap_or(OSLIMITS_OK)
}

impl From<oslimits::OsError> for oslimits_status {
    fn from(error: oslimits::OsError) -> Self {
        if error.is_unsupported() { OSLIMITS_ERROR_UNSUPPORTED } else { OSLIMITS_ERROR_SYSTEM }
    }
}
