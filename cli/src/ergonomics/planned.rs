//! A plan, and what it was made from.

use super::bounds::Bound;
use super::version::Version;
use oslimits::ergonomics::{Machine, Options, Plan};
use oslimits::internal::text::Size;

pub struct Planned {
    pub plan: Plan,
    pub options: Options,
    /// The machine as the VM sees it.
    pub machine: Machine,
    /// The memory that the VM has, whether it sees the limit or not.
    pub real_memory: u64,
    /// The limits that leave it less than `real_memory`.
    pub bounds: Vec<Bound>,
    /// Whether it has no visible memory limit, and may have a hidden one.
    pub may_have_hidden_limit: bool,
    /// Whether there is a limit, and `-XX:-UseContainerSupport` hides it.
    pub ignores_limits: bool,
    /// Why it misses a limit even without that option.
    pub blindness: Option<String>,
    /// The version of the running JVM, with `--pid`.
    pub version: Option<Version>,
    pub guesses_jdk: bool,
}

impl Planned {
    /// The largest heap that fits in the real memory and under every bound.
    pub fn advised_max_heap(&self) -> Option<u64> {
        let sizes = self.bounds.iter().map(|bound| bound.usable);
        self.plan.advised_max_heap(sizes.fold(self.real_memory, u64::min))
    }

    /// In whole MiB, as it is only an estimate.
    pub fn outside_heap(&self) -> Size {
        Size(self.plan.outside_heap >> 20 << 20)
    }
}
