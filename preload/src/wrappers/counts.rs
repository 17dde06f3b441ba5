//! The calls that count CPUs and memory. Those that count configured CPUs must stay real:
//! programs index arrays of that size by `sched_getcpu`, and drop their locks if it is 1.

use crate::cpus::Cpus;
use crate::{memory, sys};
use core::ffi::{c_int, c_long, c_ulong};

fn cpu_count() -> Option<c_int> {
    Cpus::get()?.count.try_into().ok()
}

fn pages(bytes: Option<u64>) -> Option<c_long> {
    (bytes? / sys::page_size()).try_into().ok()
}

wrap!(sysconf: fn(name: c_int) -> c_long, else -1, |real| {
    let ours = match name {
        libc::_SC_NPROCESSORS_ONLN => cpu_count().map(c_long::from),
        libc::_SC_PHYS_PAGES => pages(memory::total()),
        libc::_SC_AVPHYS_PAGES => pages(memory::free()),
        _ => None,
    };
    ours.unwrap_or_else(|| real(name))
});

wrap!(get_nprocs: fn() -> c_int, else 1, |real| cpu_count().unwrap_or_else(|| real()));

wrap!(get_phys_pages: fn() -> c_long, else -1, |real| {
    pages(memory::total()).unwrap_or_else(|| real())
});

wrap!(get_avphys_pages: fn() -> c_long, else -1, |real| {
    pages(memory::free()).unwrap_or_else(|| real())
});

wrap!(sysinfo: fn(info: *mut libc::sysinfo) -> c_int, else -1, |real| {
    let status = real(info);
    if status == 0 && let Some(used) = memory::in_detail() {
        // Field by field, as the struct's padding differs between C libraries.
        let unit = u64::from((*info).mem_unit).max(1);
        let units = |bytes: u64| c_ulong::try_from(bytes / unit).unwrap_or(c_ulong::MAX);
        ((*info).totalram, (*info).freeram) = (units(used.limit), units(used.unused));
        ((*info).sharedram, (*info).bufferram) = (units(used.shared), 0);
        ((*info).totalswap, (*info).freeswap) = (units(used.swap_limit), units(used.swap_unused));
        ((*info).totalhigh, (*info).freehigh) = (0, 0);
    }
    status
});
