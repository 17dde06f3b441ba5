//! A plan, and what it was made from.

use super::bounds::Bound;
use super::version::Version;
use oslimits::ergonomics::{Machine, Options, Plan};
use oslimits::internal::text::Size;

pub struct Planned {
    pub plan: Plan,
    pub options: Options,
    /// As the VM sees it.
    pub machine: Machine,
    /// The memory that the VM has, whether it sees the limit or not.
    pub real_memory: u64,
    /// What leaves it less than that.
    pub bounds: Vec<Bound>,
    /// Whether it has no visible memory limit, and may have a hidden one.
    pub may_have_hidden_limit: bool,
    /// Whether an option hides a limit from it.
    pub ignores_limits: bool,
    /// Why it misses a limit all the same.
    pub blindness: Option<String>,
    /// That of a running JVM.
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
