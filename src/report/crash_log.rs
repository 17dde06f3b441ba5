//! The crash log's block, with HotSpot's labels.

use super::{List, Snapshot, Source, Value, Version};
use crate::cgroup::cpu::{DEFAULT_WEIGHT, SHARES_PER_CPU};
use crate::reader::Reader;
use core::fmt::{self, Write};

const UNSUPPORTED: &str = "not supported";

#[inline(never)]
pub fn write(out: &mut dyn Write, reader: &Reader, snapshot: &Snapshot) -> fmt::Result {
    let (figures, version) = (&snapshot.figures, snapshot.version());
    writeln!(out, "container (cgroup) information:")?;
    writeln!(out, "container_type: {}", snapshot.provider().unwrap_or("none"))?;
    for (label, list) in [("cpu_cpuset_cpus", List::Cpus), ("cpu_memory_nodes", List::Nodes)] {
        write!(out, "{label}: ")?;
        list.write_ranges(reader, out).unwrap_or_else(|| out.write_str(UNSUPPORTED))?;
        writeln!(out)?;
    }
    write!(out, "active_processor_count: {}", snapshot.detected_processor_count)?;
    if snapshot.processor_count_source == Source::Override {
        write!(out, ", but overridden by -XX:ActiveProcessorCount {}", snapshot.processor_count)?;
    }
    writeln!(out)?;
    number(out, "cpu_quota", figures.cpu_quota, "no quota")?;
    number(out, "cpu_period", figures.cpu_period, "no period")?;
    number(out, "cpu_shares", shares(snapshot), "no shares")?;
    bytes(out, "memory_limit", figures.memory_limit)?;
    bytes(out, "memory_and_swap_limit", figures.memory_and_swap_limit)?;
    bytes(out, "memory_soft_limit", figures.memory_soft_limit)?;
    bytes(out, "memory_usage", figures.memory_usage)?;
    bytes(out, "memory_max_usage", figures.memory_peak)?;
    bytes(out, "rss_usage", figures.memory_anonymous)?;
    bytes(out, "cache_usage", figures.memory_cache)?;
    if version == Some(Version::V1) {
        bytes(out, "kernel_memory_limit", figures.kernel_memory_limit)?;
        bytes(out, "kernel_memory_usage", figures.kernel_memory_usage)?;
        bytes(out, "kernel_memory_max_usage", figures.kernel_memory_peak)?;
    } else {
        bytes(out, "memory_swap_current", figures.swap_usage)?;
        bytes(out, "memory_swap_max_limit", figures.swap_limit)?;
    }
    number(out, "maximum number of tasks", figures.task_limit, "unlimited")?;
    number(out, "current number of tasks", figures.tasks, "unlimited")
}

/// HotSpot reports the default as no shares at all.
pub fn shares(snapshot: &Snapshot) -> Value {
    match (snapshot.figures.cpu_shares, snapshot.figures.cpu_weight) {
        (Value::Known(SHARES_PER_CPU), Value::Unsupported) | (_, Value::Known(DEFAULT_WEIGHT)) => {
            Value::Unlimited
        }
        (shares, _) => shares,
    }
}

#[inline(never)]
fn number(out: &mut dyn Write, label: &str, value: Value, unlimited: &str) -> fmt::Result {
    match value {
        Value::Known(number) => writeln!(out, "{label}: {number}"),
        Value::Unlimited => writeln!(out, "{label}: {unlimited}"),
        Value::Unsupported => writeln!(out, "{label}: {UNSUPPORTED}"),
    }
}

#[inline(never)]
fn bytes(out: &mut dyn Write, label: &str, value: Value) -> fmt::Result {
    out.write_str(label)?;
    match value {
        Value::Known(bytes @ 1024..) => writeln!(out, "_in_bytes: {} k", bytes / 1024),
        Value::Known(_) | Value::Unlimited | Value::Unsupported => {
            number(out, "_in_bytes", value, "unlimited")
        }
    }
}
