//! What comes from the C library on every Unix.

use super::{Clock, KeepErrno, Rlimit, os};
use core::ffi::CStr;

// The libc crate leaves this out once another crate turns on its `std` feature.
#[link(name = "c")]
unsafe extern "C" {}

/// Monotonic time in nanoseconds.
#[inline]
pub fn now(clock: Clock) -> Option<u64> {
    let id = match clock {
        Clock::Coarse => os::COARSE_CLOCK,
        Clock::Fine => libc::CLOCK_MONOTONIC,
    };
    let _errno = KeepErrno::save();
    let mut time = core::mem::MaybeUninit::<libc::timespec>::uninit();
    // SAFETY: `time` is writable, and is read only after the call has filled it.
    let time =
        unsafe { (libc::clock_gettime(id, time.as_mut_ptr()) == 0).then(|| time.assume_init())? };
    Some((time.tv_sec as u64).wrapping_mul(1_000_000_000).wrapping_add(time.tv_nsec as u64))
}

/// In bytes, if there is a limit.
#[allow(clippy::unnecessary_cast, reason = "the field's type differs between targets")]
pub fn soft_limit(resource: Rlimit) -> Option<u64> {
    let resource = match resource {
        #[cfg(not(target_os = "openbsd"))]
        Rlimit::AddressSpace => libc::RLIMIT_AS,
        #[cfg(target_os = "openbsd")]
        Rlimit::AddressSpace => return None,
        Rlimit::Data => libc::RLIMIT_DATA,
    };
    let _errno = KeepErrno::save();
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is writable. If the call fails it still says "no limit".
    unsafe { libc::getrlimit(resource, &raw mut limit) };
    (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as u64)
}

/// Passes a variable's value to `take`. Programs such as bash replace `getenv`, so it is not used.
pub fn with_variable<T>(name: &str, take: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let mut entry = os::environ();
    // SAFETY: a non-null `environ` is a null-terminated array of C strings. As with `getenv`,
    // it is for those who change the environment to keep other threads out.
    unsafe {
        while !entry.is_null() && !(*entry).is_null() {
            let text = CStr::from_ptr(*entry).to_bytes();
            if let Some([b'=', value @ ..]) = text.strip_prefix(name.as_bytes()) {
                return Some(take(value));
            }
            entry = entry.add(1);
        }
    }
    None
}
