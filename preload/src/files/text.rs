//! Reading lines and writing text through small buffers, as the stack may be a signal handler's.

use crate::sys;
use arrayvec::ArrayVec;
use core::ffi::CStr;
use core::fmt::{self, Write};
use rustix::fd::OwnedFd;
use rustix::fs::{self, MemfdFlags};
use rustix::io;

/// Longer than any line that is rewritten. The longest is a CPU's ten counters in `/proc/stat`.
const BUFFER: usize = 2048;

/// A line with its end, or one part of a line that is longer than the buffer.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub text: &'a [u8],
    pub starts_line: bool,
}

impl<'a> Piece<'a> {
    /// The two sides of a `key : value` line, without white space around them.
    pub fn key_and_value(self) -> Option<(&'a [u8], &'a [u8])> {
        let mut sides = self.text.splitn(2, |&byte| byte == b':').map(<[u8]>::trim_ascii);
        sides.next().zip(sides.next()).filter(|_| self.starts_line)
    }
}

/// Passes `take` all of `file` from its start, and gives up if `take` does.
#[inline(never)]
pub fn read_lines(file: &OwnedFd, take: &mut dyn FnMut(Piece) -> Option<()>) -> Option<()> {
    let (mut buffer, mut kept, mut offset, mut starts_line) = ([0; BUFFER], 0, 0, true);
    loop {
        let count = io::pread(file, buffer.get_mut(kept..)?, offset).ok()?;
        offset += count as u64;
        let filled = kept + count;
        kept = 0;
        for text in buffer.get(..filled)?.split_inclusive(|&byte| byte == b'\n') {
            let ends_line = text.ends_with(b"\n");
            if ends_line || count == 0 || text.len() == BUFFER {
                take(Piece { text, starts_line })?;
                starts_line = ends_line;
            } else {
                kept = text.len();
            }
        }
        if count == 0 {
            return Some(());
        }
        buffer.copy_within(filled - kept..filled, 0);
    }
}

pub fn number<T: core::str::FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok()?.parse().ok()
}

/// A new file in memory.
pub struct Output {
    file: OwnedFd,
    /// `ulimit -f` holds for such files too, and a write past it would kill the program.
    room: u64,
    pending: ArrayVec<u8, BUFFER>,
}

impl Output {
    pub fn new(name: &CStr) -> Option<Self> {
        let file = fs::memfd_create(name, MemfdFlags::CLOEXEC).ok()?;
        Some(Self { file, room: sys::file_size_limit(), pending: ArrayVec::new() })
    }

    /// Takes at most one [`Piece`]'s worth.
    pub fn bytes(&mut self, bytes: &[u8]) -> Option<()> {
        if self.pending.remaining_capacity() < bytes.len() {
            self.flush()?;
        }
        self.pending.try_extend_from_slice(bytes).ok()
    }

    pub fn format(&mut self, text: fmt::Arguments) -> Option<()> {
        self.write_fmt(text).ok()
    }

    pub fn copy(&mut self, file: &OwnedFd) -> Option<()> {
        read_lines(file, &mut |piece| self.bytes(piece.text))
    }

    pub fn finish(mut self) -> Option<OwnedFd> {
        self.flush().map(|()| self.file)
    }

    fn flush(&mut self) -> Option<()> {
        self.room = self.room.checked_sub(self.pending.len() as u64)?;
        // Only a lack of memory makes such a write short.
        (io::write(&self.file, &self.pending) == Ok(self.pending.len()))
            .then(|| self.pending.clear())
    }
}

impl Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.bytes(text.as_bytes()).ok_or(fmt::Error)
    }
}
