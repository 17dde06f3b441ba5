//! Options that cannot be planned.

use crate::settings::OptionError;
use crate::settings::hotspot::{Problem, Word};
use arrayvec::{ArrayString, ArrayVec};
use core::fmt::{self, Write};

/// One byte more than a message shows, so that it can tell when there was more.
const KEPT: usize = OptionError::SHOWN + 1;

/// An option that HotSpot would refuse, or that cannot be planned. Its message names the option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// A copy, as the environment's text cannot be borrowed.
    option: ArrayVec<u8, KEPT>,
    problem: Problem,
    variable: Option<&'static str>,
}

impl Error {
    pub(super) fn new(option: impl AsRef<[u8]>, problem: Problem) -> Self {
        Self::copy(option.as_ref(), problem)
    }

    #[inline(never)]
    fn copy(option: &[u8], problem: Problem) -> Self {
        Self { option: option.iter().copied().take(KEPT).collect(), problem, variable: None }
    }

    /// Names the option that is `prefix` and `value`, in the largest unit that shows it exactly.
    pub(super) fn with_value(prefix: &str, value: u64, problem: Problem) -> Self {
        let power = if value == 0 { 0 } else { (value.trailing_zeros() / 10).min(4) };
        let unit = ["", "k", "m", "g", "t"].get(power as usize).unwrap_or(&"");
        let mut option = ArrayString::<KEPT>::new();
        // The buffer holds any of our prefixes and any number.
        let _ = write!(option, "{prefix}{}{unit}", value >> (10 * power));
        Self::new(option.as_str(), problem)
    }

    pub(super) fn in_word(word: &Word, problem: Problem) -> Self {
        Self::copy(word.written(), problem)
    }

    pub(super) fn in_variable(self, variable: Option<&'static str>) -> Self {
        Self { variable, ..self }
    }
}

impl From<OptionError<'_>> for Error {
    fn from(error: OptionError) -> Self {
        Self::new(error.option(), error.problem())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(name) = self.variable {
            write!(f, "{name}: ")?;
        }
        OptionError::new(&self.option, self.problem).fmt(f)
    }
}

impl core::error::Error for Error {}
