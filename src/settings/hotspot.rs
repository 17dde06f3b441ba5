//! HotSpot's syntax for options.

use crate::base::text::{Escaped, is_word};
use crate::log::Level;
use arrayvec::ArrayVec;
use core::fmt;

/// How much of a word is kept. None of the options that we take needs more.
const MAX_WORD: usize = 256;

/// The launcher's options whose value is the next word.
const TAKE_A_VALUE: &str = "-cp -classpath --class-path -p --module-path --upgrade-module-path \
    --add-modules --limit-modules --add-exports --add-opens --add-reads --patch-module \
    --enable-native-access --describe-module -d --source";

/// An option that HotSpot would refuse. Its message names the option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OptionError<'a> {
    option: &'a [u8],
    problem: Problem,
}

impl<'a> OptionError<'a> {
    /// How much of the option its message shows.
    pub(crate) const SHOWN: usize = 80;

    pub(crate) fn new(option: &'a [u8], problem: Problem) -> Self {
        Self { option, problem }
    }

    pub(crate) fn problem(&self) -> Problem {
        self.problem
    }

    /// The option as it was written.
    pub fn option(&self) -> &'a [u8] {
        self.option
    }
}

impl fmt::Display for OptionError<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // An open quote takes in the rest of the command line, which may hold a password.
        let ends = |byte: &u8| self.problem == OPEN_QUOTE && matches!(byte, b'=' | b'"' | b'\'');
        let shown = self.option.split_inclusive(ends).next().unwrap_or_default();
        let shown = shown.get(..Self::SHOWN).unwrap_or(shown);
        let cut = if shown.len() < self.option.len() { "..." } else { "" };
        write!(f, "bad option '{}{cut}': {}", Escaped(shown), self.problem)
    }
}

impl core::error::Error for OptionError<'_> {}

/// What is wrong with an option, as the end of a sentence.
pub type Problem = &'static str;

/// A flag's name is right but for its case, so HotSpot does not recognize it.
pub const WRONG_CASE: Problem = "check its capital letters";

const OPEN_QUOTE: Problem = "a quote is not closed";

/// One option.
pub struct Word<'a> {
    written: &'a [u8],
    /// Without quotes, and cut at [`MAX_WORD`].
    text: ArrayVec<u8, MAX_WORD>,
}

/// `-XX:[+-]name[=value]`
struct Flag<'a> {
    sign: Option<u8>,
    name: &'a [u8],
    value: Option<&'a [u8]>,
}

pub type Words<'a, 'b> = &'b mut dyn Iterator<Item = Result<Word<'a>, OptionError<'a>>>;
pub type Take<'a> = &'a mut dyn FnMut(&Word) -> Result<(), Problem>;

/// Stops at the program's name, or at the first word that is refused. Neither generic nor inlined,
/// to keep the library small.
#[inline(never)]
pub fn take_each<'a>(
    words: Words<'a, '_>,
    mut launcher: Launcher,
    take: Take,
) -> Result<(), OptionError<'a>> {
    for word in words {
        let word = word?;
        if launcher.ends_options(&word) {
            break;
        }
        take(&word).map_err(|problem| OptionError { option: word.written, problem })?;
    }
    Ok(())
}

/// Finds the program's name, after which the arguments are the program's. `-jar` only says that the
/// name will be a file's: options may stand between the two.
pub struct Launcher {
    /// Whether a word without a dash is the program's name. If not, it may be `argv[0]`, or the
    /// value of another VM's option.
    expects_program: bool,
    expects_value: bool,
}

impl Launcher {
    /// `is_java` if the words are those after `java`, so that a main class ends the options too.
    pub fn new(is_java: bool) -> Self {
        Self { expects_program: is_java, expects_value: false }
    }

    pub fn ends_options(&mut self, word: &Word) -> bool {
        if core::mem::take(&mut self.expects_value) {
            return false;
        }
        self.expects_program |= word.is("-jar");
        let mut with_values = TAKE_A_VALUE.as_bytes().split(|&byte| byte == b' ');
        self.expects_value = with_values.any(|option| *word.text == *option);
        let is_bare = !matches!(word.text.first(), Some(b'-' | b'@'));
        self.expects_program && (is_bare || word.text.starts_with(b"--module="))
    }
}

/// Splits at white space. Quotes group and are removed, also inside a word.
pub fn split(mut rest: &[u8]) -> impl Iterator<Item = Result<Word<'_>, OptionError<'_>>> {
    let is_space = |byte: &u8| matches!(byte, b' ' | b'\t'..=b'\r');
    core::iter::from_fn(move || {
        rest = rest.get(rest.iter().position(|byte| !is_space(byte))?..)?;
        let (mut text, mut quote) = (ArrayVec::new(), None);
        let end = rest.iter().position(|byte| {
            let is_end = quote.is_none() && is_space(byte);
            if !is_end && !opens_or_closes(&mut quote, *byte) {
                _ = text.try_push(*byte);
            }
            is_end
        });
        let written;
        (written, rest) = rest.split_at_checked(end.unwrap_or(rest.len()))?;
        Some(match quote {
            None => Ok(Word { written, text }),
            Some(_) => Err(OptionError { option: written, problem: OPEN_QUOTE }),
        })
    })
}

/// Whether the byte is a quote that groups. It updates which quote is open.
fn opens_or_closes(open: &mut Option<u8>, byte: u8) -> bool {
    match (*open, byte) {
        (None, b'"' | b'\'') => *open = Some(byte),
        (Some(quote), _) if quote == byte => *open = None,
        _ => return false,
    }
    true
}

impl<'a> Word<'a> {
    #[inline(never)]
    pub fn argument(written: &'a [u8]) -> Self {
        Self { written, text: written.iter().copied().take(MAX_WORD).collect() }
    }

    pub fn written(&self) -> &'a [u8] {
        self.written
    }

    /// The whole text of a word that [`split`] gave, however long it is.
    pub fn unquoted(&self) -> impl Iterator<Item = u8> + use<'a> {
        let mut quote = None;
        self.written.iter().copied().filter(move |&byte| !opens_or_closes(&mut quote, byte))
    }

    pub fn is(&self, option: &str) -> bool {
        *self.text == *option.as_bytes()
    }

    /// What follows `prefix`, if the word starts with it.
    #[inline(never)]
    pub fn after(&self, prefix: &str) -> Option<Result<&[u8], Problem>> {
        let rest = self.text.strip_prefix(prefix.as_bytes())?;
        Some(if self.text.is_full() { Err("it is longer than 255 bytes") } else { Ok(rest) })
    }

    #[inline(never)]
    fn as_flag(&self) -> Option<Flag<'_>> {
        let (sign, rest) = match self.text.strip_prefix(b"-XX:")? {
            [sign @ (b'+' | b'-'), rest @ ..] => (Some(*sign), rest),
            rest => (None, rest),
        };
        let mut parts = rest.splitn(2, |&byte| byte == b'=');
        Some(Flag { sign, name: parts.next()?, value: parts.next() })
    }

    /// The name, if this is a `-XX:` flag.
    pub fn flag_name(&self) -> Option<&[u8]> {
        Some(self.as_flag()?.name)
    }

    /// The parts, if this is the flag `name` in any case.
    fn flag(&self, name: &str) -> Option<Result<Flag<'_>, Problem>> {
        let flag = self.as_flag().filter(|flag| is_word(flag.name, name))?;
        Some(if flag.name == name.as_bytes() { Ok(flag) } else { Err(WRONG_CASE) })
    }

    /// Whether this is one of the flags in `names`, which spaces separate.
    pub fn is_any_flag(&self, names: &str) -> bool {
        let mut names = names.as_bytes().split(|&byte| byte == b' ');
        self.flag_name().is_some_and(|ours| names.any(|name| name == ours))
    }

    /// The value, if this is the flag `-XX:name=value`.
    #[inline(never)]
    pub fn value_of(&self, name: &str) -> Option<Result<&[u8], Problem>> {
        Some(match self.flag(name)? {
            Ok(Flag { sign: None, value: Some(value), .. }) => self.after("")?.map(|_| value),
            other => other.and(Err("write it as -XX:Name=VALUE")),
        })
    }

    /// Whether it is on, if this is the flag `-XX:+name` or `-XX:-name`.
    #[inline(never)]
    pub fn switch(&self, name: &str) -> Option<Result<bool, Problem>> {
        Some(match self.flag(name)? {
            Ok(Flag { sign: Some(sign), value: None, .. }) => Ok(sign == b'+'),
            other => other.and(Err("write it as -XX:+Name or -XX:-Name")),
        })
    }

    /// The level, if this is an `-Xlog` option that selects `os+container`. The VM's own
    /// selections, outputs and decorators are not ours to judge.
    pub fn container_log_level(&self) -> Option<Result<Level, Problem>> {
        const OURS: [&str; 5] =
            ["os+container", "container+os", "os+container*", "container+os*", "container*"];
        /// These take in the VM's own tags too. An empty selection means `all`.
        const WIDER: [&str; 3] = ["os*", "all", ""];

        let rest = if self.is("-Xlog") { &[] } else { self.text.strip_prefix(b"-Xlog:")? };
        let selections = rest.split(|&byte| byte == b':').next()?;
        if selections == b"disable" {
            return Some(Ok(Level::Off));
        }
        selections.rsplit(|&byte| byte == b',').find_map(|selection| {
            let mut parts = selection.splitn(2, |&byte| byte == b'=');
            let (selected, wanted) = (parts.next()?, parts.next().unwrap_or(b"info"));
            let selects = |tags: &[&str]| tags.iter().any(|tags| is_word(selected, tags));
            let is = |name: &str| is_word(wanted, name);
            let level = Level::ALL.iter().copied().find(|level| is(level.name()));
            let level = level.or((is("warning") || is("error")).then_some(Level::Off));
            if selects(&OURS) {
                return Some(
                    level.ok_or("the level must be off, error, warning, info, debug or trace"),
                );
            }
            level
                .filter(|_| selects(&WIDER) && selected.is_empty() == selections.is_empty())
                .map(Ok)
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
    let number =
        unsigned(magnitude).and_then(|number| (i64::try_from(number).ok()? * sign).try_into().ok());
    number.ok_or("the value must be a whole number of 32 bits, such as 4")
}

/// An [`unsigned`] number of bytes.
pub fn size(text: &[u8]) -> Result<u64, Problem> {
    unsigned(text)
        .ok_or("the size must be a whole number with at most one of k, m, g and t after it")
}

/// An [`unsigned`] that is at most `most`.
pub fn count(text: &[u8], most: u32) -> Result<u32, Problem> {
    let number = unsigned(text).ok_or("the value must be a whole number without a sign")?;
    u32::try_from(number).ok().filter(|&number| number <= most).ok_or("the value is too large")
}

/// A number from 0 to 100, in any form that C's `strtod` takes.
pub fn percentage(text: &[u8]) -> Result<f64, Problem> {
    let number = str::from_utf8(text).ok().and_then(|text| text.parse().ok().or_else(|| hex(text)));
    // `strtod` reports an error for a number too small for a double, while Rust rounds it to 0.
    let mut digits = text.iter().take_while(|byte| !b"eEpP".contains(byte));
    let is_zero = !digits.any(|byte| (b'1'..=b'9').contains(byte));
    number
        .filter(|&number| (0.0..=100.0).contains(&number) && (number.is_normal() || is_zero))
        .ok_or("the value must be a number from 0 to 100, such as 75 or 33.3")
}

/// C's hexadecimal form, such as `0x1.8p4`, which Rust's parser does not take.
fn hex(text: &str) -> Option<f64> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let text = text.strip_prefix("0x").or(text.strip_prefix("0X"))?;
    let (digits, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut digits = whole.chars().chain(fraction.chars()).map(|digit| digit.to_digit(16));
    let first = f64::from(digits.next()??);
    let mantissa = digits.try_fold(first, |sum, digit| Some(sum * 16.0 + f64::from(digit?)))?;
    let exponent = i64::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i64;
    // A double with only its exponent set is a power of two.
    let biased = u64::try_from(exponent + 1023).ok().filter(|biased| (1..2047).contains(biased))?;
    Some(mantissa * f64::from_bits(biased << 52))
}
