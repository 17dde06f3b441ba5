//! The library, through its C ABI.

mod diagnostics;
mod header;
mod headroom;
mod layers;
mod queries;
mod safety;
