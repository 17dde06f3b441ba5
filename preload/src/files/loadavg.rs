//! `/proc/loadavg`: three averages, the running threads and all of them, and the latest process id.
//!
//! ```text
//! 0.30 0.32 0.38 2/785 20214
//! ```

use super::names::View;
use crate::load::{self, Threads};
use crate::text::{Output, number, read_lines};

#[inline(never)]
pub fn write(out: &mut Output, view: &View, threads: Threads) -> Option<()> {
    let averages = load::averages()?;
    read_lines(view.open_real()?, &mut |line| {
        let mut words = line.text.split(|byte| b" ./\n".contains(byte));
        let mut on_host = || number(words.next()?).map(|number| number as u64);
        for average in averages {
            let ours = (average * 100 + load::ONE / 2) / load::ONE;
            let hundredths = ours.min(on_host()? * 100 + on_host()?);
            out.format(format_args!("{}.{:02} ", hundredths / 100, hundredths % 100))?;
        }
        // Here the kernel counts the reader too.
        let running = (threads.active + 1).min(on_host()?);
        let (all, latest) = (threads.all.min(on_host()?), on_host()?);
        out.format(format_args!("{running}/{all} {latest}\n"))
    })
}
