//! Showing bytes and sizes to people.

use arrayvec::ArrayString;
use core::fmt::{self, Display, Write};

/// Shows any bytes as text that cannot steer a terminal or start a new line in a log.
///
/// Control characters, invisible formatting and invalid UTF-8 become `\xNN`.
///
/// ```
/// assert_eq!(oslimits::internal::text::Escaped(b"caf\xc3\xa9\n\xff").to_string(), r"café\x0a\xff");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Escaped<'a>(pub &'a [u8]);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            write_valid(f, chunk.valid())?;
            write_hex(f, chunk.invalid())?;
        }
        Ok(())
    }
}

// These two are out of line, as they are at the bottom of a query's deepest stack.
#[inline(never)]
fn write_valid(f: &mut fmt::Formatter, text: &str) -> fmt::Result {
    let steers = |it: char| {
        it.is_control() || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    for character in text.chars() {
        let mut bytes = [0; 4];
        let encoded = character.encode_utf8(&mut bytes);
        if steers(character) { write_hex(f, encoded.as_bytes()) } else { f.write_str(encoded) }?;
    }
    Ok(())
}

#[inline(never)]
fn write_hex(f: &mut fmt::Formatter, bytes: &[u8]) -> fmt::Result {
    let digit = |value: u8| if value < 10 { b'0' + value } else { b'a' + value - 10 };
    for byte in bytes {
        let escape = [b'\\', b'x', digit(byte >> 4), digit(byte & 15)];
        f.write_str(str::from_utf8(&escape).unwrap_or_default())?;
    }
    Ok(())
}

/// Shows a number of bytes in binary units, with one decimal where it is needed.
///
/// ```
/// use oslimits::internal::text::Size;
/// assert_eq!(Size(536870912).to_string(), "512 MiB");
/// assert_eq!(Size(1610612736).to_string(), "1.5 GiB");
/// assert_eq!(Size((1 << 30) - 1).to_string(), "1 GiB");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Size(pub u64);

impl Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = ArrayString::<16>::new();
        for (unit, power) in ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"].into_iter().zip(0..) {
            let tenths = ((u128::from(self.0) * 20) >> (10 * power)).div_ceil(2) as u64;
            match (self.0 >> (10 * power) < 1024 && tenths < 10240, tenths / 10, tenths % 10) {
                (false, ..) => continue,
                (true, whole, 0) => write!(text, "{whole} {unit}")?,
                (true, whole, tenth) => write!(text, "{whole}.{tenth} {unit}")?,
            }
            break;
        }
        f.pad(&text)
    }
}

/// Decides how much of a text goes into a buffer. It keeps only whole characters, and nothing more
/// once a piece has been cut.
#[doc(hidden)]
#[derive(Debug)]
pub struct Truncation {
    capacity: usize,
    /// The bytes that have gone into the buffer.
    pub kept: usize,
    /// The bytes of the whole text.
    pub offered: usize,
}

impl Truncation {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, kept: 0, offered: 0 }
    }

    /// Returns the offset in the buffer for the next piece, and the part of the piece that fits
    /// there.
    pub fn fit<'a>(&mut self, piece: &'a [u8]) -> (usize, &'a [u8]) {
        let (start, free) = (self.kept, if self.has_cut() { 0 } else { self.capacity - self.kept });
        let splits_character = |&end: &usize| matches!(piece.get(end), Some(0x80..0xc0));
        let count = (0..=free.min(piece.len())).rfind(|end| !splits_character(end)).unwrap_or(0);
        self.kept += count;
        self.offered += piece.len();
        (start, piece.get(..count).unwrap_or_default())
    }

    pub fn has_cut(&self) -> bool {
        self.kept < self.offered
    }
}

/// Whether `text` is `word` in any case. Not inlined, as `core`'s comparison is large.
#[inline(never)]
pub(crate) fn is_word(text: &[u8], word: &str) -> bool {
    text.eq_ignore_ascii_case(word.as_bytes())
}
