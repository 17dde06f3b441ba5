//! The text of the kernel's files. These modules keep no state and ask nothing about limits: each `write`
//! is given the `real` file's path and the figures to show. So `fuzz` can run them on any text.

pub mod cpuinfo;
pub mod hex_mask;
pub mod loadavg;
pub mod meminfo;
pub mod paths;
pub mod stat;
pub mod status;
