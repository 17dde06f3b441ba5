//! The releases of OpenJDK that can be planned, and which flags each one has.

use crate::settings::hotspot::Word;

/// A release of OpenJDK, ordered by age. Those up to 25 are as of their updates of January 2026.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Jdk {
    /// OpenJDK 8.
    V8 = 8,
    /// OpenJDK 11.
    V11 = 11,
    /// OpenJDK 17.
    V17 = 17,
    /// OpenJDK 21.
    V21 = 21,
    /// OpenJDK 25.
    #[default]
    V25 = 25,
    /// OpenJDK 26.
    V26 = 26,
    /// OpenJDK 27.
    V27 = 27,
}

use Jdk::*;

/// The flags about sizing that not every release has, with the first and the last that do.
const LIFETIMES: [(&str, Jdk, Jdk); 13] = [
    ("MinHeapSize", V17, V27),
    ("MaxRAMFraction", V8, V21),
    ("DefaultMaxRAMFraction", V8, V21),
    ("MinRAMFraction", V8, V21),
    ("InitialRAMFraction", V8, V21),
    ("UseCGroupMemoryLimitForHeap", V8, V8),
    ("UseParNewGC", V8, V8),
    ("UseConcMarkSweepGC", V8, V11),
    ("UseParallelOldGC", V8, V11),
    ("UseEpsilonGC", V11, V27),
    ("UseZGC", V11, V27),
    ("UseShenandoahGC", V17, V27),
    ("ZGenerational", V21, V25),
];

/// JDK 27 accepts these flags, and they do nothing.
const OBSOLETE_IN_27: &str =
    "MaxRAM AlwaysActAsServerClassMachine NeverActAsServerClassMachine AggressiveHeap";

impl Jdk {
    /// All of them, oldest first.
    pub const ALL: &[Self] = &[V8, V11, V17, V21, V25, V26, V27];

    /// The release with this number, such as 17.
    pub fn from_number(number: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|jdk| jdk.number() == number)
    }

    /// Its number, such as 17.
    pub fn number(self) -> u32 {
        self as u32
    }

    /// Whether the flag belongs to other releases only.
    pub(super) fn lacks(self, flag: &[u8]) -> bool {
        let lifetime = LIFETIMES.iter().find(|(name, ..)| name.as_bytes() == flag);
        lifetime.is_some_and(|&(_, first, last)| !(first..=last).contains(&self))
    }

    pub(super) fn ignores(self, word: &Word) -> bool {
        self >= V27 && word.is_any_flag(OBSOLETE_IN_27)
    }

    pub(super) fn no_such_flag(self) -> &'static str {
        match self {
            V8 => "JDK 8 has no such flag",
            V11 => "JDK 11 has no such flag",
            V17 => "JDK 17 has no such flag",
            V21 => "JDK 21 has no such flag",
            V25 => "JDK 25 has no such flag",
            V26 => "JDK 26 has no such flag",
            V27 => "JDK 27 has no such flag",
        }
    }
}
