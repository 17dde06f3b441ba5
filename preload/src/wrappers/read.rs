//! The calls that read and seek. A view gets fresh figures when it is rewound, or read from offset 0.

use crate::files::{OpenView, hints};
use crate::sys;
use core::ffi::{c_int, c_long, c_uint, c_void};
use libc::{SEEK_CUR, off_t};
use rustix::fd::IntoRawFd;

/// The offset by which `preadv2` means the descriptor's own.
const CURRENT: i64 = -1;

wrap! {
    fn read(file: c_int, to: *mut c_void, size: usize) -> isize
        = |real| read_at(file, CURRENT, |file| real(file, to, size));

    fn readv(file: c_int, to: *mut c_void, parts: c_int) -> isize
        = |real| read_at(file, CURRENT, |file| real(file, to, parts));

    fn __read_chk(file: c_int, to: *mut c_void, size: usize, capacity: usize) -> isize
        = |real| read_at(file, CURRENT, |file| real(file, to, size, capacity)),
        else read(file, to, checked(size, capacity));

    fn splice(file: c_int, at: *mut i64, to: c_int, to_at: *mut i64, size: usize, flags: c_uint) -> isize
        = |real| real(refreshed_if_at_start(file, at), at, to, to_at, size, flags);
}

/// Defines the calls that take an offset, whose type differs on 32-bit machines.
macro_rules! wrap_with_offset {
    ($offset:ty: $pread:ident, $pread_chk:ident, $preadv:ident, $preadv2:ident, $sendfile:ident, $lseek:ident) => {
        wrap! {
            fn $pread(file: c_int, to: *mut c_void, size: usize, at: $offset) -> isize
                = |real| read_at(file, at.into(), |file| real(file, to, size, at));

            fn $pread_chk(file: c_int, to: *mut c_void, size: usize, at: $offset, capacity: usize) -> isize
                = |real| read_at(file, at.into(), |file| real(file, to, size, at, capacity)),
                else $pread(file, to, checked(size, capacity), at);

            fn $preadv(file: c_int, to: *mut c_void, parts: c_int, at: $offset) -> isize
                = |real| read_at(file, at.into(), |file| real(file, to, parts, at));

            fn $preadv2(file: c_int, to: *mut c_void, parts: c_int, at: $offset, flags: c_int) -> isize
                = |real| read_at(file, at.into(), |file| real(file, to, parts, at, flags)),
                else raw_preadv2(file, to, parts, at.into(), flags);

            fn $sendfile(to: c_int, file: c_int, at: *mut $offset, size: usize) -> isize
                = |real| real(to, refreshed_if_at_start(file, at), at, size);

            fn $lseek(file: c_int, to: $offset, from: c_int) -> $offset = |real| {
                let position = real(file, to, from);
                let only_asks = to == 0 && from == SEEK_CUR;
                if position == 0 && !only_asks && let Some(view) = OpenView::behind(file) {
                    view.rewound();
                }
                position
            };
        }
    };
}

wrap_with_offset!(off_t: pread, __pread_chk, preadv, preadv2, sendfile, lseek);
wrap_with_offset!(i64: pread64, __pread64_chk, preadv64, preadv64v2, sendfile64, lseek64);

/// Returns `file`.
///
/// # Safety
///
/// `at` must be the wrapper's argument.
#[inline(never)]
unsafe fn refreshed_if_at_start<Offset: Into<i64>>(file: c_int, at: *mut Offset) -> c_int {
    let Some(view) = OpenView::behind(file) else { return file };
    if at.is_null() {
        view.before_read();
    // SAFETY: the pointer is followed only after the kernel has done so.
    } else if sys::is_mapped(at.addr()) && unsafe { at.read_unaligned() }.into() == 0 {
        view.refresh();
    }
    file
}

#[inline(always)]
fn read_at(file: c_int, at: i64, read: impl Fn(c_int) -> isize) -> isize {
    if !hints::may_be_a_view(file) {
        return read(file);
    }
    // It is a bare number, as the thread can be cancelled in `read`, and must then have no destructor to run.
    let source = start_reading(file, at);
    let count = read(source);
    if source != file {
        sys::close(source);
    }
    count
}

/// The descriptor to read from. Threads may share a view if they read it with `pread`. So a read at
/// offset 0 gets a copy of its own, which no other thread can be refreshing.
#[inline(never)]
fn start_reading(file: c_int, at: i64) -> c_int {
    match (OpenView::behind(file), at) {
        (Some(view), 0) => return view.refresh().map_or(file, |(_, text)| text.into_raw_fd()),
        (Some(view), CURRENT) => view.before_read(),
        _ => {}
    }
    file
}

/// Aborts if the size is more than the buffer holds, as `_FORTIFY_SOURCE` promises.
fn checked(size: usize, capacity: usize) -> usize {
    if size > capacity { oslimits::internal::abort() } else { size }
}

/// # Safety
///
/// As for `preadv2`.
unsafe fn raw_preadv2(file: c_int, to: *mut c_void, parts: c_int, at: i64, flags: c_int) -> isize {
    // The kernel takes the offset in two words, and ignores the second where one holds it all.
    let (low, high) = (at as c_long, (at >> 32) as c_long);
    // SAFETY: the caller vouches for the arguments.
    read_at(file, at, |file| unsafe {
        libc::syscall(libc::SYS_preadv2, file, to, c_long::from(parts), low, high, flags) as isize
    })
}
