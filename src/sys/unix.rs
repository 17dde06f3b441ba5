//! What comes from the C library on every Unix.

use super::{Clock, KeepErrno, Rlimit};
use core::ffi::{CStr, c_char};

// The libc crate leaves this out once another crate turns on its `std` feature.
#[link(name = "c")]
unsafe extern "C" {}

#[cfg(not(target_vendor = "apple"))]
pub(super) fn environ() -> *const *const c_char {
    unsafe extern "C" {
        static mut environ: *const *const c_char;
    }
    // SAFETY: the C runtime defines `environ`, and only the pointer is copied here.
    unsafe { environ }
}

/// A shared library cannot name `environ` itself here.
#[cfg(target_vendor = "apple")]
fn environ() -> *const *const c_char {
    // SAFETY: `_NSGetEnviron` returns the address of `environ`, and only the pointer is copied.
    unsafe { libc::_NSGetEnviron().as_ref() }
        .map_or(core::ptr::null(), |list| list.cast_const().cast())
}

/// Monotonic time in nanoseconds.
#[inline]
pub fn now(clock: Clock) -> Option<u64> {
    let id = match clock {
        // Other systems' cheap clocks promise no bound on how far behind they are.
        #[cfg(any(target_os = "linux", target_os = "android"))]
        Clock::Coarse => libc::CLOCK_MONOTONIC_COARSE,
        #[cfg(not(any(target_os = "linux", target_os = "android")))]
        Clock::Coarse => libc::CLOCK_MONOTONIC,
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
    let number = match resource {
        #[cfg(not(target_os = "openbsd"))]
        Rlimit::AddressSpace => libc::RLIMIT_AS,
        #[cfg(target_os = "openbsd")]
        Rlimit::AddressSpace => return None,
        Rlimit::Data => libc::RLIMIT_DATA,
    };
    let _errno = KeepErrno::save();
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is writable. If the call fails it still says "no limit".
    unsafe { libc::getrlimit(number, &raw mut limit) };
    // Linux lets mappings go up to the hard limit then, as valgrind relies on that.
    let is_waived = cfg!(any(target_os = "linux", target_os = "android"))
        && matches!((resource, limit.rlim_cur), (Rlimit::Data, 0));
    let bytes = if is_waived { limit.rlim_max } else { limit.rlim_cur };
    (bytes != libc::RLIM_INFINITY).then_some(bytes as u64)
}

/// Passes a variable's value to `take`. Programs such as bash replace `getenv`, so it is not used.
pub fn with_variable<T>(name: &str, take: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let mut entry = environ();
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
