//! Trouble with a cgroup's memory.

use super::{Facts, Finding, LEAST_WAIT_PERCENT, Level, contents, found, nine_tenths};
use oslimits::internal::text::Size;
use oslimits::report::Source;

/// The percentage of the time in which a task waited for memory, if that is much.
fn memory_stall(facts: &Facts) -> Option<u32> {
    Some(facts.waits.memory).filter(|&percent| percent >= LEAST_WAIT_PERCENT)
}

/// Cache that streams through a cgroup runs into `memory.high` too, and is dropped at little cost.
pub fn memory_high(facts: &Facts) -> Option<Finding> {
    let stall = memory_stall(facts);
    let fullness = |level: &Level| {
        let (high, usage) = (level.memory.high?, level.memory.usage?);
        let is_at_it = usage > high || usage >= nine_tenths(high) && level.recent.hits > 0;
        let is_held_back = level.memory.held()? >= nine_tenths(high) || stall.is_some();
        (is_at_it && is_held_back).then(|| usage as f64 / high.max(1) as f64)
    };
    let held_back = facts.memory.iter().filter_map(|level| Some((level, fullness(level)?)));
    let (level, _) = held_back.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let stall = stall.map(|percent| format!(", and stalls for {percent}% of the time"));
    found(
        "memory_high",
        Some(level),
        format!(
            "{} is held back by its memory.high of {}: it uses {}{}.{}",
            level.directory,
            Size(level.memory.high?),
            Size(level.memory.usage?),
            stall.unwrap_or_default(),
            contents::listing(level)
        ),
        format!(
            "Above it the kernel puts tasks to sleep, and never kills. Raise memory.high (systemd's MemoryHigh=), or {}.",
            contents::remedy(level, level.memory.high?)
        ),
    )
}

/// Sharing a limit is no trouble until it is nearly used, or leaves less than the process's own.
pub fn siblings(facts: &Facts) -> Option<Finding> {
    let left =
        |level: &Level| Some(level.memory.limit.known()?.saturating_sub(level.memory.held()?));
    let shared =
        facts.memory.iter().filter(|level| left(level).is_some()).min_by_key(|it| left(it))?;
    let below = facts.memory.get(..shared.index as usize)?;
    let ours = below.iter().find_map(|level| level.memory.held())?;
    let theirs = shared.memory.held()?.saturating_sub(ours);
    let limit = shared.memory.limit.known().filter(|&limit| theirs >= limit / 10)?;
    (left(shared)? < limit / 5 || facts.snapshot().physical_memory < limit).then_some(())?;
    found(
        "sibling",
        Some(shared),
        format!(
            "a sibling is using the headroom: other cgroups hold {} of the {} limit on {}.",
            Size(theirs),
            Size(limit),
            shared.directory
        ),
        "Raise that shared limit, or give each cgroup under it a limit so that they add up.",
    )
}

/// The level that leaves least memory and its limit, if nine tenths of that are in use.
fn full_level(facts: &Facts) -> Option<(&Level, u64)> {
    let snapshot = facts.snapshot();
    let (level, limit) = match snapshot.available_memory_source {
        Source::HiddenAncestor => (facts.memory.last()?, snapshot.physical_memory),
        Source::Cgroup { level, .. } => {
            let level = facts.memory.get(level as usize)?;
            (level, level.memory.limit.known()?)
        }
        Source::Host | Source::Affinity | Source::Override | Source::Job | Source::Nodes | _ => {
            return None;
        }
    };
    (level.memory.usage? >= nine_tenths(limit)).then_some((level, limit))
}

/// The same, if reclaim would free a fifth of the limit or more.
fn level_full_of_cache(facts: &Facts) -> Option<(&Level, u64)> {
    full_level(facts).filter(|(_, limit)| facts.snapshot().memory_headroom > limit / 5)
}

pub fn nearly_full(facts: &Facts) -> Option<Finding> {
    let (level, limit) = full_level(facts).filter(|_| level_full_of_cache(facts).is_none())?;
    found(
        "memory_nearly_full",
        Some(level),
        format!(
            "{} of the {} limit is in use, and with all that can be reclaimed only {} is left.{}",
            Size(level.memory.usage?),
            Size(limit),
            Size(facts.snapshot().memory_headroom),
            contents::listing(level)
        ),
        format!(
            "A kill is near unless there is swap. Raise the memory limit, or {}.",
            contents::remedy(level, limit)
        ),
    )
}

/// For tasks that wait for memory although no visible limit is reached.
const SHORT_ELSEWHERE: &str = "No visible limit is reached, so the host or a hidden ancestor is or was short of memory. Free memory there, or protect this cgroup with memory.low (systemd's MemoryLow=).";

/// Pages that lie in swap cost nothing until tasks wait for them.
pub fn swapping(facts: &Facts) -> Option<Finding> {
    let percent = memory_stall(facts)?;
    let own = facts.memory.iter().find(|level| level.memory.usage.is_some())?;
    let (usage, swap) = (own.memory.usage?, own.memory.swap);
    (swap > usage / 10).then_some(())?;
    let needed = Size(usage.saturating_add(swap));
    found(
        "swapping",
        Some(own),
        format!(
            "{} is slow because it swaps: it has {} in swap, and waits for memory for {percent}% of the time.",
            own.directory,
            Size(swap)
        ),
        match (memory_high(facts), full_level(facts)) {
            (Some(_), _) => format!("Raise memory.high, as it needs up to {needed}, or use less."),
            (None, Some((level, _))) => format!(
                "Raise the memory limit of {}, as it needs up to {needed}, or use less.",
                level.directory
            ),
            (None, None) => SHORT_ELSEWHERE.into(),
        },
    )
}

/// The kernel keeps reclaiming cache that the process then needs again.
pub fn memory_pressure(facts: &Facts) -> Option<Finding> {
    let other_causes = [memory_high, swapping, nearly_full];
    let percent =
        memory_stall(facts).filter(|_| other_causes.iter().all(|it| it(facts).is_none()))?;
    let wait = format!("tasks waited for memory for {percent}% of the time");
    match level_full_of_cache(facts) {
        Some((level, limit)) => found(
            "memory_pressure",
            Some(level),
            format!("{wait}, at the limit of {}.", Size(limit)),
            "The files that they use do not fit beside the rest. Raise the memory limit.",
        ),
        None => found("memory_pressure", facts.memory.first(), wait + ".", SHORT_ELSEWHERE),
    }
}

pub fn cache_fills_limit(facts: &Facts) -> Option<Finding> {
    let (level, limit) = level_full_of_cache(facts)?;
    let (memory, files) = (&level.memory, level.memory.contents.reclaimable_cache);
    // v1 does not say how much of the kernel's memory can be reclaimed, but the headroom has it.
    let by_headroom =
        facts.snapshot().memory_headroom.saturating_sub(limit.saturating_sub(memory.usage?));
    let cache = memory.reclaimable().max(by_headroom);
    let share = if cache >= memory.usage? / 2 {
        "the limit is nearly all cache"
    } else {
        "cache fills the rest of the limit"
    };
    let kind =
        if files < cache / 2 { "mostly slab, such as directory entries" } else { "file cache" };
    found(
        "cache_fills_limit",
        Some(level),
        format!(
            "{share}: {} of {} is {kind}, so available memory looks low.",
            Size(cache),
            Size(limit)
        ),
        "The kernel reclaims that before it kills. The headroom above counts it as free.",
    )
}

pub fn limit_may_be_hidden(facts: &Facts) -> Option<Finding> {
    (facts.hides_ancestors && !facts.snapshot().is_memory_limited()).then_some(())?;
    found(
        "limit_may_be_hidden",
        facts.memory.last(),
        "no memory limit is visible, but a cgroup namespace hides the levels above. One of them may have limits, as an ECS task does.".into(),
        "If so, set OSLIMITS_MEMORY_LIMIT and OSLIMITS_ACTIVE_PROCESSOR_COUNT to them, or limit the container itself. From the host, --pid shows all levels.",
    )
}
