//! What looks wrong, and what to do about it.

use super::{Facts, quota_cpus, throttled_percent};
use oslimits::report::{Controller, Source};
use oslimits::text::{Escaped, Size};

pub struct Warning {
    pub problem: String,
    pub advice: &'static str,
}

pub fn find(facts: &Facts) -> Vec<Warning> {
    let checks =
        [unmounted, overridden, oom_kills, throttling, neighbours, nearly_full, host_is_short];
    checks.into_iter().filter_map(|check| check(facts)).collect()
}

fn warn(problem: String, advice: &'static str) -> Option<Warning> {
    Some(Warning { problem, advice })
}

fn unmounted(facts: &Facts) -> Option<Warning> {
    let which = match (facts.memory_levels.is_empty(), facts.cpu_levels.is_empty()) {
        (true, true) => "",
        (true, false) if facts.snapshot.hierarchy(Controller::Memory).is_some() => " for memory",
        (false, true) if facts.snapshot.hierarchy(Controller::Cpu).is_some() => " for the CPU",
        _ => return None,
    };
    warn(
        format!(
            "no cgroup mount is visible{which} that holds this process, so its limits cannot be read."
        ),
        "Mount its cgroup at /sys/fs/cgroup, or set OSLIMITS_MEMORY_LIMIT and OSLIMITS_ACTIVE_PROCESSOR_COUNT.",
    )
}

fn overridden(facts: &Facts) -> Option<Warning> {
    let snapshot = &facts.snapshot;
    let least_quota =
        facts.cpu_levels.iter().filter_map(|(_, level)| quota_cpus(level)).reduce(f64::min);
    let own_limit = facts.memory_levels.first().and_then(|(_, own)| own.memory_limit.known());
    let too_many = least_quota
        .is_some_and(|cpus| cpus.ceil().max(1.0) + 1.0 <= f64::from(snapshot.processor_count));
    let too_much = own_limit.is_some_and(|limit| limit < snapshot.physical_memory);
    (too_many || too_much).then_some(())?;
    warn(
        "an override makes the answers larger than what the kernel enforces.".into(),
        "Check OSLIMITS_OPTIONS and OSLIMITS_ACTIVE_PROCESSOR_COUNT.",
    )
}

fn oom_kills(facts: &Facts) -> Option<Warning> {
    let kills = facts.snapshot.figures.oom_kills.known().filter(|&kills| kills > 0)?;
    warn(
        format!(
            "the kernel has killed {kills} process{} here for lack of memory.",
            if kills == 1 { "" } else { "es" }
        ),
        "Raise the memory limit, or lower the heap: `oslimits ergonomics` shows what fits.",
    )
}

fn throttling(facts: &Facts) -> Option<Warning> {
    let levels = facts
        .cpu_levels
        .iter()
        .filter_map(|(directory, level)| Some((directory, throttled_percent(level)?)));
    let (directory, percent) =
        levels.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, percent)| percent >= 5.0)?;
    warn(
        format!("{} was throttled in {percent:.0}% of periods.", Escaped(directory)),
        "Raise its CPU limit, or run no more busy threads than the processor count above.",
    )
}

fn neighbours(facts: &Facts) -> Option<Warning> {
    let Source::Cgroup { level: index @ 1.., .. } = facts.snapshot.available_memory_source else {
        return None;
    };
    let (directory, shared) = facts.memory_levels.get(index as usize)?;
    let ours = facts.memory_levels[..index as usize]
        .iter()
        .find_map(|(_, level)| level.memory_usage.known())?;
    let theirs = shared.memory_usage.known()?.saturating_sub(ours);
    let limit = shared.memory_limit.known().filter(|&limit| theirs >= limit / 10)?;
    warn(
        format!(
            "a sibling is using the headroom: other cgroups hold {} of the {} limit on {}.",
            Size(theirs),
            Size(limit),
            Escaped(directory)
        ),
        "Raise that shared limit, or give each cgroup under it a limit so that they add up.",
    )
}

fn nearly_full(facts: &Facts) -> Option<Warning> {
    let snapshot = &facts.snapshot;
    let (limit, level) = match snapshot.available_memory_source {
        Source::Cgroup { level, .. } => {
            let (_, level) = facts.memory_levels.get(level as usize)?;
            (level.memory_limit.known()?, level)
        }
        Source::HiddenAncestor => (snapshot.physical_memory, &facts.memory_levels.last()?.1),
        _ => return None,
    };
    let usage = level.memory_usage.known().filter(|&usage| usage >= limit - limit / 10)?;
    let cache = level.memory_reclaimable.known().unwrap_or(0).min(usage);
    let (limit_text, cache_text) = (Size(limit), Size(cache));
    if usage - cache < limit - limit / 5 {
        let share = if cache >= usage / 2 {
            "the limit is nearly all cache"
        } else {
            "cache fills the rest of the limit"
        };
        return warn(
            format!(
                "{share}: {cache_text} of {limit_text} is file cache, so available memory looks low."
            ),
            "The kernel reclaims cache before it kills. Size from oslimits_available_memory_with_cache().",
        );
    }
    warn(
        format!(
            "{} of the {limit_text} limit is in use, and only {cache_text} is cache that can be reclaimed.",
            Size(usage)
        ),
        "A kill is near unless there is swap. Raise the memory limit, or use less.",
    )
}

fn host_is_short(facts: &Facts) -> Option<Warning> {
    let snapshot = &facts.snapshot;
    (snapshot.is_memory_limited() && snapshot.available_memory_source == Source::Host)
        .then_some(())?;
    warn(
        format!(
            "the host has only {} available, which is less than the limit leaves.",
            Size(snapshot.available_memory)
        ),
        "The host is overcommitted, and may kill below the limit. Move work to another.",
    )
}
