//! A status for people.

use super::Status;
use oslimits::internal::text::Size;
use oslimits::report::{Snapshot, Unit, Value};
use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

/// The three answers, beside the host's figures and their sources.
pub fn write_answers(out: &mut impl Write, snapshot: &Snapshot) -> io::Result<()> {
    let (host, size) = (snapshot.host, |bytes| Size(bytes).to_string());
    let mut row = |label: &str, process: String, host: String, source: &dyn Display| {
        writeln!(out, "{label:16}{process:>12}{host:>12}   {source}")
    };
    row("", "process".into(), "host".into(), &"from")?;
    let (own, source) = (size(snapshot.physical_memory), snapshot.physical_memory_source);
    row("physical memory", own, size(host.physical_memory), &source)?;
    let (own, source) = (size(snapshot.available_memory), snapshot.available_memory_source);
    row("available memory", own, size(host.available_memory), &source)?;
    let (own, source) = (snapshot.processor_count.to_string(), snapshot.processor_count_source);
    row("processors", own, host.processor_count.to_string(), &source)?;
    let headroom = size(snapshot.memory_headroom);
    row("headroom", headroom, String::new(), &"what is left once cache is reclaimed")
}

pub fn write(out: &mut impl Write, status: &Status) -> io::Result<()> {
    let snapshot = &status.snapshot;
    write_answers(out, snapshot)?;
    writeln!(out)?;
    let mut unsupported = Vec::new();
    let mut row = |name: &str, text: Option<String>| {
        let label = name.replace('_', " ");
        let Some(text) = text else {
            unsupported.push(label);
            return Ok(());
        };
        writeln!(out, "{label:28}{text}")
    };

    row("containerized", Some(if snapshot.is_containerized { "yes" } else { "no" }.into()))?;
    for (controllers, cgroup) in cgroups(status) {
        row("cgroup", Some(format!("{cgroup} ({})", controllers.join(", "))))?;
    }
    row("available with cache", Some(Size(snapshot.available_memory_with_cache).to_string()))?;
    row("processors detected", Some(snapshot.detected_processor_count.to_string()))?;
    if let Some(cpus) = snapshot.quota_cpus() {
        row("quota in CPUs", Some(format!("{}", (cpus * 1000.0).round() / 1000.0)))?;
    }
    for (name, unit, value) in snapshot.figures.iter() {
        row(name, figure(value, unit))?;
    }
    for (name, list) in &status.lists {
        row(name, list.clone().map(|list| if list.is_empty() { "not set".into() } else { list }))?;
    }
    for (name, pressure) in [
        ("cpu pressure", snapshot.cpu_pressure),
        ("memory pressure", snapshot.memory_pressure),
        ("io pressure", snapshot.io_pressure),
    ] {
        let percent = pressure.some.map(|stall| f64::from(stall.averages[0]) / 100.0);
        row(name, percent.map(|percent| format!("stalled {percent}% of the last 10 s")))?;
    }

    for (index, labels) in unsupported.chunks(3).enumerate() {
        let heading = if index == 0 { "unsupported here" } else { "" };
        writeln!(out, "{heading:28}{}", labels.join(", "))?;
    }
    Ok(())
}

/// Each distinct cgroup, with the controllers that share it.
fn cgroups(status: &Status) -> Vec<(Vec<&'static str>, String)> {
    let mut cgroups: Vec<(Vec<_>, String)> = Vec::new();
    for (controller, path, directories) in &status.cgroups {
        let (Some(hierarchy), Some(path)) = (status.snapshot.hierarchy(*controller), path) else {
            continue;
        };
        let unmounted = if directories.is_empty() { ", not mounted" } else { "" };
        let cgroup = format!("v{} {path}{unmounted}", hierarchy.version as u8);
        match cgroups.iter_mut().find(|(_, known)| *known == cgroup) {
            Some((controllers, _)) => controllers.push(controller.name()),
            None => cgroups.push((vec![controller.name()], cgroup)),
        }
    }
    cgroups
}

fn figure(value: Value, unit: Unit) -> Option<String> {
    Some(match (value, unit) {
        (Value::Unsupported, _) => return None,
        (Value::Unlimited, _) => "unlimited".into(),
        (Value::Known(bytes), Unit::Bytes) => Size(bytes).to_string(),
        (Value::Known(micros @ ..1_000_000), Unit::Micros) => {
            format!("{} ms", micros as f64 / 1000.0)
        }
        (Value::Known(micros), Unit::Micros) => {
            format!("{:.1} s", Duration::from_micros(micros).as_secs_f64())
        }
        (Value::Known(count), _) => count.to_string(),
    })
}
