//! Reads the C library's own clocks, past libfaketime. If that stopped them, no cached answer would expire.

use super::objects::{Object, Versions};
use core::ffi::c_int;
use libc::{CLOCK_MONOTONIC, clockid_t, timespec};
use once_cell::race::OnceNonZeroUsize;

core::arch::global_asm!(".hidden __wrap_clock_gettime");

/// The linker sends all our calls of `clock_gettime` here, and we send them to the C library's own.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_clock_gettime(clock: clockid_t, time: *mut timespec) -> c_int {
    type Real = unsafe extern "C" fn(clockid_t, *mut timespec) -> c_int;
    static REAL: OnceNonZeroUsize = OnceNonZeroUsize::new();
    let find = || Object::c_library()?.function(b"clock_gettime", Versions::Any);
    // SAFETY: the function has this signature, and both calls get the caller's arguments.
    unsafe {
        match REAL.get_or_try_init(|| find().ok_or(())) {
            Ok(real) => core::mem::transmute::<usize, Real>(real.get())(clock, time),
            Err(()) => libc::syscall(libc::SYS_clock_gettime, clock, time) as c_int,
        }
    }
}

/// Microseconds since the machine started.
pub fn uptime() -> Option<u64> {
    let mut time = timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    let status = unsafe { __wrap_clock_gettime(CLOCK_MONOTONIC, &raw mut time) };
    (status == 0).then(|| time.tv_sec as u64 * 1_000_000 + time.tv_nsec as u64 / 1000)
}
