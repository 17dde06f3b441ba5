//! The calls that open files. The real call goes first, so libc and the kernel judge the
//! arguments and choose the number; then a view takes the place of what they opened.

use super::descriptors::closing_stream;
use super::rewind::refresh_stream;
use super::{borrow, borrow_from};
use crate::files;
use crate::formats::paths::Named;
use crate::sys::unsupported;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::null_mut;
use libc::{FILE, mode_t};

// Stable Rust cannot define variadic functions. Linux passes a last integer the same either way,
// and the real function looks at it only if the flags say that it is there.
wrap!(
    open, open64: fn(path: *const c_char, flags: c_int, mode: mode_t) -> c_int,
    as (*const c_char, c_int, ...),
    else unsupported(-1),
    |real| opened(path, real(path, flags, mode))
);

wrap!(
    openat, openat64: fn(base: c_int, path: *const c_char, flags: c_int, mode: mode_t) -> c_int,
    as (c_int, *const c_char, c_int, ...),
    else unsupported(-1),
    |real| opened(path, real(base, path, flags, mode))
);

wrap!(
    __open_2, __open64_2: fn(path: *const c_char, flags: c_int) -> c_int,
    else open(path, flags, 0),
    |real| opened(path, real(path, flags))
);

wrap!(
    __openat_2, __openat64_2: fn(base: c_int, path: *const c_char, flags: c_int) -> c_int,
    else openat(base, path, flags, 0),
    |real| opened(path, real(base, path, flags))
);

wrap!(
    openat2: fn(base: c_int, path: *const c_char, how: *const c_void, size: usize) -> c_int,
    else opened(path, libc::syscall(libc::SYS_openat2, base, path, how, size) as c_int),
    |real| opened(path, real(base, path, how, size))
);

wrap!(
    fopen, fopen64: fn(path: *const c_char, mode: *const c_char) -> *mut FILE,
    else unsupported(null_mut()),
    |real| opened_stream(path, real(path, mode))
);

wrap!(
    freopen, freopen64: fn(path: *const c_char, mode: *const c_char, old: *mut FILE) -> *mut FILE,
    else unsupported(null_mut()),
    |real| {
        closing_stream(old);
        let stream = real(path, mode, old);
        if path.is_null() { refresh_stream(stream) } else { _ = opened_stream(path, stream) }
        stream
    }
);

/// # Safety
///
/// `descriptor` must be the result of opening `path`.
#[inline]
unsafe fn opened(path: *const c_char, descriptor: c_int) -> c_int {
    // SAFETY: the path is read only after the kernel has accepted it as a C string.
    unsafe {
        if let Some(file) = borrow(descriptor)
            && let Some(named) =
                Named::by(CStr::from_ptr(path).to_bytes(), files::any_view_was_opened())
        {
            files::show_view(named, file, false);
        }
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
                Named::by(CStr::from_ptr(path).to_bytes(), files::any_view_was_opened())
            && let Some(file) = borrow_from(stream)
        {
            files::show_view(named, file, true);
        }
    }
    stream
}
