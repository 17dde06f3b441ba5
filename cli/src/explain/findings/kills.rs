//! Why a process was killed.

use super::{Facts, Finding, Level, contents, found, nine_tenths};
use oslimits::internal::text::Size;
use oslimits::report::Source;

/// The nearest level with kills that may have hit this program. A restart gives it a new cgroup, so the
/// kills of its pod count too. So do those of the level with the tightest limit, unless only the limits
/// of other cgroups below that level ran out.
fn level_with_kills(facts: &Facts) -> Option<&Level> {
    let tightest = facts.memory.iter().filter_map(|level| level.memory.limit.known()).min();
    let binds = |level: &Level| tightest.is_some() && level.memory.limit.known() == tightest;
    let counting = facts.memory.iter().filter(|level| level.memory.kills.is_some());
    let repeats_our_limit = facts.memory.first().is_some_and(binds);
    let is_shared =
        |level: &Level| binds(level) && (repeats_our_limit || !only_ran_out_below(level));
    let ours = counting.enumerate().filter(|(nth, it)| *nth == 0 || is_shared(it) || it.is_pod());
    ours.map(|(_, level)| level).find(|level| level.memory.kills > Some(0))
}

fn only_ran_out_below(level: &Level) -> bool {
    level.memory.own_exhaustions == Some(0) && level.memory.exhaustions > Some(0)
}

/// The level's limit. For the top level of a v1 mount, that of a hidden ancestor if it binds.
fn limit(facts: &Facts, level: &Level) -> Option<u64> {
    let snapshot = facts.snapshot();
    let is_top = level.index as usize + 1 == facts.memory.len();
    let is_hidden = is_top && snapshot.physical_memory_source == Source::HiddenAncestor;
    is_hidden.then_some(snapshot.physical_memory).or(level.memory.limit.known())
}

/// The level whose limit ran out, at or above `killed`. `None` if it was the host or a hidden ancestor.
fn exhausted<'a>(facts: &'a Facts, killed: &'a Level) -> Option<&'a Level> {
    if killed.memory.exhaustions > Some(0) {
        return Some(killed);
    }
    facts.memory.iter().skip(killed.index as usize).find(|level| {
        let (memory, Some(limit)) = (&level.memory, limit(facts, level)) else { return false };
        match killed.memory.exhaustions {
            Some(_) => memory.own_exhaustions > Some(0),
            // v1 only tells whether usage has ever come up to the limit.
            None => {
                memory.limit_hits > Some(0) || memory.peak.is_none_or(|it| it >= nine_tenths(limit))
            }
        }
    })
}

/// The visible limit that the kills are blamed on, and whether that is certain. On v1 it never is.
pub fn limit_that_ran_out(facts: &Facts) -> Option<(u64, bool)> {
    let killed = level_with_kills(facts)?;
    Some((limit(facts, exhausted(facts, killed)?)?, killed.memory.exhaustions.is_some()))
}

fn processes(count: u64) -> String {
    format!("{count} process{}", if count == 1 { "" } else { "es" })
}

fn times(count: u64) -> String {
    format!("{count} time{}", if count == 1 { "" } else { "s" })
}

/// Whether one shortage may have killed several processes.
fn killed_as_group(facts: &Facts, killed: &Level) -> bool {
    let is_set = facts.memory.iter().any(|level| level.memory.dies_as_group);
    group_kills(facts, killed).map_or(is_set, |count| count > 0)
}

/// How often a whole cgroup was killed at once. The kernel counts that in the cgroup that has
/// `memory.oom.group`, which may be an ancestor.
fn group_kills(facts: &Facts, killed: &Level) -> Option<u64> {
    let groups =
        facts.memory.iter().skip(killed.index as usize).filter(|it| it.memory.dies_as_group);
    let mut counts = groups.chain([killed]).map(|level| level.memory.group_kills);
    counts.find(|&it| it != Some(0)).unwrap_or(Some(0))
}

/// Describes the kills. The second text is advice if whole cgroups were killed, and otherwise empty.
fn deaths(facts: &Facts, killed: &Level, what_ran_out: &str) -> Option<(String, &'static str)> {
    let (count, since) = (killed.memory.kills?, format!("since {} was made", killed.directory));
    let each = format!("the kernel has killed {} for lack of memory {since}.", processes(count));
    if !killed_as_group(facts, killed) {
        return Some((each, ""));
    }
    let together = match group_kills(facts, killed) {
        Some(shortages) => format!(
            "{what_ran_out} ran out {} {since}, and memory.oom.group then killed every process of the cgroup at once. The kernel counted {count} kills in all.",
            times(shortages)
        ),
        None => each + " memory.oom.group is set, so one shortage kills every process at once.",
    };
    Some((
        together,
        " To lose only the largest process, turn memory.oom.group off (the kubelet's singleProcessOOMKill, systemd's OOMPolicy=continue).",
    ))
}

/// Each time that a limit runs out, one process is killed. Any further kills had another cause.
fn unexplained_kills(facts: &Facts, killed: &Level) -> Option<u64> {
    let above = facts.memory.iter().skip(killed.index as usize + 1);
    let above = above.filter_map(|level| level.memory.own_exhaustions);
    let shortages = above.fold(killed.memory.exhaustions?, u64::saturating_add);
    let rest = killed.memory.kills?.checked_sub(shortages)?;
    (rest > 0 && !killed_as_group(facts, killed)).then_some(rest)
}

pub fn oom_kills(facts: &Facts) -> Option<Finding> {
    let level = level_with_kills(facts)?;
    let full = exhausted(facts, level);
    let (deaths, for_group) =
        deaths(facts, level, if full.is_some() { "the limit" } else { "memory" })?;
    let (cause, advice) = match full {
        Some(full) => by_a_limit(facts, level, full),
        None => out_of_sight(facts, level),
    };
    found("oom_kill", Some(level), deaths + &cause, advice + for_group)
}

/// The cause, with a space before it, and the advice. `out_of_sight` returns the same two.
fn by_a_limit(facts: &Facts, killed: &Level, full: &Level) -> (String, String) {
    let (place, mut cause) = if full.index != killed.index {
        (
            format!(" of {}", full.directory),
            format!(" The shared limit of {} ran out.", full.directory),
        )
    } else if only_ran_out_below(killed) {
        (" of that cgroup".into(), " It was the limit of a cgroup under it, such as an earlier container or another one. `dmesg` on the host names it.".into())
    } else {
        Default::default()
    };
    let remedy = contents::remedy(facts, full, limit(facts, full).unwrap_or(u64::MAX));
    let mut advice = format!("Raise the memory limit{place}, or {remedy}.");
    if killed.memory.exhaustions.is_none() {
        cause = format!(
            " Usage has reached the limit{place}. But cache does that too, so the host may have run out instead: cgroup v1 does not tell."
        );
        advice += " First look at `dmesg` on the host: unless it says CONSTRAINT_MEMCG, a higher limit would not help.";
    }
    if let Some(count) = unexplained_kills(facts, killed) {
        cause += &format!(
            " For {count} of them no visible limit ran out, but the host or a hidden ancestor did."
        );
    }
    (cause, advice)
}

fn out_of_sight(facts: &Facts, killed: &Level) -> (String, String) {
    let evidence = match (limit(facts, killed), killed.memory.peak) {
        (Some(limit), Some(peak)) => {
            let (peak, limit) = (Size(peak), Size(limit));
            format!("Its usage peaked at {peak}, and its limit of {limit} did not run out")
        }
        _ => "No limit that is visible ran out".into(),
    };
    let is_confined = facts.snapshot().physical_memory_source == Source::Nodes;
    let host = if is_confined { "its NUMA nodes" } else { "the host" };
    (
        format!(" {evidence}, so {host} ran out, or an ancestor that is hidden from here."),
        "A higher limit here would not help. `dmesg` on the host tells which it was. Free memory there, or move work to another host.".into(),
    )
}

/// A service or a container that is restarted gets a new cgroup, and only the parent remembers.
pub fn kills_nearby(facts: &Facts) -> Option<Finding> {
    let parent = facts.memory.iter().filter(|level| level.memory.kills.is_some()).nth(1)?;
    let kills =
        parent.memory.kills.filter(|&kills| kills > 0 && level_with_kills(facts).is_none())?;
    found(
        "oom_kill_nearby",
        Some(parent),
        format!(
            "the kernel has killed {} for lack of memory elsewhere under {}.",
            processes(kills),
            parent.directory
        ),
        "If this program was restarted, it may have been one of them. `dmesg` on the host names each.",
    )
}
