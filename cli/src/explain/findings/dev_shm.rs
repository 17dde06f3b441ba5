//! `/dev/shm`, which has a size of its own.

use super::{Facts, Finding, found, nine_tenths};
use crate::explain::levels;
use oslimits::internal::text::Size;

pub fn full(facts: &Facts) -> Option<Finding> {
    let size = facts.survey.dev_shm_size?;
    let own = levels::own(&facts.memory);
    // If its use cannot be measured, take the cgroup's shared memory, unless that exceeds its size.
    let shared = own.map(|level| level.memory.contents.shared).filter(|&bytes| bytes <= size);
    let used = facts.survey.dev_shm_used.or(shared).filter(|&used| used >= nine_tenths(size))?;
    let (left, headroom) = (size.saturating_sub(used), facts.snapshot().memory_headroom);
    (left < headroom).then_some(())?;
    let (used, size) = (Size(used), Size(size));
    let evidence = match facts.survey.dev_shm_used {
        Some(_) if left == 0 => format!("/dev/shm is full at its size of {size}"),
        Some(_) => format!("/dev/shm is nearly full, with {used} of its {size} in use"),
        None => format!(
            "/dev/shm is most likely full, as `df /dev/shm` would show: the cgroup holds {used} of shared memory, and its size is {size}"
        ),
    };
    found(
        "dev_shm_full",
        None,
        format!(
            "{evidence}. Past that, a write to it fails with ENOSPC, or through a mapping kills the process with SIGBUS, though there is memory for {}.",
            Size(headroom)
        ),
        "Make it larger (Docker's --shm-size, an emptyDir in memory mounted there), or delete files from it.",
    )
}
