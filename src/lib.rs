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

// In the order of the layers. Each uses only those before it.
mod base;

#[allow(unsafe_code)]
mod sys;

mod cache;

pub mod log;

mod settings;

mod procfs;

mod limits;

mod cgroup;
mod job;

mod reader;

mod queries;

#[doc(hidden)]
pub mod ledger;

pub mod ergonomics;
pub mod events;
pub mod heap_guard;
pub mod report;

pub use base::OsError;
pub use queries::parts::{
    address_space_limit, cpu_quota, data_limit, host, host_available_memory, host_memory,
    host_processor_count, memory_throttle_left, memory_throttle_limit, processor_count_override,
    swap_left,
};
pub use queries::{
    active_processor_count, available_memory, available_memory_with_cache,
    detected_processor_count, ignore_variables, keep_descriptors, memory_headroom, memory_limit,
    physical_memory, refresh, release_descriptors, set_root,
};
pub use reader::Host;
pub use settings::{OptionError, Overrides, RootError, SizeError, parse_size};

/// What the C API, the preload and the tool share with this crate. Not covered by its version.
#[doc(hidden)]
pub mod internal {
    pub use crate::base::{Error as ReadError, Record, text, words};
    pub use crate::cgroup::{Contents, Level};
    pub use crate::limits::headroom::{Left, file_cache_and_given_back};
    pub use crate::limits::processors::Bound;
    pub use crate::procfs::cpu_list::parse_cpu_list;
    pub use crate::procfs::{Fetch, Recorder, mountinfo::parse_mount, stat::split_stat};
    pub use crate::queries::{CachedLimit, CachedUsage, physical_memory_if_different};
    pub use crate::reader::{Memory, Processors, Question, Reader};
    pub use crate::settings::{Variables, lists_program, parse_switch};
    pub use crate::sys::{Clock, KeepErrno, Scratch, abort, environment_is_ready, sanitizers};
    #[cfg(target_os = "linux")]
    pub use crate::sys::{own_memory::page_size, process_id, thread_id};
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
