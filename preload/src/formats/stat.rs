//! `/proc/stat`, whose first lines count the ticks that all CPUs and each one spent in user mode,
//! niced, in the kernel, idle, and in six other ways:
//!
//! ```text
//! cpu  51085 0 13616 445954 1295 0 311 3172 0 0
//! cpu0 23155 0 5729 227130 208 0 27 1503 0 0
//! intr 650288 0 0
//! ```

use crate::cpu_times::{Spent, Times};
use crate::text::{Output, read_lines};
use core::ffi::CStr;

/// The file's unit is a hundredth of a second on every processor that we are built for.
const MICROS_PER_TICK: u64 = 10_000;

#[inline(never)]
pub fn write(out: &mut Output, real: &CStr, count: usize, times: &Times) -> Option<()> {
    out.bytes(b"cpu ")?;
    write_ticks(out, times.of_all)?;
    for cpu in 0..count {
        out.format(format_args!("cpu{cpu}"))?;
        write_ticks(out, times.of_each)?;
    }
    read_lines(real, &mut |line| {
        if line.starts_line && line.text.starts_with(b"cpu") {
            Some(())
        } else {
            out.bytes(line.text)
        }
    })
}

fn write_ticks(out: &mut Output, spent: Spent) -> Option<()> {
    let [user, system, idle] = spent.map(|micros| micros / MICROS_PER_TICK);
    out.format(format_args!(" {user} 0 {system} {idle} 0 0 0 0 0 0\n"))
}
