//! How much of the machine's memory is free, which each system says in its own way.

use super::sysconf;
use crate::base::HostMemory;

/// The machine's memory. Free pages are few on a busy machine, so those that the kernel takes back
/// without swapping are available too, where it counts them.
pub fn host_memory() -> Option<HostMemory> {
    let (total, [free, reclaimable]) = (total()?, free_and_reclaimable());
    Some(HostMemory { total, free, available: Some(free.saturating_add(reclaimable).min(total)) })
}

#[cfg(not(target_vendor = "apple"))]
fn total() -> Option<u64> {
    sysconf(libc::_SC_PHYS_PAGES).map(in_bytes)
}

#[cfg(target_vendor = "apple")]
fn total() -> Option<u64> {
    sysctl(c"hw.memsize")
}

fn in_bytes(pages: u64) -> u64 {
    // The counts are of the kernel's pages. Under Rosetta the caller's are a quarter of that.
    #[cfg(target_vendor = "apple")]
    if let Some(page) = sysctl(c"vm.pagesize") {
        return pages.saturating_mul(page);
    }
    pages.saturating_mul(sysconf(libc::_SC_PAGESIZE).unwrap_or(0))
}

/// `host_statistics64` has the same counts, but needs a port, and repeats an answer for up to a
/// second to those who ask often.
#[cfg(target_vendor = "apple")]
fn free_and_reclaimable() -> [u64; 2] {
    let [free, of_files, purgeable] =
        [c"vm.page_free_count", c"vm.page_pageable_external_count", c"vm.page_purgeable_count"]
            .map(|count| sysctl(count).unwrap_or(0));
    [free, of_files.saturating_add(purgeable)].map(in_bytes)
}

#[cfg(any(target_os = "freebsd", target_os = "dragonfly"))]
fn free_and_reclaimable() -> [u64; 2] {
    [c"vm.stats.vm.v_free_count", c"vm.stats.vm.v_inactive_count"]
        .map(|count| sysctl(count).map_or(0, in_bytes))
}

#[cfg(not(any(target_vendor = "apple", target_os = "freebsd", target_os = "dragonfly")))]
fn free_and_reclaimable() -> [u64; 2] {
    #[cfg(not(target_os = "netbsd"))]
    use libc::_SC_AVPHYS_PAGES;
    // New in NetBSD 10, and not yet in the libc crate.
    #[cfg(target_os = "netbsd")]
    const _SC_AVPHYS_PAGES: core::ffi::c_int = 122;
    [sysconf(_SC_AVPHYS_PAGES).map_or(0, in_bytes), 0]
}

/// An unsigned setting of 32 or 64 bits.
#[cfg(any(target_vendor = "apple", target_os = "freebsd", target_os = "dragonfly"))]
fn sysctl(name: &core::ffi::CStr) -> Option<u64> {
    let _errno = crate::sys::KeepErrno::save();
    let (mut value, mut size) = ([0u32; 2], size_of::<u64>());
    let (old, new) = (value.as_mut_ptr().cast(), core::ptr::null_mut());
    // SAFETY: `name` is a C string, at most `size` bytes are written to `value`, and none is set.
    let is_read = unsafe { libc::sysctlbyname(name.as_ptr(), old, &raw mut size, new, 0) } == 0;
    let [narrow, _] = value;
    is_read
        .then(|| if size == size_of::<u32>() { narrow.into() } else { bytemuck::must_cast(value) })
}
