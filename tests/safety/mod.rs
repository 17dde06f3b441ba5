//! What the design promises a process that hosts the library. The guests have what needs root.

mod contexts;
mod faults;
mod imports;
mod kept_descriptors;
mod sanitizers;
mod stack;

/// Gives the library the probe's `__wrap_clock_gettime` for a clock.
const WRAP_CLOCK: &str = "-Wl,--wrap=clock_gettime";
