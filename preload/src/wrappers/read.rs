//! The calls that read. One that starts at offset 0 of a view gets fresh figures.

use super::borrow;
use crate::files::{OpenView, hints};
use crate::sys::{self, unsupported};
use core::ffi::{c_int, c_long, c_uint, c_void};
use libc::off_t;
use rustix::fd::{FromRawFd, IntoRawFd, OwnedFd};

/// The offset by which `preadv2` means the descriptor's own.
const CURRENT: i64 = -1;

wrap!(read: fn(file: c_int, to: *mut c_void, size: usize) -> isize, else unsupported(-1), |real| {
    read_at(file, CURRENT, |file| real(file, to, size))
});

wrap!(readv: fn(file: c_int, to: *mut c_void, parts: c_int) -> isize, else unsupported(-1), |real| {
    read_at(file, CURRENT, |file| real(file, to, parts))
});

wrap!(
    __read_chk: fn(file: c_int, to: *mut c_void, size: usize, capacity: usize) -> isize,
    else read(file, to, checked(size, capacity)),
    |real| read_at(file, CURRENT, |file| real(file, to, size, capacity))
);

/// Defines the calls that take an offset, whose type differs on 32-bit machines.
macro_rules! wrap_with_offset {
    ($offset:ty: $pread:ident, $pread_chk:ident, $preadv:ident, $preadv2:ident, $sendfile:ident) => {
        wrap!(
            $pread: fn(file: c_int, to: *mut c_void, size: usize, at: $offset) -> isize,
            else unsupported(-1),
            |real| read_at(file, at.into(), |file| real(file, to, size, at))
        );

        wrap!(
            $pread_chk:
                fn(file: c_int, to: *mut c_void, size: usize, at: $offset, capacity: usize) -> isize,
            else $pread(file, to, checked(size, capacity), at),
            |real| read_at(file, at.into(), |file| real(file, to, size, at, capacity))
        );

        wrap!(
            $preadv: fn(file: c_int, to: *mut c_void, parts: c_int, at: $offset) -> isize,
            else unsupported(-1),
            |real| read_at(file, at.into(), |file| real(file, to, parts, at))
        );

        wrap!(
            $preadv2:
                fn(file: c_int, to: *mut c_void, parts: c_int, at: $offset, flags: c_int) -> isize,
            else raw_preadv2(file, to, parts, at.into(), flags),
            |real| read_at(file, at.into(), |file| real(file, to, parts, at, flags))
        );

        wrap!(
            $sendfile: fn(to: c_int, file: c_int, at: *mut $offset, size: usize) -> isize,
            else unsupported(-1),
            |real| {
                refresh_if_at_start(file, at);
                real(to, file, at, size)
            }
        );
    };
}

wrap_with_offset!(off_t: pread, __pread_chk, preadv, preadv2, sendfile);
wrap_with_offset!(i64: pread64, __pread64_chk, preadv64, preadv64v2, sendfile64);

wrap!(
    splice:
        fn(file: c_int, at: *mut i64, to: c_int, to_at: *mut i64, size: usize, flags: c_uint) -> isize,
    else unsupported(-1),
    |real| {
        refresh_if_at_start(file, at);
        real(file, at, to, to_at, size, flags)
    }
);

/// # Safety
///
/// `file` and `at` must be the wrapper's arguments.
#[inline(never)]
unsafe fn refresh_if_at_start<Offset: Into<i64>>(file: c_int, at: *mut Offset) {
    // SAFETY: the borrow ends here, and the pointer is followed only after the kernel has done so.
    unsafe {
        let Some(view) = borrow(file).and_then(OpenView::behind) else { return };
        if at.is_null() {
            view.before_read();
        } else if sys::is_mapped(at.addr()) && at.read_unaligned().into() == 0 {
            view.refresh();
        }
    }
}

/// # Safety
///
/// `file` must be the wrapper's argument.
#[inline(always)]
unsafe fn read_at(file: c_int, at: i64, read: impl Fn(c_int) -> isize) -> isize {
    if !hints::may_be_a_view(file) {
        return read(file);
    }
    // A bare number, as the thread can be cancelled in `read`, which no destructor may be waiting for.
    // SAFETY: the caller vouches for the descriptor.
    let source = unsafe { start_reading(file, at) };
    let count = read(source);
    if source != file {
        // SAFETY: `start_reading` has opened it, and nothing else owns it.
        drop(unsafe { OwnedFd::from_raw_fd(source) });
    }
    count
}

/// The descriptor to read from. Threads may share a view if they name the offset, so each of those
/// gets a copy that no other is refreshing.
///
/// # Safety
///
/// As for [`read_at`].
#[inline(never)]
unsafe fn start_reading(file: c_int, at: i64) -> c_int {
    // SAFETY: the borrow ends here.
    let Some(view) = unsafe { borrow(file) }.and_then(OpenView::behind) else { return file };
    match at {
        0 => return view.refresh().map_or(file, |(_, text)| text.into_raw_fd()),
        CURRENT => view.before_read(),
        _ => {}
    }
    file
}

/// What `_FORTIFY_SOURCE` promises of a read's size.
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
    unsafe {
        read_at(file, at, |file| {
            libc::syscall(libc::SYS_preadv2, file, to, c_long::from(parts), low, high, flags)
                as isize
        })
    }
}
