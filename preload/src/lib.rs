//! Makes unmodified programs see their container's memory and CPUs, through `LD_PRELOAD`.
//!
//! [`wrappers`] stand in for libc's functions and hold no logic. They ask [`cpus`], [`fold`],
//! [`load`], [`memory`] and [`files`]. From those, `None` always means that libc's answer is right.

// On other processors rustix goes through libc, so our own reads would come back to our wrappers.
#![cfg(all(
    target_os = "linux",
    target_endian = "little",
    any(
        target_arch = "x86_64",
        target_arch = "x86",
        target_arch = "aarch64",
        target_arch = "arm",
        target_arch = "riscv64"
    )
))]
#![no_std]
#![deny(unsafe_code)]
#![warn(clippy::indexing_slicing, clippy::panic, clippy::unwrap_used, clippy::expect_used)]

mod bits;
mod cpu_set;
mod cpu_times;
mod cpus;
mod files;
mod fold;
mod formats;
mod load;
mod masks;
mod memory;
mod sandbox;
mod settings;
#[allow(unsafe_code)]
mod sys;
mod text;
#[allow(unsafe_code)]
mod wrappers;

oslimits::define_panic_handler!();
