//! The calls that count CPUs, memory and load. The count of configured CPUs is never lowered:
//! programs index arrays of that size by `sched_getcpu`, and drop their locks if it is 1.

use crate::formats::loadavg;
use crate::memory::Bytes;
use crate::{cpus, load, sys};
use core::ffi::{c_double, c_int, c_long, c_ulong};
use oslimits::internal::page_size;

fn cpu_count() -> Option<c_int> {
    cpus::online()?.try_into().ok()
}

/// musl counts the CPUs of the thread's mask as the configured ones. Those can be fewer than we
/// show as online, which would overrun an array of that size.
fn configured_count(real: c_long) -> c_long {
    if sys::is_glibc() { real } else { real.max(cpu_count().map_or(real, c_long::from)) }
}

fn pages(bytes: Option<u64>) -> Option<c_long> {
    (bytes? / page_size() as u64).try_into().ok()
}

wrap! {
    fn sysconf(name: c_int) -> c_long = |real| {
        let ours = match name {
            libc::_SC_NPROCESSORS_ONLN => cpu_count().map(c_long::from),
            libc::_SC_NPROCESSORS_CONF => Some(configured_count(real(name))),
            libc::_SC_PHYS_PAGES => pages(Bytes::Total.get()),
            libc::_SC_AVPHYS_PAGES => pages(Bytes::Free.get()),
            _ => None,
        };
        ours.unwrap_or_else(|| real(name))
    };

    fn get_nprocs() -> c_int = |real| cpu_count().unwrap_or_else(|| real()), else 1;
    fn get_nprocs_conf() -> c_int = |real| configured_count(real().into()) as c_int, else 1;
    fn get_phys_pages() -> c_long = |real| pages(Bytes::Total.get()).unwrap_or_else(|| real());
    fn get_avphys_pages() -> c_long = |real| pages(Bytes::Free.get()).unwrap_or_else(|| real());

    fn getloadavg(loads: *mut c_double, most: c_int) -> c_int = |real| {
        let count = real(loads, most);
        for (index, ours) in load::averages().into_iter().flatten().take(count.max(0) as usize).enumerate() {
            *loads.add(index) = (*loads.add(index)).min(ours as c_double / loadavg::ONE as c_double);
        }
        count
    };

    fn sysinfo(info: *mut libc::sysinfo) -> c_int = |real| {
        let status = real(info);
        if status == 0 && let Some(averages) = load::averages() {
            for (shown, ours) in (*info).loads.iter_mut().zip(averages) {
                *shown = c_ulong::try_from(ours).map_or(*shown, |ours| ours.min(*shown));
            }
        }
        if status == 0 && let Some(total) = Bytes::Total.get() {
            let bytes = |figure: Bytes, most: u64| figure.get().unwrap_or(0).min(most);
            let (free, swap) = (bytes(Bytes::Free, total), bytes(Bytes::Swap, u64::MAX));
            let (shared, free_swap) = (bytes(Bytes::Shared, total - free), bytes(Bytes::FreeSwap, swap));
            // Field by field, as the struct's padding differs between C libraries.
            let unit = u64::from((*info).mem_unit).max(1);
            let units = |bytes: u64| c_ulong::try_from(bytes / unit).unwrap_or(c_ulong::MAX);
            ((*info).totalram, (*info).freeram) = (units(total), units(free));
            ((*info).sharedram, (*info).bufferram) = (units(shared), 0);
            ((*info).totalswap, (*info).freeswap) = (units(swap), units(free_swap));
            ((*info).totalhigh, (*info).freehigh) = (0, 0);
        }
        status
    };
}
