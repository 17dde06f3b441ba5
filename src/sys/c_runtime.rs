//! What comes from the C library on every system.

use core::ffi::c_int;

#[inline]
pub(super) fn errno_location() -> *mut c_int {
    unsafe extern "C" {
        #[cfg_attr(any(target_vendor = "apple", target_os = "freebsd"), link_name = "__error")]
        #[cfg_attr(any(target_os = "android", target_os = "cygwin"), link_name = "__errno")]
        #[cfg_attr(any(target_os = "netbsd", target_os = "openbsd"), link_name = "__errno")]
        #[cfg_attr(any(target_os = "solaris", target_os = "illumos"), link_name = "___errno")]
        #[cfg_attr(target_os = "aix", link_name = "_Errno")]
        #[cfg_attr(target_os = "haiku", link_name = "_errnop")]
        #[cfg_attr(target_os = "nto", link_name = "__get_errno_ptr")]
        #[cfg_attr(windows, link_name = "_errno")]
        safe fn __errno_location() -> *mut c_int;
    }
    __errno_location()
}

/// Puts `errno` back when dropped.
pub struct KeepErrno {
    location: *mut c_int,
    saved: c_int,
}

impl KeepErrno {
    /// Remembers the calling thread's `errno`.
    #[inline]
    pub fn save() -> Self {
        let location = errno_location();
        // SAFETY: libc's `errno` location is valid for as long as the thread lives.
        Self { location, saved: unsafe { *location } }
    }
}

impl Drop for KeepErrno {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the raw pointer keeps this value on the thread that owns the location.
        unsafe { *self.location = self.saved }
    }
}

/// Ends the process, for the panic handlers that `no_std` libraries must define.
pub fn abort() -> ! {
    // SAFETY: `abort` has no preconditions.
    unsafe { libc::abort() }
}
