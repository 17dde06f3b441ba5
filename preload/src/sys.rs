//! The few things that the preload needs from libc and the kernel, behind safe functions.

pub use oslimits_interpose::{Next, errno, set_errno, uptime};

use crate::cpu_set::CpuSet;
use core::ffi::c_long;
use core::mem::ManuallyDrop;
use oslimits::internal::{KeepErrno, process_id};
use rustix::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use rustix::io::{self, DupFlags, FdFlags};

pub fn is_glibc() -> bool {
    static ONLY_IN_GLIBC: Next = Next::new();
    ONLY_IN_GLIBC.get("gnu_get_libc_version").is_some()
}

/// The fourth argument by which a `syscall(SYS_sched_getaffinity, …)` asks our wrapper for the
/// real mask. The linked library and the tool pass it too. It depends on the mask's address, so that
/// a value that is left over in the register does not match when the program calls.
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

/// The descriptor with this number. Like libc, we work on the program's descriptors by their numbers.
pub fn borrow(number: RawFd) -> Option<BorrowedFd<'static>> {
    // SAFETY: it is not -1, and if the program has closed it our calls fail as the program's will.
    (number >= 0).then(|| unsafe { BorrowedFd::borrow_raw(number) })
}

/// Closes a descriptor that we opened and have kept as a bare number.
pub fn close(number: RawFd) {
    // SAFETY: the caller knows that the number is still ours, and nothing else owns it.
    unsafe { io::close(number) }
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
    // SAFETY: `limit` is writable. If the call fails, the limit stays 0.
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
