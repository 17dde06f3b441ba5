//! Why tasks do not get the CPU time that they want.

use super::memory::{memory_high, memory_pressure, swapping};
use super::{Facts, Finding, LEAST_THROTTLED_PERCENT, Level, SLOW_PERCENT, any_warns, found};
use crate::explain::cpus::Times;

/// A single throttled period in a sample may have been caused by the tool's own start.
const LEAST_LIVE_HITS: u64 = 2;
const DEFAULT_WEIGHT: u64 = 100;

/// The level that ran out of quota most often, and in what percentage of its periods.
fn most_throttled(facts: &Facts) -> Option<(&Level, f64)> {
    let least_hits = if facts.sample_time.is_some() { LEAST_LIVE_HITS } else { 1 };
    let levels = facts.cpu.iter().filter(|level| level.recent.hits >= least_hits);
    let percents = levels.filter_map(|level| Some((level, level.recent.throttled_percent()?)));
    percents.max_by(|a, b| a.1.total_cmp(&b.1))
}

pub fn throttling(facts: &Facts) -> Option<Finding> {
    let (level, percent) = most_throttled(facts).filter(|it| it.1 >= LEAST_THROTTLED_PERCENT)?;
    let reclaims = any_warns(facts, &[memory_high, swapping, memory_pressure]);
    found(
        "cpu_throttled",
        Some(level),
        format!("{} was throttled in {percent:.0}% of periods {}.", level.directory, facts.when()),
        // Rounds down. As many threads as the processor count, which rounds up, could use up the quota.
        match level.quota_cpus.map_or(0, |cpus| cpus as u64) {
            _ if reclaims => "Reclaiming memory uses up the quota too, so mend that first.".into(),
            0 => "Raise its CPU limit: even one busy thread uses it up.".into(),
            1 => "Raise its CPU limit, or run only one busy thread under it.".into(),
            whole => format!("Raise its CPU limit, or run at most {whole} busy threads under it."),
        },
    )
}

/// The top level, and the percentage of the time that quotas above it took from its tasks.
fn throttled_from_above(facts: &Facts) -> Option<(&Level, f64)> {
    let top = facts.cpu.last()?;
    // A cgroup that hardly runs can lose most of its time in one wait, so ignore a short total.
    let least = facts.sample_time.map_or(0.0, |span| span.as_micros() as f64) / 100.0;
    (top.recent.throttled_from_above()? as f64 >= least * LEAST_THROTTLED_PERCENT).then_some(())?;
    Some((top, top.recent.percent_lost_above()?))
}

pub fn hidden_quota(facts: &Facts) -> Option<Finding> {
    let (top, percent) =
        throttled_from_above(facts).filter(|it| it.1 >= LEAST_THROTTLED_PERCENT)?;
    let got = facts.sample_time.zip(top.recent.cpu_time).map(|(span, used)| {
        format!(" They got {:.1} CPUs.", used as f64 / span.as_micros() as f64)
    });
    found(
        "hidden_cpu_quota",
        Some(top),
        format!(
            "the quota of an ancestor that is hidden from here throttled its tasks {}, for {percent:.0}% of the time in which they had work.{}",
            facts.when(),
            got.unwrap_or_default()
        ),
        "Raise that CPU limit, which may be an ECS task's or a pod's. Or set OSLIMITS_ACTIVE_PROCESSOR_COUNT to it, and run no more busy threads. From the host, --pid shows all levels.",
    )
}

/// Throttling that has stopped, as when a job has ended.
pub fn past_throttling(facts: &Facts) -> Option<Finding> {
    let levels = facts.cpu.iter().filter(|level| level.lifetime.hits >= LEAST_LIVE_HITS);
    let visible = levels.filter_map(|level| {
        Some((level, level.lifetime.throttled_percent()?, "of the periods in which it ran"))
    });
    let hidden = facts.cpu.last().and_then(|top| {
        Some((top, top.lifetime.percent_lost_above()?, "of its time by a hidden ancestor's quota"))
    });
    let (level, percent, of_what) = visible.chain(hidden).max_by(|a, b| a.1.total_cmp(&b.1))?;
    let is_past = throttling(facts).or_else(|| hidden_quota(facts)).is_none();
    (percent >= LEAST_THROTTLED_PERCENT && is_past).then_some(())?;
    found(
        "past_cpu_throttling",
        Some(level),
        format!("{} was throttled in {percent:.0}% {of_what}, but is not now.", level.directory),
        "If a job was slow, raise the CPU limit. `oslimits run --report` tells what one job needs.",
    )
}

pub fn steal(facts: &Facts) -> Option<Finding> {
    let total = facts.cpus.total().filter(|_| facts.cpus.are_withheld())?;
    let when = facts.sample_time.map_or("since the machine booted".into(), |_| facts.when());
    let of_wanted = total.percent_of_work_stolen();
    found(
        "cpu_steal",
        None,
        format!(
            "the hypervisor withheld {:.0}% of the time of its CPUs {when}, which is {of_wanted:.0}% of the time in which they had work.",
            total.percent(total.stolen),
        ),
        "No setting inside the machine helps. Take one with dedicated CPUs or, if it is burstable, wait until its burst balance has recovered.",
    )
}

/// The percentage of the time in which tasks queued while others of the cgroup ran, if that is much.
fn queueing(facts: &Facts) -> Option<u32> {
    Some(facts.waits.some_cpu.saturating_sub(facts.waits.cpu)).filter(|&it| it >= SLOW_PERCENT)
}

/// The CPUs that were nearly idle in the sample. `None` without one, as totals since boot say little.
fn idle_cpus(facts: &Facts) -> Option<Vec<&Times>> {
    let times = facts.sample_time.and(Some(&facts.cpus.times)).filter(|it| !it.is_empty())?;
    Some(times.iter().filter(|cpu| cpu.percent(cpu.idle) >= 90.0).collect())
}

/// A program that pins its threads can use isolated CPUs, so they are trouble only if tasks queue.
pub fn isolated(facts: &Facts) -> Option<Finding> {
    let (isolated, count) = (facts.cpus.isolated, facts.cpus.count);
    (isolated > 0 && count > 1).then_some(())?;
    let may_be_unused = idle_cpus(facts).is_none_or(|idle| idle.iter().any(|it| it.is_isolated));
    let queued = queueing(facts).filter(|_| may_be_unused);
    let which = match isolated {
        _ if isolated == count => format!("all {count} of its CPUs are"),
        1 => format!("1 of its {count} CPUs is"),
        _ => format!("{isolated} of its {count} CPUs are"),
    };
    let wait = queued.map(|percent| format!(" Tasks queued for a CPU for {percent}% of the time."));
    let finding = found(
        "isolated_cpus",
        None,
        format!(
            "{which} isolated (isolcpus, cpuset.cpus.partition), and the kernel does not spread threads over isolated CPUs.{}",
            wait.unwrap_or_default()
        ),
        "Threads that are not pinned stay where they started. Pin each to a CPU of its own, or use CPUs that are not isolated.",
    );
    finding.map(|it| it.note_if(queued.is_none()))
}

/// The kernel counts throttling as a wait for a CPU too, so its share is subtracted first.
pub fn starved(facts: &Facts) -> Option<Finding> {
    let throttled = [most_throttled(facts), throttled_from_above(facts)];
    let throttled = throttled.into_iter().flatten().map(|(_, percent)| percent).sum::<f64>();
    (facts.waits.cpu.saturating_sub(throttled as u32) >= SLOW_PERCENT).then_some(())?;
    let weighted = facts.cpu.iter().filter_map(|level| Some((level, level.cpu_weight?)));
    let lightest = weighted.min_by_key(|it| it.1).filter(|it| it.1 < DEFAULT_WEIGHT);
    let weight = lightest.map(|(level, weight)| {
        format!(
            " The cpu.weight of {} is {weight}, where the default is {DEFAULT_WEIGHT}.",
            level.directory
        )
    });
    let is_untold = facts.cpu.last().is_none_or(|top| top.recent.throttled_by_any.is_none());
    let (cause, remedy) = match facts.hides_ancestors && is_untold {
        true => (
            ". Either other cgroups ran, or a hidden ancestor's quota throttled it, which Linux tells only from 6.6 on",
            "If `top` shows idle CPUs, it is the quota: raise that. Otherwise raise",
        ),
        false => (", while other cgroups ran", "Raise"),
    };
    found(
        "cpu_starved",
        lightest.map(|it| it.0).or(facts.cpu.first()),
        format!(
            "tasks waited for a CPU for {}% of the time{cause}.{}",
            facts.waits.cpu,
            weight.unwrap_or_default()
        ),
        format!(
            "{remedy} its cpu.weight (Kubernetes's CPU request, systemd's CPUWeight=), or move work to another host. No weight helps against real-time tasks, or under cpu.idle."
        ),
    )
}

/// A container that keeps all its CPUs busy is healthy, so this is only a note.
pub fn busy(facts: &Facts) -> Option<Finding> {
    let percent = facts.waits.some_cpu;
    let causes = [throttling, hidden_quota, steal, isolated, starved];
    (percent >= SLOW_PERCENT && !any_warns(facts, &causes)).then_some(())?;
    let queued = format!("some tasks queued for a CPU for {percent}% of the time");
    let (problem, advice) = match idle_cpus(facts).map_or(0, |idle| idle.len()) {
        0 => (queued + ".", "If answers are slow, run fewer busy threads, or give it more CPUs."),
        idle => (
            format!("{queued}, while {idle} of its {} CPUs had nothing to do.", facts.cpus.count),
            "More CPUs would not help. See whether its threads are pinned to the same ones (`taskset -acp PID`).",
        ),
    };
    found("cpus_busy", facts.cpu.first(), problem, advice)
}
