//! Tests of what ships in `target/release`, used as its users would use it. Each folder is a part,
//! and `make test-PART` also runs its ignored tests.

mod core;
#[path = "heap-guard/mod.rs"]
mod heap_guard;
mod kernel;
mod kubernetes;
#[path = "malloc-guard/mod.rs"]
mod malloc_guard;
mod manual;
mod packaging;
mod plans;
mod preload;
mod python;
mod support;
mod tool;
