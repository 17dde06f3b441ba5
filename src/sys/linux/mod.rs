//! Linux, and so Android.

mod calls;
#[cfg(oslimits_cet)]
mod cet;
mod events;
mod files;
pub mod kept;
pub mod own_memory;
mod pressure_watch;
mod socket;

pub use super::unix::{now, soft_limit, with_variable};
pub use calls::{environment_is_ready, map, unmap};
pub use events::Waker;
pub use files::{File, Root};
pub use pressure_watch::PressureWatch;

use super::{KeepErrno, Scratch};
use crate::base::{HostMemory, Result};
use calls::{retry, system_call};
use core::ffi::{CStr, c_int, c_long};
use rustix::fd::BorrowedFd;
use rustix::fs;
use rustix::io::Errno;

// These go through `syscall`, as rustix assumes that they cannot fail, and under seccomp they can.
fn own_id(call: c_long) -> u32 {
    let _errno = KeepErrno::save();
    // SAFETY: used only for `getpid` and `gettid`, which take no arguments.
    u32::try_from(unsafe { libc::syscall(call) }).unwrap_or(0)
}

/// The process's id, or 0 if the kernel will not say.
pub fn process_id() -> u32 {
    own_id(libc::SYS_getpid)
}

/// The calling thread's id, or 0 if the kernel will not say.
pub fn thread_id() -> u32 {
    own_id(libc::SYS_gettid)
}

/// Whether the main thread has called `pthread_exit`, after which `/proc/self` is a zombie's.
pub fn main_thread_has_exited(process_id: u32) -> bool {
    let link = |path: &CStr| fs::readlinkat_raw(fs::CWD, path, &mut [0u8; 1][..]);
    thread_id() != process_id
        // This test is far cheaper than reading the links. But it is made only with kept
        // descriptors, as seccomp filters written for earlier releases do not allow it. Android's
        // filter kills an app for it.
        && !(cfg!(target_os = "linux") && kept::is_on() && has_robust_list(process_id))
        && link(c"/proc/self/root") == Err(Errno::NOENT)
        && link(c"/proc/thread-self/root").is_ok()
}

/// glibc gives each thread a list of its robust mutexes, which the kernel drops when the thread exits.
fn has_robust_list(thread_id: u32) -> bool {
    let _errno = KeepErrno::save();
    let (mut head, mut size) = (0usize, 0usize);
    // SAFETY: the kernel writes one pointer and one size, or on failure nothing.
    unsafe {
        libc::syscall(libc::SYS_get_robust_list, thread_id as c_long, &raw mut head, &raw mut size)
    };
    head != 0
}

/// The number of CPUs in the affinity mask of a thread, or for 0 of the calling one. The kernel
/// leaves out those that are offline.
pub fn affinity_count(thread_id: u32) -> Result<u32> {
    // 8192 CPUs, the most that a kernel can be built for; `cpu_set_t` stops at 1024.
    let mut mask = Scratch::<[usize; 8192 / usize::BITS as usize]>::claim()?;
    let _errno = KeepErrno::save();
    let (size, address) = (size_of_val(&*mask), mask.as_mut_ptr().expose_provenance());
    // The kernel ignores a fourth argument. This one asks the preload for the real mask.
    let arguments = [thread_id as usize, size, address, !address];
    // SAFETY: the kernel writes at most the given size to `mask`.
    let written = retry(|| unsafe { system_call(libc::SYS_sched_getaffinity, arguments) })?;
    Ok(mask.iter().take(written / size_of::<usize>()).map(|word| word.count_ones()).sum())
}

/// The machine's memory. Only `/proc/meminfo` says how much of it is available.
#[allow(clippy::useless_conversion, reason = "the fields' widths differ between targets")]
pub fn host_memory() -> Option<HostMemory> {
    let _errno = KeepErrno::save();
    // SAFETY: all zeroes is a valid `sysinfo`, and the kernel writes no more than one.
    let info = unsafe {
        let mut info: libc::sysinfo = core::mem::zeroed();
        (libc::syscall(libc::SYS_sysinfo, &raw mut info) == 0).then_some(info)?
    };
    let bytes = |units| u64::from(units).saturating_mul(info.mem_unit.into());
    Some(HostMemory { total: bytes(info.totalram), free: bytes(info.freeram), available: None })
}

/// Writes the working directory to `buffer`, and returns its length.
pub fn working_directory(buffer: &mut [u8]) -> Option<usize> {
    let _errno = KeepErrno::save();
    // SAFETY: the kernel writes at most `buffer.len()` bytes.
    let with_nul = unsafe { libc::syscall(libc::SYS_getcwd, buffer.as_mut_ptr(), buffer.len()) };
    usize::try_from(with_nul).ok()?.checked_sub(1)
}

/// Writes all of `bytes` to a descriptor that the caller keeps open.
pub fn write_all(descriptor: c_int, mut bytes: &[u8]) -> Result<()> {
    if descriptor < 0 {
        return Err(Errno::BADF.into());
    }
    // SAFETY: the number is not -1 and is used only for these writes, which fail if it is closed.
    let descriptor = unsafe { BorrowedFd::borrow_raw(descriptor) };
    while !bytes.is_empty() {
        match retry(|| rustix::io::write(descriptor, bytes))? {
            0 => return Err(Errno::IO.into()),
            written => bytes = bytes.get(written..).unwrap_or_default(),
        }
    }
    Ok(())
}

/// Whether the program runs with more rights than whoever set its environment.
pub fn is_set_uid() -> bool {
    let _errno = KeepErrno::save();
    // SAFETY: `getauxval` has no preconditions.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// Linux has no system call for this. The caller reads a file instead.
pub fn online_count() -> Option<u32> {
    None
}
