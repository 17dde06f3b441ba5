//! The calls that ask which file a descriptor is. For a view they describe the real file, as `cp`
//! refuses a file whose descriptor and path disagree.

use super::borrow;
use crate::files::{self, OpenView, hints};
use crate::sys::unsupported;
use core::ffi::{c_char, c_int, c_uint, c_void};
use rustix::fd::{AsRawFd, OwnedFd};
use rustix::fs::Statx;

/// The layout of `struct stat` that `fstat` means, as `__fxstat` numbers it.
const STAT_ABI: c_int = if cfg!(target_arch = "x86_64") {
    1
} else if cfg!(target_pointer_width = "32") {
    3
} else {
    0
};

/// Defines the calls, and those that programs built before glibc 2.33 make instead.
macro_rules! wrap_with_status {
    ($status:ty: $fstat:ident, $fxstat:ident, $fstatat:ident, $fxstatat:ident) => {
        wrap!(
            $fstat: fn(file: c_int, status: *mut $status) -> c_int,
            else $fxstat(STAT_ABI, file, status),
            |real| describe(file, |file| real(file, status), || wrap_with_status!(status))
        );

        wrap!(
            $fxstat: fn(abi: c_int, file: c_int, status: *mut $status) -> c_int,
            else unsupported(-1),
            |real| describe(file, |file| real(abi, file, status), || wrap_with_status!(status))
        );

        wrap!(
            $fstatat:
                fn(file: c_int, path: *const c_char, status: *mut $status, flags: c_int) -> c_int,
            else $fxstatat(STAT_ABI, file, path, status, flags),
            |real| describe(
                file,
                |file| real(file, path, status, flags),
                || is_empty(path) && wrap_with_status!(status),
            )
        );

        wrap!(
            $fxstatat: fn(
                abi: c_int, file: c_int, path: *const c_char, status: *mut $status, flags: c_int
            ) -> c_int,
            else unsupported(-1),
            |real| describe(
                file,
                |file| real(abi, file, path, status, flags),
                || is_empty(path) && wrap_with_status!(status),
            )
        );
    };
    ($status:ident) => {
        files::looks_like_a_view((*$status).st_nlink == 0, (*$status).st_mode)
    };
}

wrap_with_status!(libc::stat: fstat, __fxstat, fstatat, __fxstatat);
wrap_with_status!(libc::stat64: fstat64, __fxstat64, fstatat64, __fxstatat64);

// What a 32-bit program with a 64-bit `time_t` calls. Its struct is one that `libc` does not have.
#[cfg(target_pointer_width = "32")]
wrap!(
    __fstat64_time64: fn(file: c_int, status: *mut c_void) -> c_int,
    else unsupported(-1),
    |real| describe(file, |file| real(file, status), || hints::may_be_a_view(file))
);

#[cfg(target_pointer_width = "32")]
wrap!(
    __fstatat64_time64:
        fn(file: c_int, path: *const c_char, status: *mut c_void, flags: c_int) -> c_int,
    else unsupported(-1),
    |real| describe(file, |file| real(file, path, status, flags), || {
        is_empty(path) && hints::may_be_a_view(file)
    })
);

wrap!(
    statx: fn(file: c_int, path: *const c_char, flags: c_int, mask: c_uint, out: *mut Statx) -> c_int,
    else describe_extended(file, path, out, |file| {
        libc::syscall(libc::SYS_statx, file, path, flags, mask, out) as c_int
    }),
    |real| describe_extended(file, path, out, |file| real(file, path, flags, mask, out))
);

// Careful programs check that a file of `/proc` is on procfs.
wrap!(
    fstatfs, fstatfs64: fn(file: c_int, status: *mut c_void) -> c_int,
    else unsupported(-1),
    |real| describe(file, |file| real(file, status), || hints::may_be_a_view(file))
);

/// Makes `call` on `file`, and again on the real file if that is a view. `may_be_a_view` looks at
/// the first answer, so that other files cost no second system call. That is also how a program's
/// inherited views become known.
///
/// # Safety
///
/// `file` must be the wrapper's argument.
#[inline(always)]
unsafe fn describe(
    file: c_int,
    call: impl Fn(c_int) -> c_int,
    may_be_a_view: impl Fn() -> bool,
) -> c_int {
    let status = call(file);
    if status == 0
        && may_be_a_view()
        // SAFETY: the caller vouches for the descriptor.
        && let Some(real) = unsafe { real_file_behind(file) }
    {
        return call(real.as_raw_fd());
    }
    status
}

/// # Safety
///
/// As for [`describe`].
#[inline(never)]
unsafe fn real_file_behind(file: c_int) -> Option<OwnedFd> {
    // SAFETY: the borrow ends here.
    unsafe { borrow(file) }.and_then(OpenView::recognise).and_then(OpenView::real_file)
}

/// # Safety
///
/// The arguments must be those of a `statx`, which `call` makes.
unsafe fn describe_extended(
    file: c_int,
    path: *const c_char,
    out: *mut Statx,
    call: impl Fn(c_int) -> c_int,
) -> c_int {
    // SAFETY: the pointers are followed only after the kernel has accepted them.
    unsafe {
        describe(file, call, || {
            is_empty(path)
                && files::looks_like_a_view((*out).stx_nlink == 0, (*out).stx_mode.into())
        })
    }
}

/// Whether a call with this path is about its descriptor.
///
/// # Safety
///
/// `path` must be null or a C string.
unsafe fn is_empty(path: *const c_char) -> bool {
    // SAFETY: a C string has at least one byte.
    unsafe { path.as_ref() }.is_none_or(|&first| first == 0)
}
