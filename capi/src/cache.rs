//! The cache, and kept descriptors

use crate::status::*;

/// Makes the next query, on any thread, read the kernel again. Call it after you move the process
/// to another cgroup, or set its NUMA policy.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_refresh() {
    oslimits::refresh();
}

/// From now on, keeps open the files that the queries and oslimits_figure_read() read, at most 64
/// of them. An uncached query then costs about half, and still gives current answers when no
/// descriptor is left, or after a chroot. The descriptors are closed on exec. The program may
/// safely close them, or fork.
///
/// If they cannot be opened the result is OSLIMITS_ERROR_SYSTEM, and nothing changes.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_descriptors_keep() -> oslimits_status {
    status_of(|| Ok(oslimits::keep_descriptors()?))
}

/// Closes what oslimits_descriptors_keep() opened, and keeps none from now on. If a query on
/// another thread is using a descriptor, that query closes it before it returns. Call this function
/// before dlclose.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_descriptors_release() {
    oslimits::release_descriptors();
}
