//! The rules that turn figures into answers. They name no file and no system, and remember nothing:
//! a source such as the cgroup supplies the figures, and the reader what was known before.

pub mod headroom;
mod list;
pub mod memory;
pub mod nodes;
pub mod processors;
pub mod swap;
mod value;

pub use list::{Kind, Limit, Limits, Update};
pub use value::{Unit, Value};

#[cfg(test)]
mod tests;
