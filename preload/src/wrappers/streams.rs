//! The calls of stdio that read a line. glibc's own `read` bypasses us, so they refresh
//! a view whose first read this is. `getc` and `fread` are too quick to bear a wrapper.

use super::borrow_from;
use crate::files::{OpenView, hints};
use crate::sys::unsupported;
use core::ffi::{c_char, c_int, c_void};
use core::ptr::null_mut;
use libc::FILE;
use rustix::fd::AsRawFd;

wrap!(
    fgets, fgets_unlocked: fn(to: *mut c_char, size: c_int, stream: *mut FILE) -> *mut c_char,
    else unsupported(null_mut()),
    |real| real(to, size, freshened(stream))
);

wrap!(
    __fgets_chk: fn(to: *mut c_char, capacity: usize, size: c_int, stream: *mut FILE) -> *mut c_char,
    else fgets(to, size.min(capacity.try_into().unwrap_or(size)), stream),
    |real| real(to, capacity, size, freshened(stream))
);

wrap!(
    getline: fn(line: *mut c_void, size: *mut usize, stream: *mut FILE) -> isize,
    else unsupported(-1),
    |real| real(line, size, freshened(stream))
);

wrap!(
    getdelim, __getdelim: fn(line: *mut c_void, size: *mut usize, end: c_int, stream: *mut FILE) -> isize,
    else unsupported(-1),
    |real| real(line, size, end, freshened(stream))
);

/// # Safety
///
/// `stream` must be open.
#[inline(always)]
unsafe fn freshened(stream: *mut FILE) -> *mut FILE {
    if hints::any_is_unread() {
        // SAFETY: the caller vouches for the stream.
        unsafe { refresh_if_unread(stream) };
    }
    stream
}

/// # Safety
///
/// As for [`freshened`].
#[cold]
#[inline(never)]
unsafe fn refresh_if_unread(stream: *mut FILE) -> Option<()> {
    // SAFETY: the caller vouches for the stream, and the borrow ends here.
    let file = unsafe { borrow_from(stream) }.filter(|it| hints::is_unread(it.as_raw_fd()))?;
    OpenView::behind(file).map(OpenView::before_read)
}
