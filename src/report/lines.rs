//! Writes text to a descriptor line by line, so that other threads' output cannot split a line.

use crate::base::Result;
use crate::sys::{self, Scratch};
use core::ffi::c_int;
use core::fmt::{self, Write};

/// Writes what `text` produces, which must end with a line end.
pub fn write(descriptor: c_int, text: &dyn Fn(&mut dyn Write) -> fmt::Result) -> Result<()> {
    let mut lines = Lines { descriptor, pending: Scratch::claim()?, len: 0, outcome: Ok(()) };
    // `fmt::Error` does not say why a write failed, but `outcome` does.
    let _ = text(&mut lines);
    lines.outcome
}

struct Lines {
    descriptor: c_int,
    pending: Scratch<[u8; 512]>,
    len: usize,
    outcome: Result<()>,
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
