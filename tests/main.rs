//! Tests of what ships in `target/release`, used as its users would use it.

mod artefacts;
mod queries;
mod support;
mod tool;
