//! Trouble with a cgroup's memory.

use super::{Facts, Finding, LEAST_WAIT_PERCENT, Level, any_warns, contents, found, nine_tenths};
use crate::explain::levels;
use oslimits::internal::text::Size;
use oslimits::report::Source;

/// The percentage of the time in which a task waited for memory, if that is much.
fn memory_stall(facts: &Facts) -> Option<u32> {
    Some(facts.waits.memory).filter(|&percent| percent >= LEAST_WAIT_PERCENT)
}

/// Reading large files also runs into `memory.high`, but their cache is cheap to drop. So this warns
/// only if tasks wait, or if most of the memory cannot be reclaimed.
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
            contents::listing(facts, level)
        ),
        format!(
            "Above it the kernel puts tasks to sleep, and never kills. Raise memory.high (systemd's MemoryHigh=), or {}.",
            contents::remedy(facts, level, level.memory.high?)
        ),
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

/// What reclaim would free in that level. v1 does not say how much kernel memory is reclaimable, so
/// this also goes by the headroom. That includes swap, so it is capped at cache plus kernel memory.
fn cache(facts: &Facts, level: &Level, limit: u64) -> u64 {
    let memory = &level.memory;
    let free = limit.saturating_sub(memory.usage.unwrap_or(0));
    let most = memory.contents.reclaimable_cache.saturating_add(memory.contents.kernel);
    memory.reclaimable().max(facts.snapshot().memory_headroom.saturating_sub(free).min(most))
}

/// The full level, if reclaim would leave a fifth of the limit or more.
fn level_full_of_cache(facts: &Facts) -> Option<(&Level, u64)> {
    full_level(facts).filter(|&(level, limit)| {
        let in_use = level.memory.usage.unwrap_or(0).saturating_sub(cache(facts, level, limit));
        limit.saturating_sub(in_use).min(facts.snapshot().memory_headroom) > limit / 5
    })
}

/// The full level, unless the counters show that no limit has made the kernel reclaim lately.
fn level_that_reclaims(facts: &Facts) -> Option<(&Level, u64)> {
    let reclaims = facts.memory.iter().filter_map(|level| level.recent.reclaims).max();
    full_level(facts).filter(|_| reclaims != Some(0))
}

pub fn nearly_full(facts: &Facts) -> Option<Finding> {
    let (level, limit) = full_level(facts).filter(|_| level_full_of_cache(facts).is_none())?;
    let (headroom, given_back) =
        (facts.snapshot().memory_headroom, level.memory.contents.given_back);
    let in_use = format!("{} of the {} limit is in use", Size(level.memory.usage?), Size(limit));
    let (listing, remedy) =
        (contents::listing(facts, level), contents::remedy(facts, level, limit));
    if headroom > limit / 5 {
        let finding = found(
            "memory_nearly_full",
            Some(level),
            format!("{in_use}, and the headroom above is largely swap.{listing}"),
            format!(
                "If it grows, it will swap. To avoid that, raise the memory limit, or {remedy}."
            ),
        );
        return finding.map(|it| it.note_if(true));
    }
    if headroom.saturating_add(given_back) > limit / 5 {
        let check = match facts.survey.still_given_back {
            Some(_) => "",
            None => {
                " LazyFree in /proc/PID/smaps_rollup shows how much has not been written again."
            }
        };
        let finding = found(
            "lazily_freed",
            Some(level),
            format!("{in_use}, but {} of that was given back with MADV_FREE.", Size(given_back)),
            format!(
                "The kernel drops those pages before it kills, unless they have been written again. The headroom above is cautious, and counts them as used.{check}"
            ),
        );
        return finding.map(|it| it.note_if(true));
    }
    let stuck = match level.memory.left() > Some(limit / 5) {
        true => {
            " Its cache gives little room: memory.min protects it, open files hold it, or memory.high or the host leaves less."
        }
        false => "",
    };
    found(
        "memory_nearly_full",
        Some(level),
        format!(
            "{in_use}, and with all that can be reclaimed only {} is left.{listing}{stuck}",
            Size(headroom.saturating_add(given_back))
        ),
        format!("A kill is near if it grows. Raise the memory limit, or {remedy}."),
    )
}

/// For tasks that wait for memory although no visible limit is reached.
const SHORT_ELSEWHERE: &str = "No visible limit makes it reclaim. So either the host or a hidden ancestor is short of memory: free some there, or protect this cgroup with memory.low (systemd's MemoryLow=). Or, if compact_stall in /proc/vmstat grows, it waits for transparent huge pages.";

/// Pages in swap cost nothing until tasks wait for them. So this needs a wait for memory, and at least
/// as many pages swapped as were read again from files.
pub fn swapping(facts: &Facts) -> Option<Finding> {
    let (percent, own) = (memory_stall(facts)?, levels::own(&facts.memory)?);
    let (usage, swap) = (own.memory.usage?, own.memory.swap);
    (swap > usage / 10 && own.recent.pages_swapped >= own.recent.pages_read_again).then_some(())?;
    let needed = Size(usage.saturating_add(swap));
    found(
        "swapping",
        Some(own),
        format!(
            "{} is slow because it swaps: it has {} in swap, and waits for memory for {percent}% of the time.",
            own.directory,
            Size(swap)
        ),
        match (memory_high(facts), level_that_reclaims(facts)) {
            (Some(_), _) => format!("Raise memory.high, as it needs up to {needed}, or use less."),
            (None, Some((level, _))) => format!(
                "Raise the memory limit of {}, as it needs up to {needed}, or use less.",
                level.directory
            ),
            (None, None) => SHORT_ELSEWHERE.into(),
        },
    )
}

pub fn memory_pressure(facts: &Facts) -> Option<Finding> {
    let percent =
        memory_stall(facts).filter(|_| !any_warns(facts, &[memory_high, swapping, nearly_full]))?;
    let wait = format!("tasks waited for memory for {percent}% of the time");
    let Some((level, limit)) = level_that_reclaims(facts) else {
        return found("memory_pressure", facts.memory.first(), wait + ".", SHORT_ELSEWHERE);
    };
    found(
        "memory_pressure",
        Some(level),
        format!("{wait}, at the limit of {}.", Size(limit)),
        match level.recent.pages_read_again {
            Some(0) => {
                "They read nothing twice, so the time goes into making room for new pages, and a higher limit would only put that off. Keep files that are read or written once out of the cache (O_DIRECT)."
            }
            _ => "The files that they use do not fit beside the rest. Raise the memory limit.",
        },
    )
}

pub fn cache_fills_limit(facts: &Facts) -> Option<Finding> {
    let (level, limit) = level_full_of_cache(facts)?;
    let (memory, files) = (&level.memory, level.memory.contents.reclaimable_cache);
    let cache = cache(facts, level, limit);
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
        "The kernel reclaims cache before it kills. The headroom above counts what it can reclaim as free.",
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
