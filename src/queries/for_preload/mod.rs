//! The figures that the preload builds its views from.

mod cpus;
mod memory;

pub use cpus::CpuLimit;
pub use memory::{MemoryUse, memory_to_show};
