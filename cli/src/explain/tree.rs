//! The hierarchy, drawn from its top down to the process.

use super::facts::Facts;
use super::findings::binding_task_level;
use super::levels::Level;
use crate::output::shows_utf8;
use oslimits::internal::text::Size;
use oslimits::report::{Controller, Snapshot, Source, Value};
use std::io::{self, Write};

/// A controller, its levels, and what to say of one.
type Column<'a> = (Controller, &'a [Level], fn(&Level, &Facts) -> Vec<String>);

pub fn write(out: &mut impl Write, facts: &Facts) -> io::Result<()> {
    let mut columns: Vec<Column> = vec![
        (Controller::Memory, &facts.memory, describe_memory),
        (Controller::Cpu, &facts.cpu, describe_cpu),
    ];
    if binding_task_level(facts).is_some() {
        columns.push((Controller::Pids, &facts.pids, describe_tasks));
    }
    let share_directories = |a: &Column, b: &Column| {
        a.1.iter().map(|it| &it.directory).eq(b.1.iter().map(|it| &it.directory))
    };
    columns.chunk_by(share_directories).try_for_each(|group| write_hierarchy(out, facts, group))
}

/// Draws controllers that have the same directories as one tree.
fn write_hierarchy(out: &mut impl Write, facts: &Facts, columns: &[Column]) -> io::Result<()> {
    let (snapshot, (first, levels, _)) = (facts.snapshot(), columns[0]);
    let Some(hierarchy) = snapshot.hierarchy(first).filter(|_| !levels.is_empty()) else {
        return Ok(());
    };
    let [branch, line, dotted] =
        if shows_utf8() { ["└─", "│", "┆"] } else { ["`-", "|", ":"] };
    let names: Vec<_> = columns.iter().map(|(controller, ..)| controller.name()).collect();
    let names = names.join(" and ").replacen(" and ", ", ", names.len().saturating_sub(2));
    let access = if hierarchy.is_read_only { ", read-only" } else { "" };
    writeln!(out, "\ncgroup v{}: {names}{access}", hierarchy.version as u8)?;
    if first == Controller::Memory && snapshot.physical_memory_source == Source::HiddenAncestor {
        let mark = memory_mark(snapshot, |it| it == Source::HiddenAncestor);
        let limit = Size(snapshot.physical_memory);
        writeln!(out, "(a hidden ancestor)\n{dotted}  memory: {limit} limit{mark}")?;
    }

    for (depth, (index, level)) in levels.iter().enumerate().rev().enumerate() {
        let indent = "   ".repeat(depth);
        let own = if index == 0 { "  (the process is here)" } else { "" };
        match indent.get(3..) {
            None => writeln!(out, "{}{own}", level.directory)?,
            Some(outer) => {
                let name = level.directory.rsplit('/').next().unwrap_or_default();
                writeln!(out, "{outer}{branch} {name}{own}")?;
            }
        }
        let stem = if index == 0 { " " } else { line };
        for text in columns.iter().flat_map(|(_, levels, describe)| describe(&levels[index], facts))
        {
            writeln!(out, "{indent}{stem}  {text}")?;
        }
    }
    Ok(())
}

fn is_level(source: Source, wanted: &Level) -> bool {
    matches!(source, Source::Cgroup { level, .. } if level == wanted.index)
}

fn memory_mark(snapshot: &Snapshot, is_here: impl Fn(Source) -> bool) -> &'static str {
    match (is_here(snapshot.physical_memory_source), is_here(snapshot.available_memory_source)) {
        (true, true) => "  <- binds physical and available memory",
        (true, false) => "  <- binds physical memory",
        (false, true) => "  <- binds available memory",
        (false, false) => "",
    }
}

fn describe_memory(level: &Level, facts: &Facts) -> Vec<String> {
    let limit = match level.memory.limit {
        Value::Known(bytes) => Some(format!("{} limit", Size(bytes))),
        Value::Unlimited => Some("no limit".into()),
        Value::Unsupported => None,
    };
    let usage =
        level.memory.usage.map(|bytes| format!(", {} used", Size(bytes))).unwrap_or_default();
    let cache = Some(level.memory.reclaimable()).filter(|&bytes| bytes > 0);
    let cache = cache.map(|bytes| format!(" ({} cache)", Size(bytes))).unwrap_or_default();
    let mark = memory_mark(facts.snapshot(), |source| is_level(source, level));
    let high = level.memory.high.map(|high| {
        let mark = if level.memory.usage > Some(high) { "  <- exceeded" } else { "" };
        format!("memory.high: {}{mark}", Size(high))
    });
    let limit = limit.map(|limit| format!("memory: {limit}{usage}{cache}{mark}"));
    limit.into_iter().chain(high).collect()
}

fn describe_cpu(level: &Level, facts: &Facts) -> Vec<String> {
    let binds = is_level(facts.snapshot().processor_count_source, level);
    let mut text = match level.quota_cpus.map(|cpus| (cpus * 10_000.0).round() / 10_000.0) {
        Some(cpus) => format!("cpu: quota of {cpus} CPU{}", if cpus == 1.0 { "" } else { "s" }),
        None if binds => "cpu: no quota, but shares".into(),
        None if level.cpu_quota == Value::Unlimited => "cpu: no quota".into(),
        None => return Vec::new(),
    };
    if let Some(percent) = level.lifetime.throttled_percent() {
        text += &format!(", throttled in {percent:.0}% of all its periods");
        if facts.sample_time.is_some() {
            text += &format!(" and {:.0}% now", level.recent.throttled_percent().unwrap_or(0.0));
        }
    }
    vec![text + if binds { "  <- binds the processor count" } else { "" }]
}

fn describe_tasks(level: &Level, facts: &Facts) -> Vec<String> {
    let binds = binding_task_level(facts).is_some_and(|it| it.index == level.index);
    let mark = if binds { "  <- binds new tasks" } else { "" };
    let describe = |(limit, tasks)| format!("pids.max: {limit} tasks, {tasks} in use{mark}");
    level.task_limit.zip(level.tasks).map(describe).into_iter().collect()
}
