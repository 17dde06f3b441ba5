//! Reading files through a copy that someone else keeps, as the tool does for a capture.

use crate::base::{Error, Result};
use crate::sys::Input;

/// Reads a whole file, and passes on its bytes in pieces.
pub type Fetch<'a> = &'a dyn Fn(&mut dyn FnMut(&[u8])) -> Result<()>;

pub(super) type TakeContent<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// Keeps a copy of each file, so that a capture holds the very bytes that its answers came from.
pub trait Recorder {
    /// Passes `take` the content of the file `name` in `directory`: the kept one, or else what
    /// `fetch` gives.
    fn record(&self, directory: &[u8], name: &str, fetch: Fetch, take: TakeContent) -> Result<()>;
}

/// A file's content in memory.
pub struct Recorded<'a> {
    whole: &'a [u8],
    unread: &'a [u8],
}

impl<'a> Recorded<'a> {
    /// Starts at the first byte.
    pub fn new(content: &'a [u8]) -> Self {
        Self { whole: content, unread: content }
    }
}

impl Input for Recorded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let count = buffer.len().min(self.unread.len());
        let (piece, rest) = self.unread.split_at_checked(count).unwrap_or_default();
        buffer.get_mut(..piece.len()).ok_or(Error::Garbled)?.copy_from_slice(piece);
        self.unread = rest;
        Ok(count)
    }

    fn seek(&mut self, offset: u64) -> Result<()> {
        self.unread = self.whole.get(offset as usize..).unwrap_or_default();
        Ok(())
    }
}
