//! HotSpot's syntax for options.

use crate::log::Level;
use crate::text::Escaped;
use arrayvec::ArrayVec;
use core::fmt;

/// How much of a word is kept. Only other programs' options have reason to be longer.
const MAX_WORD: usize = 256;

/// An option that HotSpot would refuse. Its message names the option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OptionError<'a> {
    option: &'a [u8],
    problem: Problem,
}

impl<'a> OptionError<'a> {
    /// The option as it was written.
    pub fn option(&self) -> &'a [u8] {
        self.option
    }
}

impl fmt::Display for OptionError<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shown = self.option.get(..80).unwrap_or(self.option);
        let cut = if shown.len() < self.option.len() { "..." } else { "" };
        write!(f, "bad option '{}{cut}': {}", Escaped(shown), self.problem)
    }
}

impl core::error::Error for OptionError<'_> {}

/// What is wrong with an option, as the end of a sentence.
pub type Problem = &'static str;

/// One option.
pub struct Word<'a> {
    written: &'a [u8],
    /// Without quotes, and cut at [`MAX_WORD`].
    text: ArrayVec<u8, MAX_WORD>,
}

/// Has `take` add each word to `options`, which stay as they were if any is refused.
pub fn take_all<'a, T: Copy>(
    options: &mut T,
    words: impl Iterator<Item = Result<Word<'a>, OptionError<'a>>>,
    take: fn(&mut T, &Word) -> Result<(), Problem>,
) -> Result<(), OptionError<'a>> {
    let mut updated = *options;
    for word in words {
        let word = word?;
        take(&mut updated, &word)
            .map_err(|problem| OptionError { option: word.written, problem })?;
    }
    *options = updated;
    Ok(())
}

/// Splits at white space. Quotes group and are removed, also inside a word.
pub fn split(mut rest: &[u8]) -> impl Iterator<Item = Result<Word<'_>, OptionError<'_>>> {
    let is_space = |byte: &u8| matches!(byte, b' ' | b'\t'..=b'\r');
    core::iter::from_fn(move || {
        rest = rest.get(rest.iter().position(|byte| !is_space(byte))?..)?;
        let (mut text, mut quote) = (ArrayVec::new(), None);
        let end = rest.iter().position(|byte| {
            match (quote, byte) {
                (None, _) if is_space(byte) => return true,
                (None, b'"' | b'\'') => quote = Some(*byte),
                (Some(open), _) if open == *byte => quote = None,
                _ => drop(text.try_push(*byte)),
            }
            false
        });
        let written;
        (written, rest) = rest.split_at_checked(end.unwrap_or(rest.len()))?;
        Some(match quote {
            None => Ok(Word { written, text }),
            Some(_) => Err(OptionError { option: written, problem: "a quote is not closed" }),
        })
    })
}

impl<'a> Word<'a> {
    pub fn argument(written: &'a [u8]) -> Self {
        Self { written, text: written.iter().copied().take(MAX_WORD).collect() }
    }

    /// What follows `prefix`, if the word starts with it.
    pub fn after(&self, prefix: &str) -> Option<Result<&[u8], Problem>> {
        let rest = self.text.strip_prefix(prefix.as_bytes())?;
        Some(if self.text.is_full() { Err("it is longer than 255 bytes") } else { Ok(rest) })
    }

    /// The sign and the value, if this is `-XX:[+-]name[=value]`.
    fn flag(&self, name: &str) -> Option<(Option<u8>, Option<&[u8]>)> {
        let (sign, rest) = match self.text.strip_prefix(b"-XX:")? {
            [sign @ (b'+' | b'-'), rest @ ..] => (Some(*sign), rest),
            rest => (None, rest),
        };
        match rest.strip_prefix(name.as_bytes())? {
            [] => Some((sign, None)),
            [b'=', value @ ..] => Some((sign, Some(value))),
            _ => None,
        }
    }

    /// The value, if this is the flag `-XX:name=value`.
    pub fn value_of(&self, name: &str) -> Option<Result<&[u8], Problem>> {
        Some(match self.flag(name)? {
            (None, Some(value)) => self.after("")?.map(|_| value),
            _ => Err("write it as -XX:Name=VALUE"),
        })
    }

    /// Whether it is on, if this is the flag `-XX:+name` or `-XX:-name`.
    pub fn switch(&self, name: &str) -> Option<Result<bool, Problem>> {
        Some(match self.flag(name)? {
            (Some(sign), None) => Ok(sign == b'+'),
            _ => Err("write it as -XX:+Name or -XX:-Name"),
        })
    }

    /// The level, if this is an `-Xlog` option that selects `os+container`. The VM's own
    /// selections, outputs and decorators are not ours to judge.
    pub fn container_log_level(&self) -> Option<Result<Level, Problem>> {
        let selections = self.text.strip_prefix(b"-Xlog:")?.split(|&byte| byte == b':').next()?;
        if selections == b"disable" {
            return Some(Ok(Level::Off));
        }
        selections.rsplit(|&byte| byte == b',').find_map(|selection| {
            let mut parts = selection.splitn(2, |&byte| byte == b'=');
            let tags =
                ["os+container", "container+os", "os+container*", "container+os*", "container*"];
            let selected = parts.next()?;
            tags.iter().find(|tags| tags.as_bytes().eq_ignore_ascii_case(selected))?;
            let wanted = parts.next().unwrap_or(b"info");
            let is = |name: &str| name.as_bytes().eq_ignore_ascii_case(wanted);
            let level = Level::ALL.into_iter().find(|level| is(level.name()));
            let level = level.or((is("warning") || is("error")).then_some(Level::Off));
            Some(level.ok_or("the level must be off, error, warning, info, debug or trace"))
        })
    }
}

/// Decimal or `0x` hex, with one optional `k`, `m`, `g` or `t` in either case.
pub fn unsigned(text: &[u8]) -> Option<u64> {
    let (last, before) = text.split_last()?;
    let unit = b"kmgt".iter().position(|unit| unit.eq_ignore_ascii_case(last));
    let (radix, digits) = match if unit.is_some() { before } else { text } {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        digits => (10, digits),
    };
    digits.first().filter(|first| first.is_ascii_hexdigit())?;
    let number = u64::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()?;
    number.checked_mul(unit.map_or(1, |unit| 1 << (10 * (unit + 1))))
}

/// An [`unsigned`] that may have a minus sign, and must fit a C `int`.
pub fn int(text: &[u8]) -> Result<i32, Problem> {
    let (sign, magnitude) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
    let number = unsigned(magnitude).and_then(|number| (i128::from(number) * sign).try_into().ok());
    number.ok_or("the value must be a whole number of 32 bits, such as 4")
}
