//! Limits under which allocations fail although there is memory.

use super::{Facts, Finding, found};
use crate::target::Ceiling;
use oslimits::internal::text::Size;

/// A finding for a limit that leaves less than the headroom. It is a warning if it leaves less than
/// half, and otherwise a note.
fn about(
    facts: &Facts,
    name: &'static str,
    ceiling: Option<Ceiling>,
    what: &str,
    advice: &str,
) -> Option<Finding> {
    let (ceiling, headroom) = (ceiling?, facts.snapshot().memory_headroom);
    (ceiling.left() < headroom).then_some(())?;
    let problem = format!(
        "{what} to {}. Allocations fail after another {}, though there is memory for {}.",
        Size(ceiling.limit),
        Size(ceiling.left()),
        Size(headroom)
    );
    found(name, None, problem, advice).map(|it| it.note_if(ceiling.left() >= headroom / 2))
}

pub fn address_space_limit(facts: &Facts) -> Option<Finding> {
    about(
        facts,
        "address_space_limit",
        facts.ceilings.address_space,
        "RLIMIT_AS limits all of the process's mappings",
        "It counts address space that is only reserved. Lift it (`ulimit -v`, systemd's LimitAS=), and limit memory with a cgroup.",
    )
}

pub fn data_limit(facts: &Facts) -> Option<Finding> {
    about(
        facts,
        "data_limit",
        facts.ceilings.data,
        "RLIMIT_DATA limits the process's heaps and thread stacks",
        "It counts pages that are never touched. Lift it (`ulimit -d`, systemd's LimitDATA=), and limit memory with a cgroup.",
    )
}

pub fn strict_overcommit(facts: &Facts) -> Option<Finding> {
    about(
        facts,
        "strict_overcommit",
        facts.ceilings.commit,
        "strict overcommit (vm.overcommit_memory=2) limits what all of the host's programs commit",
        "It counts pages that are never touched. Raise vm.overcommit_ratio, add swap, or set vm.overcommit_memory to 0.",
    )
}
