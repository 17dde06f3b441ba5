//! The kernel's text files. [`Files`] opens them, and the pure parsers see their bytes through a
//! [`Scanner`], so a line may have any length and arrive in any pieces.

pub mod cpu_list;
mod features;
mod file_path;
mod files;
mod host;
mod kernel_objects;
pub mod membership;
pub mod mountinfo;
pub mod nodes;
pub mod own_pages;
pub mod pressure;
mod process;
mod recording;
mod scanner;
pub mod stat;
#[cfg(test)]
mod tests;
pub mod values;
mod zfs;

pub use features::forget_features;
pub use file_path::{FilePath, Keeping, MACHINE_GROUP};
pub use files::Files;
pub use host::MEMINFO;
pub use recording::{Fetch, Recorded, Recorder};
pub use scanner::{Scanner, Stops};
