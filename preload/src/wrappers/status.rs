//! The calls that ask which file a descriptor is. For a view they describe the real file, as `cp`
//! refuses a file whose descriptor and path disagree.

use crate::files::{self, OpenView, hints};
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
        wrap! {
            fn $fstat(file: c_int, out: *mut $status) -> c_int
                = |real| describe(file, |file| real(file, out), || shows_a_view!(out)),
                else $fxstat(STAT_ABI, file, out);

            fn $fxstat(abi: c_int, file: c_int, out: *mut $status) -> c_int
                = |real| describe(file, |file| real(abi, file, out), || shows_a_view!(out));

            fn $fstatat(file: c_int, path: *const c_char, out: *mut $status, flags: c_int) -> c_int = |real| {
                describe(file, |file| real(file, path, out, flags), || is_empty(path) && shows_a_view!(out))
            }, else $fxstatat(STAT_ABI, file, path, out, flags);

            fn $fxstatat(abi: c_int, file: c_int, path: *const c_char, out: *mut $status, flags: c_int) -> c_int
            = |real| {
                describe(file, |file| real(abi, file, path, out, flags), || is_empty(path) && shows_a_view!(out))
            };
        }
    };
}

macro_rules! shows_a_view {
    ($status:ident) => {
        files::looks_like_a_view((*$status).st_nlink == 0, (*$status).st_mode)
    };
}

wrap_with_status!(libc::stat: fstat, __fxstat, fstatat, __fxstatat);
wrap_with_status!(libc::stat64: fstat64, __fxstat64, fstatat64, __fxstatat64);

// What a 32-bit program with a 64-bit `time_t` calls. Its struct is one that `libc` does not have.
#[cfg(target_pointer_width = "32")]
wrap! {
    fn __fstat64_time64(file: c_int, out: *mut c_void) -> c_int
        = |real| describe(file, |file| real(file, out), || hints::may_be_a_view(file));

    fn __fstatat64_time64(file: c_int, path: *const c_char, out: *mut c_void, flags: c_int) -> c_int = |real| {
        describe(file, |file| real(file, path, out, flags), || is_empty(path) && hints::may_be_a_view(file))
    };
}

wrap! {
    fn statx(file: c_int, path: *const c_char, flags: c_int, mask: c_uint, out: *mut Statx) -> c_int
        = |real| describe_extended(file, path, out, |file| real(file, path, flags, mask, out)),
        else describe_extended(file, path, out, |file| {
            libc::syscall(libc::SYS_statx, file, path, flags, mask, out) as c_int
        });

    // Careful programs check that a file of `/proc` is on procfs.
    fn fstatfs, fstatfs64(file: c_int, out: *mut c_void) -> c_int
        = |real| describe(file, |file| real(file, out), || hints::may_be_a_view(file));
}

/// Makes `call` on `file`, and again on the real file if that is a view. `may_be_a_view` looks at
/// the first answer, so that other files cost no second system call. That is also how a program's
/// inherited views become known.
#[inline(always)]
fn describe(file: c_int, call: impl Fn(c_int) -> c_int, may_be_a_view: impl Fn() -> bool) -> c_int {
    let status = call(file);
    let real = (status == 0 && may_be_a_view()).then(|| real_file_behind(file)).flatten();
    real.map_or(status, |real| call(real.as_raw_fd()))
}

#[inline(never)]
fn real_file_behind(file: c_int) -> Option<OwnedFd> {
    OpenView::recognise(file)?.real_file()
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
    describe(file, call, || unsafe {
        is_empty(path) && files::looks_like_a_view((*out).stx_nlink == 0, (*out).stx_mode.into())
    })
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
