//! What a guard needs from its VM, and what it answers.

use core::fmt;

/// What a guard asks of its VM.
pub trait Vm {
    /// The bytes that the heap holds now, uncollected garbage included. Only cap mode asks.
    /// After `None` the guard asks again at each charge, and refuses once those alone exceed the cap.
    fn live_heap(&mut self) -> Option<u64>;

    /// Collects garbage and, in container mode, returns freed memory to the kernel.
    fn collect(&mut self);

    /// Whether to call [`collect`](Self::collect). If not, cap mode measures only once the
    /// charges have passed the cap.
    fn can_collect(&self) -> bool {
        true
    }

    /// Whether the VM answers a refusal by collecting and asking once more, as Lua does.
    /// Only the second refusal in a row is then final.
    fn retries(&self) -> bool {
        false
    }
}

/// An allocation does not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refused {
    /// False for the first refusal of a VM that [retries](Vm::retries).
    pub is_final: bool,
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("not enough memory")
    }
}

impl core::error::Error for Refused {}
