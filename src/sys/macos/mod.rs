//! macOS. The machine's figures come from `sysctl`.

pub use super::unix::{now, soft_limit, with_variable};
pub use super::without_files::*;

use super::scratch::SLOT_SIZE;
use super::{KeepErrno, Thread};
use crate::base::{Error, HostMemory, Result};
use core::ffi::{CStr, c_char, c_int};
use core::ptr::NonNull;

/// The cheaper clocks here promise no bound on how far behind they are.
pub(super) const COARSE_CLOCK: libc::clockid_t = libc::CLOCK_MONOTONIC;

/// An unsigned setting of 32 or 64 bits. Every Mac is little-endian, so both fill a zeroed `u64`.
fn sysctl(name: &CStr) -> Option<u64> {
    let _errno = KeepErrno::save();
    let (mut value, mut size) = (0u64, size_of::<u64>());
    let (old, new) = ((&raw mut value).cast(), core::ptr::null_mut());
    // SAFETY: `name` is a C string, at most `size` bytes are written to `value`, and none is set.
    (unsafe { libc::sysctlbyname(name.as_ptr(), old, &raw mut size, new, 0) } == 0).then_some(value)
}

pub fn process_id() -> u32 {
    // SAFETY: `getpid` has no preconditions.
    unsafe { libc::getpid() }.cast_unsigned()
}

pub fn thread_id() -> u32 {
    // SAFETY: the calling thread is alive.
    unsafe { libc::pthread_mach_thread_np(libc::pthread_self()) }
}

pub fn online_count() -> Option<u32> {
    sysctl(c"hw.activecpu")?.try_into().ok()
}

/// macOS has no affinity masks, so a thread may run on every active CPU.
pub fn affinity_count(_thread: Thread) -> Result<u32> {
    online_count().ok_or(Error::Absent)
}

/// The machine's memory. Free pages are few on a busy Mac, so those that the kernel takes back
/// without compressing or swapping are available too: files' pages and purgeable ones.
///
/// `host_statistics64` has the same counts, but needs a port, and repeats an answer for up to a
/// second to those who ask often.
pub fn host_memory() -> Option<HostMemory> {
    let total = sysctl(c"hw.memsize")?;
    // The counts are of the kernel's pages. `hw.pagesize` is the caller's, a quarter of that under Rosetta.
    let page = sysctl(c"vm.pagesize").or_else(|| sysctl(c"hw.pagesize")).unwrap_or(0);
    let bytes = |count: &CStr| sysctl(count).unwrap_or(0).saturating_mul(page);
    let free = bytes(c"vm.page_free_count");
    let reclaimable = [c"vm.page_pageable_external_count", c"vm.page_purgeable_count"].map(bytes);
    let available = reclaimable.into_iter().fold(free, u64::saturating_add).min(total);
    Some(HostMemory { total, free, available: Some(available) })
}

/// Whether the program runs with more rights than whoever set its environment.
pub fn is_set_uid() -> bool {
    // SAFETY: `issetugid` has no preconditions.
    unsafe { libc::issetugid() != 0 }
}

#[inline]
pub(super) fn errno_location() -> *mut c_int {
    // SAFETY: `__error` has no preconditions.
    unsafe { libc::__error() }
}

/// A shared library cannot name `environ` itself here.
pub(super) fn environ() -> *const *const c_char {
    // SAFETY: `_NSGetEnviron` returns the address of `environ`, and only the pointer is copied.
    unsafe { libc::_NSGetEnviron().as_ref() }
        .map_or(core::ptr::null(), |list| list.cast_const().cast())
}

/// The environment is set up before any of a program's code runs.
pub fn environment_is_ready() -> bool {
    true
}

pub(super) fn map_page() -> Option<NonNull<u8>> {
    let _errno = KeepErrno::save();
    let (access, sharing) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
    // SAFETY: the kernel chooses the address, so nothing is replaced.
    let page = unsafe { libc::mmap(core::ptr::null_mut(), SLOT_SIZE, access, sharing, -1, 0) };
    NonNull::new(page.cast()).filter(|_| page != libc::MAP_FAILED)
}

/// # Safety
///
/// `page` came from `map_page`, and is not used again.
pub(super) unsafe fn unmap_page(page: NonNull<u8>) {
    let _errno = KeepErrno::save();
    // SAFETY: by this function's contract.
    unsafe { libc::munmap(page.as_ptr().cast(), SLOT_SIZE) };
}
