//! Makes an allocation fail where the kernel would kill an unmodified program, through `LD_PRELOAD`.
//!
//! The `wrappers` pay for each call from the thread's `credit`. When that is spent, `check` asks the
//! ledger of the `oslimits` crate, and `policy` says whether a request that does not fit is refused.

// Thread-local storage needs a few instructions for each processor.
#![cfg(all(
    target_os = "linux",
    target_endian = "little",
    target_pointer_width = "64",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
#![cfg_attr(not(test), no_std)]
#![deny(unsafe_code)]
#![warn(clippy::indexing_slicing, clippy::panic, clippy::unwrap_used, clippy::expect_used)]

// The unit tests have only the policy, or the test program's own `malloc` would be ours.
#[cfg(not(test))]
mod check;
#[cfg(not(test))]
mod credit;
#[cfg_attr(test, allow(dead_code, reason = "its callers are left out"))]
mod policy;
#[cfg(not(test))]
#[allow(unsafe_code)]
mod process;
#[cfg(not(test))]
#[allow(unsafe_code)]
mod storage;
#[cfg(not(test))]
#[allow(unsafe_code)]
mod sys;
#[cfg(not(test))]
#[allow(unsafe_code)]
mod wrappers;

oslimits::define_panic_handler!();
