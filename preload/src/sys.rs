//! System calls that no `LD_PRELOAD` library interposes.

pub use oslimits_interpose::{Next, errno, set_errno, uptime};

use crate::cpu_set::CpuSet;
use core::ffi::c_long;
use core::mem::ManuallyDrop;
use oslimits::internal::{KeepErrno, process_id};
use rustix::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use rustix::io::{self, DupFlags, FdFlags};

pub fn is_glibc() -> bool {
    static ONLY_IN_GLIBC: Next = Next::new();
    ONLY_IN_GLIBC.get("gnu_get_libc_version").is_some()
}

/// The fourth argument by which a `syscall(SYS_sched_getaffinity, …)` asks our wrapper for the
/// real mask, as the linked library and the tool also do. It depends on the mask's address, so that
/// one left behind in a register does not match a program's call.
pub fn asks_for_the_real(mask: *mut u8) -> usize {
    !mask.addr()
}

/// The main thread's real mask, which is empty if the kernel will not say.
pub fn real_affinity() -> Option<CpuSet> {
    let (_errno, mut set) = (KeepErrno::save(), CpuSet::empty()?);
    let (size, mask) = (set.as_mask_mut().len(), set.as_mask_mut().as_mut_ptr());
    let call = libc::SYS_sched_getaffinity;
    // SAFETY: the kernel writes at most the given size.
    unsafe { libc::syscall(call, process_id() as c_long, size, mask, asks_for_the_real(mask)) };
    Some(set)
}

/// Closes a descriptor that we opened in an earlier call.
pub fn close(descriptor: BorrowedFd) {
    // SAFETY: the caller has checked with the kernel that the number is still ours.
    drop(unsafe { OwnedFd::from_raw_fd(descriptor.as_raw_fd()) });
}

/// Passes `take` the descriptor with this number, which need not be open.
pub fn with_descriptor<T>(number: usize, take: impl FnOnce(BorrowedFd) -> Option<T>) -> Option<T> {
    // SAFETY: it is not -1, and if it is closed the calls on it fail.
    take(unsafe { BorrowedFd::borrow_raw(number.try_into().ok()?) })
}

/// Whether the process can read the byte at `address`.
pub fn is_mapped(address: usize) -> bool {
    let _errno = KeepErrno::save();
    // SAFETY: the kernel checks the path's address, and writes at most the one byte of the buffer.
    let length = unsafe { libc::syscall(libc::SYS_readlinkat, -1, address, &mut 0u8, 1usize) };
    length >= 0 || errno() != libc::EFAULT
}

/// How large a file may grow before the kernel sends `SIGXFSZ`.
#[allow(clippy::useless_conversion, reason = "the field's width differs between targets")]
pub fn file_size_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is writable. If the call fails it allows nothing.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit) };
    limit.rlim_cur.into()
}

/// Makes the program's `descriptor` refer to `file`, in one step and with its close-on-exec flag.
pub fn replace(descriptor: BorrowedFd, file: &OwnedFd) -> Option<()> {
    let closes = io::fcntl_getfd(descriptor).ok()?.contains(FdFlags::CLOEXEC);
    // SAFETY: the number is open, and as this owner is never dropped it stays so.
    let mut target = ManuallyDrop::new(unsafe { OwnedFd::from_raw_fd(descriptor.as_raw_fd()) });
    io::dup3(file, &mut target, if closes { DupFlags::CLOEXEC } else { DupFlags::empty() }).ok()
}

/// Sets `errno` to say that there is no such function, and returns `result`.
#[cold]
#[inline(never)]
pub fn unsupported<T>(result: T) -> T {
    set_errno(libc::ENOSYS);
    result
}
