//! The C API. It checks pointers and converts types; the logic is in the `oslimits` crate.
//! The doc comments here become those of `include/oslimits.h`.

#![no_std]
#![allow(non_camel_case_types, reason = "the types have their C names")]
#![allow(clippy::missing_safety_doc, reason = "the header states what each pointer must be")]
#![warn(clippy::indexing_slicing, clippy::panic, clippy::unwrap_used, clippy::expect_used)]

mod boundary;

// The header lists these in this order, which the blank lines keep from rustfmt.

pub mod queries;

pub mod parts;

pub mod status;

pub mod options;

pub mod snapshot;

pub mod figure;

pub mod report;

pub mod log;

pub mod events;

pub mod ergonomics;

pub mod heap_guard;

pub mod version;

oslimits::define_panic_handler!();
