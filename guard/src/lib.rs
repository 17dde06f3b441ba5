//! Makes an allocation fail where the kernel would kill an unmodified program, through `LD_PRELOAD`.
//!
//! The [`wrappers`] turn each call into a [`request::Request`]. Each thread has an
//! [`applicant::Applicant`], which puts that to the heap guard of the `oslimits` crate. All
//! bookkeeping of memory is that guard's.

// Thread-local storage and C++'s operators need a few instructions for each processor.
#![cfg(all(
    target_os = "linux",
    target_endian = "little",
    target_pointer_width = "64",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
#![no_std]
#![deny(unsafe_code)]
#![warn(clippy::indexing_slicing, clippy::panic, clippy::unwrap_used, clippy::expect_used)]

mod applicant;
mod asked_sizes;
mod large_blocks;
mod message;
mod request;
#[allow(unsafe_code)]
mod sys;
#[allow(unsafe_code)]
mod wrappers;

oslimits::define_panic_handler!();
