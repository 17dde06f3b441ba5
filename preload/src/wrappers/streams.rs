//! The calls of stdio that read a line, seek or close.
//!
//! stdio reads with glibc's own `read`, which bypasses us. So these refresh a view at a stream's first
//! read, and when it is rewound. `getc` and `fread` are so quick that a wrapper would slow them down.

use super::descriptors::closing;
use crate::files::{OpenView, hints};
use crate::sys::unsupported;
use core::ffi::{c_char, c_int, c_long, c_void};
use core::ptr::null_mut;
use libc::{FILE, off_t};
use oslimits::internal::KeepErrno;

wrap! {
    fn fgets, fgets_unlocked(to: *mut c_char, size: c_int, stream: *mut FILE) -> *mut c_char
        = |real| real(to, size, freshened(stream)),
        else unsupported(null_mut());

    fn __fgets_chk(to: *mut c_char, capacity: usize, size: c_int, stream: *mut FILE) -> *mut c_char
        = |real| real(to, capacity, size, freshened(stream)),
        else fgets(to, size.min(capacity.try_into().unwrap_or(size)), stream);

    fn getline(line: *mut c_void, size: *mut usize, stream: *mut FILE) -> isize
        = |real| real(line, size, freshened(stream));

    fn getdelim, __getdelim(line: *mut c_void, size: *mut usize, end: c_int, stream: *mut FILE) -> isize
        = |real| real(line, size, end, freshened(stream));

    fn fseek(stream: *mut FILE, to: c_long, from: c_int) -> c_int
        = |real| sought(stream, real(stream, to, from));

    fn fseeko(stream: *mut FILE, to: off_t, from: c_int) -> c_int
        = |real| sought(stream, real(stream, to, from));

    fn fseeko64(stream: *mut FILE, to: i64, from: c_int) -> c_int
        = |real| sought(stream, real(stream, to, from));

    fn fsetpos, fsetpos64(stream: *mut FILE, position: *const c_void) -> c_int
        = |real| sought(stream, real(stream, position));

    fn rewind(stream: *mut FILE) -> () = |real| {
        real(stream);
        refresh_stream(stream)
    }, else unsupported(());

    fn fclose(stream: *mut FILE) -> c_int = |real| {
        closing_stream(stream);
        real(stream)
    };
}

/// It is -1 for null, and for a stream in memory.
///
/// # Safety
///
/// `stream` must be null or open. The functions below have the same contract.
pub unsafe fn descriptor_of(stream: *mut FILE) -> c_int {
    let _errno = KeepErrno::save();
    // SAFETY: the caller vouches for the stream.
    if stream.is_null() { -1 } else { unsafe { libc::fileno(stream) } }
}

#[inline(always)]
unsafe fn freshened(stream: *mut FILE) -> *mut FILE {
    if hints::any_is_unread() {
        // SAFETY: the caller vouches for the stream.
        unsafe { refresh_if_unread(stream) };
    }
    stream
}

#[cold]
#[inline(never)]
unsafe fn refresh_if_unread(stream: *mut FILE) -> Option<()> {
    // SAFETY: the caller vouches for the stream.
    let file = unsafe { descriptor_of(stream) };
    hints::is_unread(file).then(|| OpenView::behind(file))?.map(OpenView::before_read)
}

/// Returns `status`, which is the result of seeking in the stream.
unsafe fn sought(stream: *mut FILE, status: c_int) -> c_int {
    if status == 0 {
        // SAFETY: the stream is open, as the seek worked.
        unsafe { refresh_stream(stream) };
    }
    status
}

/// Gives fresh figures to a stream that is at the start of a view.
#[inline(never)]
pub unsafe fn refresh_stream(stream: *mut FILE) {
    // SAFETY: the caller vouches for the stream, and a null one has no view.
    unsafe {
        if hints::any_view_was_opened()
            && let Some(view) = OpenView::behind(descriptor_of(stream))
        {
            let _errno = KeepErrno::save();
            // This drops what stdio has read ahead, and moves the descriptor back by as much.
            libc::fflush(stream);
            if view.is_at_start() {
                view.rewound();
            }
        }
    }
}

#[inline(never)]
pub unsafe fn closing_stream(stream: *mut FILE) {
    if hints::any_view_was_opened() {
        // SAFETY: the caller vouches for the stream.
        closing(unsafe { descriptor_of(stream) });
    }
}
