//! How much memory and how many CPUs this process really has.
//!
//! In a container the operating system reports the host. These queries report
//! what the kernel enforces, on cgroup v1, v2 and hybrid systems.
//!
//! ```
//! let heap = oslimits::physical_memory() / 4;
//! let workers = oslimits::active_processor_count();
//! assert!(heap > 0 && workers >= 1);
//! ```
//!
//! The queries need no set-up and cannot fail. They allocate nothing, take no
//! lock and keep no descriptor open, so they work before `main`, inside an
//! allocator, in a signal handler and in the child of a threaded `fork`.
//! [`Overrides`] changes what they answer.

#![cfg_attr(not(test), no_std)]
#![deny(unsafe_code)]
#![warn(missing_docs)]
// A guest in someone else's process must never abort it.
#![warn(clippy::indexing_slicing, clippy::panic, clippy::unwrap_used, clippy::expect_used)]

mod cache;
mod cgroup;
pub mod ergonomics;
pub mod events;
pub mod heap_guard;
mod limits;
pub mod log;
mod options;
mod os_error;
mod path;
mod probe;
mod procfs;
mod queries;
pub mod report;
#[allow(unsafe_code)]
mod sys;
pub mod text;

pub use limits::Host;
pub use options::{OptionError, Overrides, RootError, SizeError, parse_size};
pub use os_error::OsError;
pub use queries::{
    active_processor_count, available_memory, available_memory_with_cache, host, memory_limit,
    physical_memory, refresh, set_root,
};

/// What the C API, the preload and the tool share with this crate. Not covered by its version.
#[doc(hidden)]
pub mod internal {
    pub use crate::cache::{Record, words};
    pub use crate::options::Variables;
    pub use crate::probe::{Fetch, Recorder};
    pub use crate::queries::for_preload::*;
    pub use crate::sys::{Error as ReadError, KeepErrno, abort, environment_is_ready};
}

/// Property tests run the same cases every time, and leave no files behind.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases: 2000,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// Defines what a `no_std` library needs in order to link. Nothing in it is meant to panic.
#[doc(hidden)]
#[macro_export]
macro_rules! define_panic_handler {
    () => {
        #[cfg(not(test))]
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! {
            $crate::internal::abort()
        }

        // The precompiled `core` refers to this, and only LTO removes the reference.
        #[cfg(all(debug_assertions, not(test)))]
        #[unsafe(no_mangle)]
        extern "C" fn rust_eh_personality() {}
    };
}
