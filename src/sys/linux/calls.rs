//! What the rest of this port builds on. Nothing here may use a `Scratch`, which needs it too.

use crate::base::{Error, Result};
use crate::sys::c_runtime::errno_location;
use core::ffi::c_long;
use core::ptr::NonNull;
use rustix::io::Errno;
use rustix::mm;

impl From<Errno> for Error {
    fn from(errno: Errno) -> Self {
        match errno {
            Errno::NOENT | Errno::NOTDIR => Self::Absent,
            _ => Self::Os(errno.raw_os_error()),
        }
    }
}

/// Retries an interrupted call, but not for ever: a seccomp filter can return EINTR every time.
pub fn retry<T>(mut call: impl FnMut() -> rustix::io::Result<T>) -> Result<T> {
    for _ in 0..16 {
        match call() {
            Err(Errno::INTR) => {}
            result => return Ok(result?),
        }
    }
    Err(Errno::INTR.into())
}

/// Makes a call that rustix does not. It may change `errno`.
///
/// # Safety
///
/// The arguments are valid for that call, which must not need a fifth or a sixth that is not 0.
#[inline]
pub unsafe fn system_call(number: c_long, [a, b, c, d]: [usize; 4]) -> rustix::io::Result<usize> {
    // SAFETY: by this function's contract, and `errno` is this thread's.
    unsafe {
        match libc::syscall(number, a, b, c, d, 0usize, 0usize) {
            ..0 => Err(Errno::from_raw_os_error(*errno_location())),
            result => Ok(result as usize),
        }
    }
}

/// Whether the C library has set up the environment yet. `environ` is null until then, but also
/// after `clearenv`. The program's name is set at the same time, and tells the two apart.
#[cfg(target_os = "linux")]
pub fn environment_is_ready() -> bool {
    unsafe extern "C" {
        static mut program_invocation_name: *const core::ffi::c_char;
    }
    // SAFETY: glibc and musl define it, as null or a C string.
    !crate::sys::unix::environ().is_null()
        || unsafe { program_invocation_name.as_ref() }.is_some_and(|&first| first != 0)
}

/// Android sets it up before any of a program's code runs.
#[cfg(target_os = "android")]
pub fn environment_is_ready() -> bool {
    true
}

pub fn map(size: usize) -> Option<NonNull<u8>> {
    let (access, sharing) = (mm::ProtFlags::READ | mm::ProtFlags::WRITE, mm::MapFlags::PRIVATE);
    // SAFETY: the kernel chooses the address, so nothing is replaced.
    let pages = unsafe { mm::mmap_anonymous(core::ptr::null_mut(), size, access, sharing) };
    NonNull::new(pages.ok()?.cast())
}

/// # Safety
///
/// `pages` came from `map` with this size, and are not used again.
pub unsafe fn unmap(pages: NonNull<u8>, size: usize) {
    // SAFETY: by this function's contract.
    let _ = unsafe { mm::munmap(pages.as_ptr().cast(), size) };
}
