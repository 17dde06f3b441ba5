//! `oslimits ergonomics`

mod surprises;

use oslimits::ergonomics::{self, Machine, Options, Plan, Policy};
use oslimits::text::Size;
use std::ffi::OsString;
use std::io::{self, Write};

/// Show how a VM would size its heap and threads, here or in a pod
///
/// Options also come from JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS and _JAVA_OPTIONS, in HotSpot's order.
#[derive(clap::Args)]
pub struct Ergonomics {
    /// How to choose the maximum heap where no -Xmx sets it
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    policy: PolicyName,
    /// Plan for this memory limit, such as 512Mi or 2g
    #[arg(long, value_name = "SIZE", value_parser = |text: &str| oslimits::parse_size(text))]
    memory: Option<u64>,
    /// Plan for this CPU limit, such as 2, 1.5 or 1500m
    #[arg(long, value_name = "N", value_parser = crate::cpus::parse_cpus)]
    cpus: Option<f64>,
    /// Print one JSON object, with sizes in bytes
    #[arg(long)]
    json: bool,
    /// The VM's options, such as -Xmx1g or -XX:MaxRAMPercentage=75
    #[arg(last = true, value_name = "OPTIONS")]
    options: Vec<OsString>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum PolicyName {
    /// Exactly as OpenJDK 25 does
    #[default]
    Hotspot,
    /// The same, but 75% of a memory limit
    Container,
    /// A quarter of memory, from 256 MiB to 4 GiB
    Capped,
    /// Capped under a memory limit, and otherwise 256 MiB
    Embedded,
}

impl Ergonomics {
    pub fn run(&self, out: &mut impl Write) -> anyhow::Result<()> {
        let mut options = Options::default().or_environment();
        options
            .parse_with_java_variables(self.options.iter().map(|word| word.as_encoded_bytes()))?;
        let machine = self.machine(&options);
        let policy = match self.policy {
            PolicyName::Hotspot => Policy::Hotspot,
            PolicyName::Container => Policy::Container,
            PolicyName::Capped => Policy::Capped,
            PolicyName::Embedded => Policy::Embedded,
        };
        let plan = ergonomics::plan(&machine, &options, policy)?;
        let mut surprises = surprises::list(&plan, &machine, policy);
        if (self.memory.is_some() || self.cpus.is_some()) && ignores_limits(&options) {
            surprises.push(surprises::limits_ignored());
        }
        surprises.extend(surprises::skipped_options(&self.options));
        if self.json {
            return Ok(writeln!(out, "{}", as_json(&plan, &surprises))?);
        }
        Ok(write_plain(out, &plan, &machine, &surprises)?)
    }

    /// This process, with whatever part of a pod's shape was given in its place.
    fn machine(&self, options: &Options) -> Machine {
        let mut machine = Machine::current(&options.overrides);
        machine.cpu_quota = self.cpus.or(machine.cpu_quota);
        if ignores_limits(options) {
            return machine;
        }
        if let Some(limit) = self.memory {
            (machine.physical_memory, machine.is_memory_limited) = (limit, true);
            machine.address_space_limit = None;
        }
        if let Some(quota) = self.cpus {
            machine.processor_count = quota.ceil() as u32;
        }
        machine
    }
}

fn ignores_limits(options: &Options) -> bool {
    options.overrides.use_container_support == Some(false)
}

fn as_json(plan: &Plan, surprises: &[surprises::Surprise]) -> serde_json::Value {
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
    })
}

fn write_plain(
    out: &mut impl Write,
    plan: &Plan,
    machine: &Machine,
    surprises: &[surprises::Surprise],
) -> io::Result<()> {
    let limit = if machine.is_memory_limited { "a limit" } else { "no limit" };
    let quota = machine.cpu_quota.map_or("no quota".into(), |cpus| format!("a quota of {cpus}"));
    for (name, value) in [
        ("memory", format!("{} ({limit})", Size(plan.physical_memory))),
        ("processors", format!("{} ({quota})", plan.processor_count)),
        ("collector", plan.collector.name().into()),
        ("maximum heap", format!("{} ({})", Size(plan.max_heap), plan.heap_reason)),
        ("initial heap", Size(plan.initial_heap).to_string()),
        ("parallel GC threads", plan.parallel_gc_threads.to_string()),
        ("concurrent GC threads", plan.conc_gc_threads.to_string()),
        ("compiler threads", plan.compiler_threads.to_string()),
    ] {
        writeln!(out, "{name:23}{value}")?;
    }
    surprises.iter().try_for_each(|it| writeln!(out, "\nnote: {}\n      {}", it.fact, it.advice))
}
