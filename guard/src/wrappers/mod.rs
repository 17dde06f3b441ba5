//! The exported functions. Each must be called as the C or C++ library's of the same name.

mod blocks;
mod malloc;
mod mappings;
mod operators;
mod real;
#[path = "../../../preload/src/wrappers/sanitizer.rs"]
mod sanitizer;
