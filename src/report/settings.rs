//! The report of `-XshowSettings:system`, with the Java launcher's labels and spacing.

use super::{List, Snapshot, Value, crash_log};
use crate::procfs::cpu_list;
use crate::reader::Reader;
use core::fmt::{self, Write};

/// Far more CPUs than any kernel has. A longer list is cut, rather than spelled out for hours.
const MAX_LISTED: usize = 1 << 16;

#[inline(never)]
pub fn write(out: &mut dyn Write, reader: &Reader, snapshot: &Snapshot) -> fmt::Result {
    let figures = &snapshot.figures;
    writeln!(out, "Operating System Metrics:")?;
    let Some(provider) = snapshot.provider() else {
        return writeln!(out, "    No metrics available for this platform");
    };
    writeln!(out, "    Provider: {provider}")?;
    if !snapshot.is_containerized {
        return writeln!(out, "    System not containerized.");
    }
    writeln!(out, "    Effective CPU Count: {}", snapshot.processor_count)?;
    line(out, "CPU Period", figures.cpu_period, "us", "-1")?;
    line(out, "CPU Quota", figures.cpu_quota, "us", "-1")?;
    // Shares are not a time, but tools that read this report expect the launcher's unit.
    line(out, "CPU Shares", crash_log::shares(snapshot), "us", "-1")?;
    list(out, reader, "Processors", List::Cpus)?;
    list(out, reader, "Effective Processors", List::EffectiveCpus)?;
    list(out, reader, "Memory Nodes", List::Nodes)?;
    list(out, reader, "Available Memory Nodes", List::EffectiveNodes)?;
    size(out, "Memory Limit", figures.memory_limit)?;
    size(out, "Memory Soft Limit", figures.memory_soft_limit)?;
    size(out, "Memory & Swap Limit", figures.memory_and_swap_limit)?;
    line(out, "Maximum Processes Limit", figures.task_limit, "", "Unlimited")
}

#[inline(never)]
fn line(
    out: &mut dyn Write,
    label: &str,
    value: Value,
    unit: &str,
    unlimited: &str,
) -> fmt::Result {
    match value {
        Value::Known(number) => writeln!(out, "    {label}: {number}{unit}"),
        Value::Unlimited => writeln!(out, "    {label}: {unlimited}"),
        Value::Unsupported => writeln!(out, "    {label}: N/A"),
    }
}

#[inline(never)]
fn size(out: &mut dyn Write, label: &str, value: Value) -> fmt::Result {
    let Value::Known(bytes) = value else { return line(out, label, value, "", "Unlimited") };
    let (unit, shift) = [("T", 40), ("G", 30), ("M", 20)]
        .into_iter()
        .find(|(_, shift)| bytes >> shift > 0)
        .unwrap_or(("K", 10));
    let hundredths = ((u128::from(bytes) * 200) >> shift).div_ceil(2) as u64;
    writeln!(out, "    {label}: {}.{:02}{unit}", hundredths / 100, hundredths % 100)
}

#[inline(never)]
fn list(out: &mut dyn Write, reader: &Reader, label: &str, list: List) -> fmt::Result {
    let mut is_listed = false;
    let written = list.read(reader, &mut |list, count| {
        is_listed = true;
        write!(out, "    List of {label}, {count} total: \n    ")?;
        let ranges = core::iter::from_fn(|| cpu_list::next_range(list).ok().flatten());
        ranges.flatten().take(MAX_LISTED).try_for_each(|number| write!(out, "{number} "))?;
        writeln!(out)
    });
    if is_listed { written.unwrap_or(Ok(())) } else { writeln!(out, "    List of {label}: N/A") }
}
