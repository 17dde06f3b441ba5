//! Trouble with `pids.max`.

use super::{Facts, Finding, Level, found, nine_tenths};

/// The level with the fewest tasks left.
pub fn binding_task_level(facts: &Facts) -> Option<&Level> {
    facts.pids.iter().filter(|level| level.tasks_left().is_some()).min_by_key(|it| it.tasks_left())
}

/// Older kernels count a refusal where it happened, and newer ones where the limit is.
fn refused_tasks(facts: &Facts, limited: &Level, count: fn(&Level) -> u64) -> u64 {
    facts.pids.iter().take(limited.index as usize + 1).map(count).max().unwrap_or(0)
}

pub fn task_limit(facts: &Facts) -> Option<Finding> {
    let level = binding_task_level(facts)?;
    let (limit, tasks) = (level.task_limit?, level.tasks?);
    let refused = refused_tasks(facts, level, |it| it.recent.hits);
    let is_current = facts.sample_time.is_some() || tasks >= nine_tenths(limit);
    (tasks >= limit || refused > 0 && is_current).then_some(())?;
    let refusals = if refused > 0 {
        format!(", and was refused {refused} more {}", facts.when())
    } else {
        String::new()
    };
    found(
        "task_limit",
        Some(level),
        format!(
            "{} has {tasks} of the {limit} tasks that its pids.max allows{refusals}.",
            level.directory
        ),
        "New threads and processes fail. Raise pids.max (systemd's TasksMax=), or start fewer.",
    )
}

pub fn past_task_limit(facts: &Facts) -> Option<Finding> {
    let level = binding_task_level(facts).filter(|_| task_limit(facts).is_none())?;
    let refused = Some(refused_tasks(facts, level, |it| it.lifetime.hits)).filter(|&it| it > 0)?;
    found(
        "past_task_limit",
        Some(level),
        format!(
            "the pids.max of {} has refused {refused} of its new tasks in the past.",
            level.directory
        ),
        "If a program died for want of a thread, raise it.",
    )
}
