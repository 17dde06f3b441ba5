//! Trouble with `pids.max` and `RLIMIT_NPROC`.

use super::{Facts, Finding, Level, found, nine_tenths};

/// The level with the fewest tasks left.
pub fn binding_task_level(facts: &Facts) -> Option<&Level> {
    facts.pids.iter().filter(|level| level.tasks_left().is_some()).min_by_key(|it| it.tasks_left())
}

/// The level with the fewest tasks left, among those that may have reached their limit.
fn suspect(facts: &Facts) -> Option<&Level> {
    let limited = facts.pids.iter().filter(|level| level.tasks_left().is_some());
    let reached = limited.filter(|it| it.task_peak.is_none() || it.task_peak >= it.task_limit);
    reached.min_by_key(|it| it.tasks_left())
}

/// Older kernels count a refusal where it happened, and newer ones where the limit is.
fn refused_tasks(facts: &Facts, count: fn(&Level) -> u64) -> u64 {
    let last = suspect(facts).or(binding_task_level(facts)).map_or(0, |level| level.index);
    facts.pids.iter().take(last as usize + 1).map(count).max().unwrap_or(0)
}

pub fn task_limit(facts: &Facts) -> Option<Finding> {
    let (refused, when) = (refused_tasks(facts, |it| it.recent.hits), facts.when());
    let is_refused_now = refused > 0 && facts.sample_time.is_some();
    let Some(level) = suspect(facts) else {
        is_refused_now.then_some(())?;
        return found(
            "task_limit",
            facts.pids.first(),
            format!(
                "{refused} of its new tasks were refused {when}. No visible pids.max was reached, so it is that of an ancestor that is hidden from here."
            ),
            "Raise that one (the kubelet's podPidsLimit), or start fewer. From the host, --pid shows all levels.",
        );
    };
    let (limit, tasks) = (level.task_limit?, level.tasks?);
    let is_near = tasks >= nine_tenths(limit);
    (tasks >= limit || is_refused_now || refused > 0 && is_near).then_some(())?;
    let refusals = (refused > 0).then(|| format!(", and was refused {refused} more {when}"));
    let doubt = if is_near || level.task_peak.is_some() || !facts.hides_ancestors {
        ""
    } else {
        " If they never come near that many, a hidden ancestor's pids.max refuses them."
    };
    found(
        "task_limit",
        Some(level),
        format!(
            "{} has {tasks} of the {limit} tasks that its pids.max allows{}.",
            level.directory,
            refusals.unwrap_or_default()
        ),
        format!(
            "New threads and processes fail. Raise pids.max (systemd's TasksMax=), or start fewer. Zombies count too.{doubt}"
        ),
    )
}

pub fn past_task_limit(facts: &Facts) -> Option<Finding> {
    let refused = refused_tasks(facts, |it| it.lifetime.hits);
    (refused > 0 && task_limit(facts).is_none()).then_some(())?;
    let limit = match suspect(facts) {
        Some(level) => format!("the pids.max of {}", level.directory),
        None => "a pids.max that is hidden from here, or has been raised since,".into(),
    };
    found(
        "past_task_limit",
        suspect(facts).or(facts.pids.first()),
        format!("{limit} has refused {refused} of its new tasks in the past."),
        "If a program died for want of a thread, raise it.",
    )
}

/// The kernel does not count these refusals, so coming near the limit is worth a note.
pub fn process_limit(facts: &Facts) -> Option<Finding> {
    let (limit, tasks) = (facts.ceilings.processes?, facts.survey.user_tasks?);
    (tasks >= nine_tenths(limit)).then_some(())?;
    let finding = found(
        "process_limit",
        None,
        format!(
            "its user has {tasks} of the {limit} threads and processes that its RLIMIT_NPROC allows."
        ),
        "At that limit new ones fail. It counts all of the user's, in other containers too. Raise it (`ulimit -u`, systemd's LimitNPROC=), or start fewer.",
    );
    finding.map(|it| it.note_if(tasks < limit))
}
