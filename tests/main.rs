//! Tests of what ships in `target/release`, used as its users would use it.

mod artefacts;
mod diagnostics;
mod guest_runner;
mod layers;
mod malloc_guard;
mod manual;
mod nri;
mod packaging;
mod preload;
mod queries;
mod safety;
mod sizing;
mod support;
mod tool;
