//! What the preload and the malloc guard share: finding the functions that they hide, loading on an
//! old glibc, and telling whether to act in this program.
//!
//! A library that uses this crate must be linked with `--wrap=clock_gettime`, and for glibc on x86-64
//! with `--wrap=getauxval` and `--wrap=memcpy`.

#![cfg(target_os = "linux")]
#![no_std]
#![warn(clippy::indexing_slicing, clippy::panic, clippy::unwrap_used, clippy::expect_used)]

mod clock;
mod next;
mod objects;
#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
mod old_glibc;
mod programs;
mod sanitizer;

pub use clock::uptime;
pub use next::Next;
pub use objects::{Object, Versions, find_first, find_later, is_a_later_copy, is_imported};
pub use programs::is_program_chosen;
pub use sanitizer::has_sanitizer;

/// The calling thread's `errno`.
pub fn errno() -> core::ffi::c_int {
    // SAFETY: libc's `errno` location is valid for as long as the thread lives.
    unsafe { *libc::__errno_location() }
}

#[inline(never)]
pub fn set_errno(errno: core::ffi::c_int) {
    // SAFETY: libc's `errno` location is valid for as long as the thread lives.
    unsafe { *libc::__errno_location() = errno }
}
