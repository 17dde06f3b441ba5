//! Every Unix but Linux: the machine's figures, from `sysconf` and `sysctl`.

mod memory;

pub use super::unix::{now, soft_limit, with_variable};
pub use super::without_files::*;
pub use memory::host_memory;

use super::KeepErrno;
use crate::base::{Error, Result, combine};
use core::ffi::c_int;
use core::ptr::NonNull;

fn sysconf(name: c_int) -> Option<u64> {
    let _errno = KeepErrno::save();
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(name) }.try_into().ok()
}

pub fn process_id() -> u32 {
    // SAFETY: `getpid` has no preconditions.
    unsafe { libc::getpid() }.cast_unsigned()
}

/// There is no portable id of 32 bits. Two threads that got the same would only lose a line of the log.
pub fn thread_id() -> u32 {
    // SAFETY: `pthread_self` has no preconditions.
    combine([unsafe { libc::pthread_self() } as u64]) as u32 | 1
}

pub fn online_count() -> Option<u32> {
    sysconf(libc::_SC_NPROCESSORS_ONLN)?.try_into().ok()
}

/// Affinity is not read, so a thread may run on every CPU that is online.
pub fn affinity_count(_thread_id: u32) -> Result<u32> {
    online_count().ok_or(Error::Absent)
}

/// Whether the program runs with more rights than whoever set its environment.
pub fn is_set_uid() -> bool {
    #[cfg(any(
        target_vendor = "apple",
        target_os = "freebsd",
        target_os = "dragonfly",
        target_os = "netbsd",
        target_os = "openbsd"
    ))]
    // SAFETY: `issetugid` has no preconditions.
    if unsafe { libc::issetugid() } != 0 {
        return true;
    }
    // SAFETY: none of these has preconditions.
    unsafe { libc::getuid() != libc::geteuid() || libc::getgid() != libc::getegid() }
}

/// The environment is set up before any of a program's code runs.
pub fn environment_is_ready() -> bool {
    true
}

pub(super) fn map(size: usize) -> Option<NonNull<u8>> {
    let _errno = KeepErrno::save();
    let (access, sharing) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
    // SAFETY: the kernel chooses the address, so nothing is replaced.
    let pages = unsafe { libc::mmap(core::ptr::null_mut(), size, access, sharing, -1, 0) };
    NonNull::new(pages.cast()).filter(|_| pages != libc::MAP_FAILED)
}

/// # Safety
///
/// `pages` came from `map` with this size, and are not used again.
pub(super) unsafe fn unmap(pages: NonNull<u8>, size: usize) {
    let _errno = KeepErrno::save();
    // SAFETY: by this function's contract.
    unsafe { libc::munmap(pages.as_ptr().cast(), size) };
}
