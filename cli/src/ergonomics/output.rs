//! A plan for people, and as JSON.

use super::planned::Planned;
use super::surprises::Surprise;
use oslimits::internal::text::Size;
use std::io::{self, Write};

pub fn to_json(planned: &Planned, surprises: &[Surprise]) -> serde_json::Value {
    let plan = &planned.plan;
    serde_json::json!({
        "gc": plan.collector.name(),
        "max_heap": plan.max_heap,
        "initial_heap": plan.initial_heap,
        "parallel_gc_threads": plan.parallel_gc_threads,
        "conc_gc_threads": plan.conc_gc_threads,
        "compiler_threads": plan.compiler_threads,
        "heap_reason": plan.heap_reason.name(),
        "physical_memory": plan.physical_memory,
        "processor_count": plan.processor_count,
        "warnings": surprises.iter().map(|surprise| surprise.name).collect::<Vec<_>>(),
        "jdk": planned.options.jdk.number(),
        "outside_heap": plan.outside_heap,
        "advised_max_heap": planned.advised_max_heap(),
    })
}

pub fn write_plain(
    out: &mut impl Write,
    planned: &Planned,
    surprises: &[Surprise],
) -> io::Result<()> {
    let Planned { plan, machine, .. } = planned;
    let limit = if machine.is_memory_limited { "a limit" } else { "no limit" };
    let quota = machine.cpu_quota.map_or("no quota".into(), |cpus| format!("a quota of {cpus}"));
    let running = planned.version.map(|version| format!(" (the process runs {version})"));
    for (name, value) in [
        ("JDK", format!("{}{}", planned.options.jdk.number(), running.unwrap_or_default())),
        ("memory", format!("{} ({limit})", Size(plan.physical_memory))),
        ("processors", format!("{} ({quota})", plan.processor_count)),
        ("collector", plan.collector.name().into()),
        ("maximum heap", format!("{} ({})", Size(plan.max_heap), plan.heap_reason)),
        ("initial heap", Size(plan.initial_heap).to_string()),
        ("outside the heap", format!("about {}", planned.outside_heap())),
        ("parallel GC threads", plan.parallel_gc_threads.to_string()),
        ("concurrent GC threads", plan.conc_gc_threads.to_string()),
        ("compiler threads", plan.compiler_threads.to_string()),
    ] {
        writeln!(out, "{name:23}{value}")?;
    }
    surprises.iter().try_for_each(|it| writeln!(out, "\nnote: {}\n      {}", it.fact, it.advice))
}
