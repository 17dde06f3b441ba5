//! The C API. It checks pointers and converts types; the logic is in the `oslimits` crate.
//! The doc comments here become those of `include/oslimits.h`.

#![no_std]
#![allow(non_camel_case_types, reason = "the types have their C names")]
#![allow(clippy::missing_safety_doc, reason = "the header states what each pointer must be")]
#![warn(clippy::indexing_slicing, clippy::panic, clippy::unwrap_used, clippy::expect_used)]

mod boundary;

// Each module is a topic of the header, headed by its first comment. The header lists them in this
// order, and the blank lines stop rustfmt from sorting them.

pub mod queries;

pub mod more_queries;

pub mod parts;

pub mod status;

pub mod cache;

pub mod options;

pub mod heap_guard;

pub mod events;

pub mod figure;

pub mod snapshot;

pub mod cgroup;

pub mod log;

pub mod version;

pub mod jvm_options;

pub mod report;

pub mod ergonomics;

oslimits::define_panic_handler!();
