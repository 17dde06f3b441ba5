//! A figure that may be missing.

use crate::cgroup::{Level, Name};
use crate::limits::memory::ANY_HOST;
use crate::procfs::values;

/// A figure from the kernel. They are ordered from tightest to unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// A number, in the unit that the figure's documentation gives.
    Known(u64),
    /// There could be a limit, and there is none.
    Unlimited,
    /// This kernel or cgroup has no such figure, or it could not be read.
    #[default]
    Unsupported,
}

/// What a [`Value`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// Bytes.
    Bytes,
    /// Microseconds.
    Micros,
    /// Events or things.
    Count,
}

impl Value {
    /// The number, if there is one.
    pub fn known(self) -> Option<u64> {
        if let Self::Known(number) = self { Some(number) } else { None }
    }

    /// A file that holds a number, `max` or `-1`.
    #[inline(never)]
    pub(super) fn read(level: &Level, file: Name) -> Self {
        level
            .read(file, values::limit)
            .map_or(Self::Unsupported, |limit| limit.map_or(Self::Unlimited, Self::Known))
    }

    /// For memory limits, which v1 gives as a huge number when there is none.
    pub(super) fn unless_huge(self, host_memory: u64) -> Self {
        match self {
            Self::Known(bytes) if bytes >= ANY_HOST.max(host_memory) => Self::Unlimited,
            other => other,
        }
    }
}

impl From<Option<u64>> for Value {
    fn from(number: Option<u64>) -> Self {
        number.map_or(Self::Unsupported, Self::Known)
    }
}
