//! What the design promises a process that hosts the library. The guests have what needs root.

mod contexts;
mod faults;
mod imports;
mod kept_descriptors;
mod sanitizers;
mod stack;
