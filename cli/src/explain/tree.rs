//! The hierarchy, drawn from its top down to the process.

use super::{Facts, Level, quota_cpus, throttled_percent};
use oslimits::report::{Controller, LevelFigures, Snapshot, Source, Value};
use oslimits::text::{Escaped, Size};
use std::io::{self, Write};

type Describe = fn(&LevelFigures, &Snapshot) -> Option<String>;

pub fn write(out: &mut impl Write, facts: &Facts) -> io::Result<()> {
    let memory = (Controller::Memory, &facts.memory_levels[..], describe_memory as Describe);
    let cpu = (Controller::Cpu, &facts.cpu_levels[..], describe_cpu as Describe);
    if memory
        .1
        .iter()
        .map(|(directory, _)| directory)
        .eq(cpu.1.iter().map(|(directory, _)| directory))
    {
        write_hierarchy(out, &facts.snapshot, &[memory, cpu])
    } else {
        [memory, cpu].into_iter().try_for_each(|one| write_hierarchy(out, &facts.snapshot, &[one]))
    }
}

/// Draws controllers that have the same directories as one tree.
fn write_hierarchy(
    out: &mut impl Write,
    snapshot: &Snapshot,
    controllers: &[(Controller, &[Level], Describe)],
) -> io::Result<()> {
    let (first, levels, _) = controllers[0];
    let Some(hierarchy) = snapshot.hierarchy(first).filter(|_| !levels.is_empty()) else {
        return Ok(());
    };
    let names: Vec<_> = controllers.iter().map(|(controller, ..)| controller.name()).collect();
    let access = if hierarchy.is_read_only { ", read-only" } else { "" };
    writeln!(out, "\ncgroup v{}: {}{access}", hierarchy.version as u8, names.join(" and "))?;
    if first == Controller::Memory && snapshot.physical_memory_source == Source::HiddenAncestor {
        let (limit, mark) = (
            Size(snapshot.physical_memory),
            memory_mark(snapshot, |it| it == Source::HiddenAncestor),
        );
        writeln!(out, "(a hidden ancestor)\n┆  memory: {limit} limit{mark}")?;
    }

    for (depth, (index, (directory, _))) in levels.iter().enumerate().rev().enumerate() {
        let indent = "   ".repeat(depth);
        let own = if index == 0 { "  (the process is here)" } else { "" };
        match indent.get(3..) {
            None => writeln!(out, "{}{own}", Escaped(directory))?,
            Some(outer) => {
                let name = directory.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
                writeln!(out, "{outer}└─ {}{own}", Escaped(name))?;
            }
        }
        let stem = if index == 0 { ' ' } else { '│' };
        for line in controllers
            .iter()
            .filter_map(|(_, levels, describe)| describe(&levels[index].1, snapshot))
        {
            writeln!(out, "{indent}{stem}  {line}")?;
        }
    }
    Ok(())
}

fn is_level(source: Source, figures: &LevelFigures) -> bool {
    matches!(source, Source::Cgroup { level, .. } if level == figures.level)
}

fn memory_mark(snapshot: &Snapshot, is_here: impl Fn(Source) -> bool) -> &'static str {
    match (is_here(snapshot.physical_memory_source), is_here(snapshot.available_memory_source)) {
        (true, true) => "  <- binds physical and available memory",
        (true, false) => "  <- binds physical memory",
        (false, true) => "  <- binds available memory",
        (false, false) => "",
    }
}

fn describe_memory(level: &LevelFigures, snapshot: &Snapshot) -> Option<String> {
    let limit = match level.memory_limit {
        Value::Known(bytes) => format!("{} limit", Size(bytes)),
        Value::Unlimited => "no limit".into(),
        Value::Unsupported => return None,
    };
    let usage = level.memory_usage.known().map(|bytes| format!(", {} used", Size(bytes)));
    let cache = level.memory_reclaimable.known().filter(|&bytes| bytes > 0 && usage.is_some());
    let cache = cache.map(|bytes| format!(" ({} cache)", Size(bytes))).unwrap_or_default();
    let mark = memory_mark(snapshot, |source| is_level(source, level));
    Some(format!("memory: {limit}{}{cache}{mark}", usage.unwrap_or_default()))
}

fn describe_cpu(level: &LevelFigures, snapshot: &Snapshot) -> Option<String> {
    let binds = is_level(snapshot.processor_count_source, level);
    let quota = match quota_cpus(level) {
        Some(cpus) => format!("quota of {cpus} CPU{}", if cpus == 1.0 { "" } else { "s" }),
        None if binds => "no quota, but shares".into(),
        None if level.cpu_quota == Value::Unlimited => "no quota".into(),
        None => return None,
    };
    let throttled =
        throttled_percent(level).map(|percent| format!(", throttled in {percent:.0}% of periods"));
    let mark = if binds { "  <- binds the processor count" } else { "" };
    Some(format!("cpu: {quota}{}{mark}", throttled.unwrap_or_default()))
}
