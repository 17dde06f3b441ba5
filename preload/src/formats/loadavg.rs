//! `/proc/loadavg`: three averages, the running threads and all of them, and the latest process id.
//!
//! ```text
//! 0.30 0.32 0.38 2/785 20214
//! ```

use crate::text::{Output, number, read_lines};
use core::ffi::CStr;

/// A load of 1, in the unit of `sysinfo`.
pub const ONE: u64 = 1 << 16;

/// The threads of the process's own cgroup.
#[derive(Clone, Copy, Default)]
pub struct Threads {
    /// Those that count as load, apart from the caller.
    pub active: u64,
    pub all: u64,
}

/// The cgroup is a part of the host, so no figure is shown above the host's.
#[inline(never)]
pub fn write(out: &mut Output, real: &CStr, threads: Threads, averages: [u64; 3]) -> Option<()> {
    read_lines(real, &mut |line| {
        let mut words = line.text.split(|byte| b" ./\n".contains(byte));
        let mut on_host = || number(words.next()?).map(|number| number as u64);
        for average in averages {
            let ours = (average * 100 + ONE / 2) / ONE;
            let hundredths = ours.min(on_host()?.saturating_mul(100).saturating_add(on_host()?));
            out.format(format_args!("{}.{:02} ", hundredths / 100, hundredths % 100))?;
        }
        // Here the kernel counts the reader too.
        let running = (threads.active + 1).min(on_host()?);
        let (all, latest) = (threads.all.min(on_host()?), on_host()?);
        out.format(format_args!("{running}/{all} {latest}\n"))
    })
}
