//! The exported functions. Each must be called as the C library's of the same name.

mod blocks;
mod malloc;
mod mappings;
mod real;
mod replaced;
