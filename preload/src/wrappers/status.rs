//! The calls that ask which file a descriptor is. For a view they describe the real file, as `cp`
//! refuses a file whose descriptor and path disagree.

use super::borrow;
use crate::files::{self, OpenView};
use core::ffi::c_int;
use rustix::fd::AsRawFd;

/// Defines the call, and the one that programs built before glibc 2.33 make instead.
macro_rules! wrap_with_status {
    ($status:ty: $fstat:ident, $fxstat:ident) => {
        wrap!($fstat: fn(file: c_int, status: *mut $status) -> c_int, else -1, |real| {
            wrap_with_status!(file, status, |file| real(file, status))
        });

        wrap!($fxstat: fn(abi: c_int, file: c_int, status: *mut $status) -> c_int, else -1, |real| {
            wrap_with_status!(file, status, |file| real(abi, file, status))
        });
    };
    // The first answer rules out other files, which so cost no second system call.
    ($file:ident, $status:ident, $describe:expr) => {{
        let result = $describe($file);
        if result == 0
            && files::looks_like_a_view((*$status).st_nlink == 0, (*$status).st_mode)
            && let Some(file) = borrow($file).and_then(OpenView::behind).and_then(OpenView::real_file)
        {
            return $describe(file.as_raw_fd());
        }
        result
    }};
}

wrap_with_status!(libc::stat: fstat, __fxstat);
wrap_with_status!(libc::stat64: fstat64, __fxstat64);
