//! The calls that open files. The real call goes first, so libc and the kernel judge the
//! arguments and choose the number; then a view takes the place of what they opened.

use super::streams::{closing_stream, descriptor_of, refresh_stream};
use crate::files::{self, hints};
use crate::formats::paths::Named;
use crate::sys::{self, unsupported};
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::null_mut;
use libc::{FILE, mode_t};

wrap! {
    // Stable Rust cannot define variadic functions. Linux passes a last integer the same either way,
    // and the real function looks at it only if the flags say that it is there.
    fn open, open64(path: *const c_char, flags: c_int, mode: mode_t) -> c_int
        as (*const c_char, c_int, ...)
        = |real| opened(path, real(path, flags, mode));

    fn openat, openat64(base: c_int, path: *const c_char, flags: c_int, mode: mode_t) -> c_int
        as (c_int, *const c_char, c_int, ...)
        = |real| opened(path, real(base, path, flags, mode));

    fn __open_2, __open64_2(path: *const c_char, flags: c_int) -> c_int
        = |real| opened(path, real(path, flags)),
        else open(path, flags, 0);

    fn __openat_2, __openat64_2(base: c_int, path: *const c_char, flags: c_int) -> c_int
        = |real| opened(path, real(base, path, flags)),
        else openat(base, path, flags, 0);

    fn openat2(base: c_int, path: *const c_char, how: *const c_void, size: usize) -> c_int
        = |real| opened(path, real(base, path, how, size)),
        else opened(path, libc::syscall(libc::SYS_openat2, base, path, how, size) as c_int);

    fn fopen, fopen64(path: *const c_char, mode: *const c_char) -> *mut FILE
        = |real| opened_stream(path, real(path, mode)),
        else unsupported(null_mut());

    fn freopen, freopen64(path: *const c_char, mode: *const c_char, old: *mut FILE) -> *mut FILE = |real| {
        closing_stream(old);
        let stream = real(path, mode, old);
        if path.is_null() { refresh_stream(stream) } else { _ = opened_stream(path, stream) }
        stream
    }, else unsupported(null_mut());
}

/// # Safety
///
/// `descriptor` must be the result of opening `path`.
#[inline]
unsafe fn opened(path: *const c_char, descriptor: c_int) -> c_int {
    if let Some(file) = sys::borrow(descriptor)
        // SAFETY: the path is read only after the kernel has accepted it as a C string.
        && let Some(named) = Named::by(unsafe { CStr::from_ptr(path).to_bytes() }, hints::any_view_was_opened)
    {
        files::show_view(named, file, false);
    }
    descriptor
}

/// # Safety
///
/// `stream` must be the result of opening `path`.
unsafe fn opened_stream(path: *const c_char, stream: *mut FILE) -> *mut FILE {
    // SAFETY: the path is read only after the kernel has accepted it, and the stream is open then.
    unsafe {
        if !stream.is_null()
            && let Some(named) =
                Named::by(CStr::from_ptr(path).to_bytes(), hints::any_view_was_opened)
            && let Some(file) = sys::borrow(descriptor_of(stream))
        {
            files::show_view(named, file, true);
        }
    }
    stream
}
