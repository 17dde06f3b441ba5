//! Reading lines and writing text, through buffers that are not on the stack.

use crate::cpu_set::CpuSet;
use crate::sys;
use arrayvec::ArrayString;
use core::ffi::CStr;
use core::fmt::{self, Write};
use oslimits::internal::Scratch;
use rustix::fd::OwnedFd;
use rustix::fs::{self, MemfdFlags, Mode, OFlags};
use rustix::io;

/// Longer than any line that is rewritten. The longest is a mask of 8192 CPUs, with 2,317 bytes.
const BUFFER: usize = 4096;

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

/// Passes `take` the whole file, piece by piece. It stops when `take` returns `None`.
pub fn read_lines(path: &CStr, take: &mut dyn FnMut(Piece) -> Option<()>) -> Option<()> {
    read_lines_of(open(path, OFlags::RDONLY)?, take)
}

#[inline(never)]
fn read_lines_of(file: OwnedFd, take: &mut dyn FnMut(Piece) -> Option<()>) -> Option<()> {
    let (mut buffer, mut kept, mut starts_line) = (Scratch::<[u8; BUFFER]>::claim().ok()?, 0, true);
    loop {
        let count = io::read(&file, buffer.get_mut(kept..)?).ok()?;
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

/// Reads a file that holds a list such as `0-3,8`.
#[inline(never)]
pub fn read_list(path: &CStr) -> Option<CpuSet> {
    let mut set = None;
    read_lines(path, &mut |line| CpuSet::parse(line.text).map(|list| set = Some(list)))?;
    set
}

pub fn open(path: &CStr, flags: OFlags) -> Option<OwnedFd> {
    fs::openat(fs::CWD, path, flags | OFlags::CLOEXEC, Mode::empty()).ok()
}

/// Formats a short path on the stack, and passes it to `take`.
pub fn with_path<T>(path: fmt::Arguments, take: &dyn Fn(&CStr) -> Option<T>) -> Option<T> {
    let mut text = ArrayString::<48>::new();
    text.write_fmt(path).and_then(|()| text.write_str("\0")).ok()?;
    take(CStr::from_bytes_with_nul(text.as_bytes()).ok()?)
}

#[inline(never)]
pub fn number(digits: &[u8]) -> Option<usize> {
    let add = |sum: usize, &digit: &u8| {
        sum.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)? as usize)
    };
    digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())
}

/// Text on its way to a file in memory.
pub struct Output {
    file: OwnedFd,
    written: u64,
    /// `ulimit -f` applies to files in memory too, and a write past it would kill the program.
    most: u64,
    buffer: Scratch<[u8; BUFFER]>,
    pending: usize,
}

impl Output {
    pub fn new(name: &CStr) -> Option<Self> {
        Self::over(fs::memfd_create(name, MemfdFlags::CLOEXEC).ok()?)
    }

    /// Replaces the text that `file` has.
    pub fn over(file: OwnedFd) -> Option<Self> {
        let (most, buffer) = (sys::file_size_limit(), Scratch::claim().ok()?);
        Some(Self { file, written: 0, most, buffer, pending: 0 })
    }

    /// It fails for more bytes than a [`Piece`] can have.
    pub fn bytes(&mut self, bytes: &[u8]) -> Option<()> {
        if BUFFER - self.pending < bytes.len() {
            self.flush()?;
        }
        self.buffer.get_mut(self.pending..)?.get_mut(..bytes.len())?.copy_from_slice(bytes);
        self.pending += bytes.len();
        Some(())
    }

    pub fn format(&mut self, text: fmt::Arguments) -> Option<()> {
        self.write_fmt(text).ok()
    }

    pub fn copy(&mut self, file: OwnedFd) -> Option<()> {
        read_lines_of(file, &mut |piece| self.bytes(piece.text))
    }

    pub fn finish(mut self) -> Option<OwnedFd> {
        self.flush()?;
        fs::ftruncate(&self.file, self.written).ok().map(|()| self.file)
    }

    fn flush(&mut self) -> Option<()> {
        self.written = Some(self.written + self.pending as u64).filter(|&end| end <= self.most)?;
        // Only a lack of memory makes such a write short.
        let written = io::write(&self.file, self.buffer.get(..self.pending)?);
        (written == Ok(self.pending)).then(|| self.pending = 0)
    }
}

impl Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.bytes(text.as_bytes()).ok_or(fmt::Error)
    }
}
