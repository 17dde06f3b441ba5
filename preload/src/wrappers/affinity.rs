//! The calls that read and write affinity masks.

use crate::cpus::Cpus;
use crate::{affinity, sys};
use core::ffi::{c_int, c_void};
use core::slice;
use libc::{ENOSYS, pid_t, pthread_t};

wrap!(sched_getaffinity: fn(id: pid_t, size: usize, mask: *mut u8) -> c_int, else -1, |real| {
    let status = real(id, size, mask);
    if status == 0 && let Some(cpus) = Cpus::get() && sys::is_own_thread(id) {
        affinity::trim(slice::from_raw_parts_mut(mask, size), cpus);
    }
    status
});

wrap!(
    pthread_getaffinity_np: fn(thread: pthread_t, size: usize, mask: *mut u8) -> c_int,
    else ENOSYS,
    |real| {
        let status = real(thread, size, mask);
        if status == 0 && let Some(cpus) = Cpus::get() {
            affinity::trim(slice::from_raw_parts_mut(mask, size), cpus);
        }
        status
    }
);

wrap!(sched_setaffinity: fn(id: pid_t, size: usize, mask: *const u8) -> c_int, else -1, |real| {
    write_back(size, mask, &|size, mask| real(id, size, mask))
});

wrap!(
    pthread_setaffinity_np: fn(thread: pthread_t, size: usize, mask: *const u8) -> c_int,
    else ENOSYS,
    |real| write_back(size, mask, &|size, mask| real(thread, size, mask))
);

wrap!(
    pthread_attr_setaffinity_np: fn(attributes: *mut c_void, size: usize, mask: *const u8) -> c_int,
    else ENOSYS,
    |real| write_back(size, mask, &|size, mask| real(attributes, size, mask))
);

/// Calls `set` with the real mask if `mask` is one that we trimmed, and else with `mask`.
///
/// # Safety
///
/// `mask` must be null or hold `size` bytes.
unsafe fn write_back(
    size: usize,
    mask: *const u8,
    set: &dyn Fn(usize, *const u8) -> c_int,
) -> c_int {
    if affinity::any_was_trimmed()
        && !mask.is_null()
        // SAFETY: the caller vouches for the size.
        && let Some(real) = affinity::real_mask(unsafe { slice::from_raw_parts(mask, size) })
    {
        // No shorter than the caller's, and no longer than needed: `pthread_attr_getaffinity_np`
        // and old C libraries look at the whole size.
        let used = real.0.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        return set(used.next_multiple_of(8).max(size).min(real.0.len()), real.0.as_ptr());
    }
    set(size, mask)
}
