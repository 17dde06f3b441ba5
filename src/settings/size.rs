//! Sizes as operators type them.

use crate::base::text::is_word;
use core::fmt;

/// Why a size was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SizeError {
    /// It is not a number with an optional unit.
    Malformed,
    /// It is 0, or less than one byte.
    Zero,
    /// It does not fit 64 bits.
    TooLarge,
}

impl fmt::Display for SizeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Malformed => "expected a size such as 536870912, 512m, 512MiB or 1.5g",
            Self::Zero => "the size must be above 0",
            Self::TooLarge => "the size must be below 16 EiB",
        })
    }
}

impl core::error::Error for SizeError {}

/// Parses a size in bytes, such as `536870912`, `512m`, `512MB`, `512Mi`, `512 MiB` or `1.5g`.
/// Every unit is a power of 1024, in either case. White space around it is ignored.
///
/// ```
/// assert_eq!(oslimits::parse_size("1.5g\n"), Ok(1536 << 20));
/// ```
///
/// # Errors
///
/// If it is anything else, 0 or too large.
pub fn parse_size(text: impl AsRef<[u8]>) -> Result<u64, SizeError> {
    parse(text.as_ref().trim_ascii())
}

fn parse(text: &[u8]) -> Result<u64, SizeError> {
    let (whole, rest) = split_digits(text);
    let (fraction, unit) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
    let shift = unit_shift(unit.trim_ascii_start()).ok_or(SizeError::Malformed)?;
    // A fraction of a byte is more likely a forgotten unit, or a thousands separator.
    if whole.len() + fraction.len() == 0 || shift == 0 && rest.starts_with(b".") {
        return Err(SizeError::Malformed);
    }
    let value = |digit: &u8| u64::from(digit - b'0');
    let part = fraction.iter().rfold(0, |part, digit| (part + (value(digit) << shift)) / 10);
    let whole = whole
        .iter()
        .try_fold(0u64, |whole, digit| whole.checked_mul(10)?.checked_add(value(digit)));
    match whole.and_then(|whole| whole.checked_mul(1 << shift)?.checked_add(part)) {
        None => Err(SizeError::TooLarge),
        Some(0) => Err(SizeError::Zero),
        Some(bytes) => Ok(bytes),
    }
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    text.split_at_checked(digits).unwrap_or_default()
}

fn unit_shift(unit: &[u8]) -> Option<usize> {
    let (prefix, ending) = match unit {
        [] | [b'b' | b'B'] => return Some(0),
        [prefix, ending @ ..] => (prefix, ending),
    };
    let power = 1 + b"kmgtp".iter().position(|known| known.eq_ignore_ascii_case(prefix))?;
    ["", "b", "i", "ib"].iter().any(|known| is_word(ending, known)).then_some(10 * power)
}
