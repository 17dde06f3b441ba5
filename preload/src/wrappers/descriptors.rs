//! The calls that duplicate, close and poll descriptors.

use crate::files::{hints, polled};
use crate::sys;
use core::ffi::{c_int, c_void};
use libc::{EPERM, F_DUPFD, F_DUPFD_CLOEXEC};

wrap! {
    fn dup(file: c_int) -> c_int = |real| duplicated(file, real(file));
    fn dup2(file: c_int, to: c_int) -> c_int = |real| duplicated(file, real(file, to));
    fn dup3(file: c_int, to: c_int, flags: c_int) -> c_int = |real| duplicated(file, real(file, to, flags));

    fn fcntl, fcntl64(file: c_int, command: c_int, argument: usize) -> c_int as (c_int, c_int, ...) = |real| {
        let result = real(file, command, argument);
        if matches!(command, F_DUPFD | F_DUPFD_CLOEXEC) { duplicated(file, result) } else { result }
    };

    fn close(file: c_int) -> c_int = |real| {
        closing(file);
        real(file)
    };

    fn epoll_ctl(set: c_int, action: c_int, file: c_int, event: *mut c_void) -> c_int = |real| {
        let before = sys::errno();
        let status = real(set, action, file, event);
        if status != 0 && sys::errno() == EPERM && let Some(stand_in) = polled::stand_in(file) {
            sys::set_errno(before);
            return real(set, action, stand_in, event);
        }
        status
    };
}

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
pub fn closing(file: c_int) {
    if hints::may_be_a_view(file) {
        hints::note_read(file);
        polled::release(file);
    }
}
