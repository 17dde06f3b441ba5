//! A cursor over a file, which is read through the caller's buffer.

use crate::base::{Error, Result};
use crate::sys::Input;
use arrayvec::ArrayVec;

/// Longer than any key, controller name or filesystem type that we look for.
pub type Word = ArrayVec<u8, 32>;

/// The bytes that end a word: the end of the line, and some others below `@`.
#[derive(Clone, Copy)]
pub struct Stops(u64);

impl Stops {
    pub const LINE_END: Self = Self(1 << b'\n');

    pub const fn of(bytes: &[u8]) -> Self {
        match bytes {
            [] => Self::LINE_END,
            [first, rest @ ..] => Self(1 << *first | Self::of(rest).0),
        }
    }

    fn has(self, byte: u8) -> bool {
        self.0.checked_shr(byte.into()).is_some_and(|bits| bits & 1 != 0)
    }
}

/// A cursor over an input.
pub struct Scanner<'a> {
    input: &'a mut dyn Input,
    buffer: &'a mut [u8],
    next: usize,
    filled: usize,
    /// The buffer still starts with the file's first byte.
    holds_start: bool,
    ended: bool,
    failure: Option<Error>,
}

impl<'a> Scanner<'a> {
    /// Reads nothing yet. The buffer may be of any size above 0.
    pub fn new(input: &'a mut dyn Input, buffer: &'a mut [u8]) -> Self {
        Self { input, buffer, next: 0, filled: 0, holds_start: true, ended: false, failure: None }
    }

    /// Runs a parser. A failed read looks to the parser like the end of the file, so the failure
    /// replaces its result. A blank file is absent.
    pub fn parse<T>(&mut self, parser: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        while self.next_if(|byte| byte.is_ascii_whitespace()).is_some() {}
        let result = if self.at_end() { Err(Error::Absent) } else { parser(self) };
        self.failure.map_or(result, Err)
    }

    /// The next byte, which is not consumed.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        if self.next == self.filled {
            self.refill()?;
        }
        self.buffer.get(self.next).copied()
    }

    #[cold]
    fn refill(&mut self) -> Option<()> {
        if self.ended {
            return None;
        }
        if self.filled == self.buffer.len() {
            (self.next, self.filled, self.holds_start) = (0, 0, false);
        }
        let count = self.input.read(self.buffer.get_mut(self.filled..)?);
        self.failure = count.err();
        self.filled += count.unwrap_or(0);
        self.ended = self.next == self.filled;
        (!self.ended).then_some(())
    }

    /// Goes back to the first byte. A file that fits the buffer is not read again.
    #[inline(never)]
    pub fn rewind(&mut self) {
        if !self.holds_start {
            self.failure = self.failure.or_else(|| self.input.seek(0).err());
            (self.filled, self.holds_start, self.ended) = (0, true, self.failure.is_some());
        }
        self.next = 0;
    }

    /// As much of the first line as has been read and kept, for the log.
    pub fn first_line(&self) -> &[u8] {
        let kept = self.buffer.get(..self.filled).filter(|_| self.holds_start).unwrap_or_default();
        kept.split(|&byte| byte == b'\n').next().unwrap_or_default()
    }

    /// All that the first read gave, unless that filled the buffer. For a file that the kernel
    /// writes in one go, it is the whole.
    pub fn first_piece(&self) -> Option<&[u8]> {
        self.buffer.get(..self.filled).filter(|it| self.holds_start && it.len() < self.buffer.len())
    }

    /// Whether the input has ended, or failed.
    #[inline(never)]
    pub fn at_end(&mut self) -> bool {
        self.peek().is_none()
    }

    /// Consumes the next byte if it is `wanted`.
    #[inline]
    pub fn next_if(&mut self, wanted: impl FnOnce(u8) -> bool) -> Option<u8> {
        let byte = self.peek().filter(|&byte| wanted(byte))?;
        self.next += 1;
        Some(byte)
    }

    /// Consumes the next byte if it is this one, and tells whether it was.
    #[inline(never)]
    pub fn eat(&mut self, wanted: u8) -> bool {
        self.next_if(|byte| byte == wanted).is_some()
    }

    /// The bytes before the next of `stops` or the end of the line, neither of which is consumed.
    #[inline]
    pub fn until(&mut self, stops: Stops) -> impl Iterator<Item = u8> {
        core::iter::from_fn(move || self.next_if(|byte| !stops.has(byte)))
    }

    /// What has been read and not consumed. It is empty only at the end of the input.
    #[inline]
    fn unread(&mut self) -> &[u8] {
        self.peek();
        self.buffer.get(self.next..self.filled).unwrap_or_default()
    }

    /// Consumes what [`until`](Self::until) would, and passes it to `take` in as few pieces as it
    /// can.
    #[inline]
    pub fn take_until(&mut self, stops: Stops, mut take: impl FnMut(&[u8])) {
        while let unread @ [_, ..] = self.unread() {
            let end = unread.iter().position(|&byte| stops.has(byte));
            let piece = end.and_then(|end| unread.get(..end)).unwrap_or(unread);
            take(piece);
            self.next += piece.len();
            if end.is_some() {
                break;
            }
        }
    }

    /// Collects what [`until`](Self::until) would give. A word too long to keep is cut, and so
    /// matches no name.
    #[inline(never)]
    pub fn word(&mut self, stops: Stops) -> Word {
        let mut word = Word::new();
        self.take_until(stops, |piece| piece.iter().for_each(|&byte| _ = word.try_push(byte)));
        word
    }

    /// Whether the comma-separated list before the next of `stops` has `name` as a whole item.
    pub fn list_has(&mut self, name: &str, stops: Stops) -> bool {
        let mut found = false;
        loop {
            let mut unmatched = Some(name.as_bytes());
            self.take_until(stops, |piece| {
                unmatched = unmatched.and_then(|it| it.strip_prefix(piece))
            });
            found |= unmatched.is_some_and(<[u8]>::is_empty);
            if !self.eat(b',') {
                return found;
            }
        }
    }

    /// A decimal number. One that is too large becomes `u64::MAX`, which is no limit anywhere.
    #[inline(never)]
    pub fn number(&mut self) -> Option<u64> {
        self.peek().filter(u8::is_ascii_digit)?;
        let mut number = 0u64;
        while let unread @ [_, ..] = self.unread() {
            let mut rest = unread;
            while let [digit @ b'0'..=b'9', after @ ..] = rest {
                number = number.saturating_mul(10).saturating_add((digit - b'0').into());
                rest = after;
            }
            let left = rest.len();
            self.next = self.filled - left;
            if left > 0 {
                break;
            }
        }
        Some(number)
    }

    /// Consumes spaces, tabs and carriage returns.
    #[inline(never)]
    pub fn skip_blanks(&mut self) {
        while self.next_if(|byte| matches!(byte, b' ' | b'\t' | b'\r')).is_some() {}
    }

    /// Fails unless only blanks are left on the line.
    #[inline(never)]
    pub fn expect_line_end(&mut self) -> Result<()> {
        self.skip_blanks();
        if matches!(self.peek(), None | Some(b'\n')) { Ok(()) } else { Err(Error::Garbled) }
    }

    /// Consumes everything up to and including the next `stop` on this line, if there is one.
    #[inline(never)]
    pub fn skip_past(&mut self, stop: u8) -> bool {
        while let unread @ [_, ..] = self.unread() {
            match position_on_line(unread, stop) {
                Some(distance) => {
                    self.next += distance;
                    return self.eat(stop);
                }
                None => self.next = self.filled,
            }
        }
        false
    }

    /// Moves to the start of the next line.
    pub fn skip_line(&mut self) {
        self.skip_past(b'\n');
    }

    /// Calls `parser` at the start of each line, until it finds something.
    #[inline]
    pub fn find_line<T>(&mut self, mut parser: impl FnMut(&mut Self) -> Option<T>) -> Option<T> {
        while !self.at_end() {
            if let Some(found) = parser(self) {
                return Some(found);
            }
            self.skip_line();
        }
        None
    }
}

/// Where the first `stop` or line end is. Most of a file is skipped, so this takes 8 bytes a step.
#[inline]
fn position_on_line(bytes: &[u8], stop: u8) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    // Of the bytes that get their top bit set, the lowest is the first that equals `byte`.
    let matches = |word: u64, byte: u8| {
        let zeros = word ^ (ONES * u64::from(byte));
        zeros.wrapping_sub(ONES) & !zeros & ONES << 7
    };
    let mut rest = bytes;
    while let Some((word, after)) = rest.split_first_chunk() {
        let word = u64::from_le_bytes(*word);
        if let found @ 1.. = matches(word, stop) | matches(word, b'\n') {
            return Some(bytes.len() - rest.len() + found.trailing_zeros() as usize / 8);
        }
        rest = after;
    }
    let in_rest = rest.iter().position(|&byte| byte == stop || byte == b'\n')?;
    Some(bytes.len() - rest.len() + in_rest)
}
