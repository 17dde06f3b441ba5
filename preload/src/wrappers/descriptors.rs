//! The calls that duplicate, close and poll descriptors.

use super::{borrow, borrow_from};
use crate::files::{self, hints, polled};
use crate::sys::{self, unsupported};
use core::ffi::{c_int, c_void};
use libc::{EPERM, F_DUPFD, F_DUPFD_CLOEXEC, FILE};
use rustix::fd::AsRawFd;

wrap!(dup: fn(file: c_int) -> c_int, else unsupported(-1), |real| duplicated(file, real(file)));

wrap!(dup2: fn(file: c_int, to: c_int) -> c_int, else unsupported(-1), |real| {
    duplicated(file, real(file, to))
});

wrap!(dup3: fn(file: c_int, to: c_int, flags: c_int) -> c_int, else unsupported(-1), |real| {
    duplicated(file, real(file, to, flags))
});

wrap!(
    fcntl, fcntl64: fn(file: c_int, command: c_int, argument: usize) -> c_int,
    as (c_int, c_int, ...),
    else unsupported(-1),
    |real| {
        let result = real(file, command, argument);
        if matches!(command, F_DUPFD | F_DUPFD_CLOEXEC) { duplicated(file, result) } else { result }
    }
);

wrap!(close: fn(file: c_int) -> c_int, else unsupported(-1), |real| {
    closing(file);
    real(file)
});

wrap!(fclose: fn(stream: *mut FILE) -> c_int, else unsupported(-1), |real| {
    closing_stream(stream);
    real(stream)
});

wrap!(
    epoll_ctl: fn(set: c_int, action: c_int, file: c_int, event: *mut c_void) -> c_int,
    else unsupported(-1),
    |real| {
        let before = sys::errno();
        let status = real(set, action, file, event);
        if status != 0
            && sys::errno() == EPERM
            && let Some(stand_in) = borrow(file).and_then(polled::stand_in)
        {
            sys::set_errno(before);
            return real(set, action, stand_in, event);
        }
        status
    }
);

#[inline(never)]
fn duplicated(file: c_int, copy: c_int) -> c_int {
    if copy >= 0 && copy != file {
        closing(copy);
        if hints::may_be_a_view(file) {
            hints::note_view(copy);
        }
    }
    copy
}

#[inline(always)]
fn closing(file: c_int) {
    if hints::may_be_a_view(file) {
        hints::note_read(file);
        polled::release(file);
    }
}

/// # Safety
///
/// `stream` must be null or open.
#[inline(never)]
pub unsafe fn closing_stream(stream: *mut FILE) {
    if files::any_view_was_opened()
        // SAFETY: the caller vouches for the stream, and the borrow ends here.
        && let Some(file) = unsafe { borrow_from(stream) }
    {
        closing(file.as_raw_fd());
    }
}
