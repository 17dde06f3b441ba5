//! HotSpot's reports as text.

use super::{Inspector, crash_log, gather, settings};
use crate::base::{self, OsError};
use crate::sys::{self, CallScope, Scratch};
use core::ffi::c_int;
use core::fmt::{self, Write};

/// A report in HotSpot's wording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Report {
    /// The crash log's `container (cgroup) information:` block.
    CrashLog,
    /// `Operating System Metrics:`, as `-XshowSettings:system` prints it.
    Settings,
}

/// A [`Report`] on one process. Show it with `{}`, or [write](Self::write_to) it.
#[derive(Debug)]
pub struct Text {
    pub(super) inspector: Inspector,
    pub(super) report: Report,
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write(out)
    }
}

impl Text {
    fn write(&self, out: &mut dyn Write) -> fmt::Result {
        let reader = self.inspector.reader();
        gather::with_snapshot(&reader, |snapshot| match self.report {
            Report::CrashLog => crash_log::write(out, &reader, snapshot),
            Report::Settings => settings::write(out, &reader, snapshot),
        })
    }

    /// Writes the report to a file descriptor, as a crash handler would.
    ///
    /// # Errors
    ///
    /// If a write fails.
    pub fn write_to(&self, descriptor: c_int) -> Result<(), OsError> {
        let _scope = CallScope::enter();
        let mut lines = Lines {
            descriptor,
            pending: Scratch::claim().map_err(OsError)?,
            len: 0,
            outcome: Ok(()),
        };
        // A failure is kept in `outcome`, and the last line is flushed by its line end.
        let _ = self.write(&mut lines);
        lines.outcome.map_err(OsError)
    }
}

/// Writes line by line, so that other threads' output does not land in the middle of one.
struct Lines {
    descriptor: c_int,
    pending: Scratch<[u8; 512]>,
    len: usize,
    outcome: base::Result<()>,
}

impl Write for Lines {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            *self.pending.get_mut(self.len).ok_or(fmt::Error)? = byte;
            self.len += 1;
            if byte == b'\n' || self.len == self.pending.len() {
                let line = self.pending.get(..core::mem::take(&mut self.len));
                self.outcome = sys::write_all(self.descriptor, line.unwrap_or_default());
                self.outcome.or(Err(fmt::Error))?;
            }
        }
        Ok(())
    }
}
