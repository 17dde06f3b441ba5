//! `oslimits ergonomics`

mod bounds;
mod output;
mod planned;
mod preload;
mod running_jvm;
mod scene;
mod sight;
mod surprises;
mod typed;
mod version;

pub use scene::Scene;

use crate::quantity::{PodLimits, parse_cpus, parse_limits, parse_memory};
use crate::target::{Files, Target};
use oslimits::ergonomics::{self, CommandLine, Jdk, Machine, Options, Policy};
use planned::Planned;
use preload::Preload;
use running_jvm::RunningJvm;
use sight::Viewer;
use std::ffi::OsString;
use std::io::Write;
use version::Version;

/// Show how a VM would size its heap and threads, here or in a pod
///
/// Options also come from JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS and _JAVA_OPTIONS, in HotSpot's order.
/// With --pid, the limits, the arguments, those variables and the version are a running JVM's.
#[derive(clap::Args)]
pub struct Ergonomics {
    /// How to choose the maximum heap where no -Xmx sets it
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    policy: PolicyName,
    /// The OpenJDK to plan for: 8, 11, 17, 21, 25, 26 or 27 [default: 25, or that of --pid]
    #[arg(long, value_name = "RELEASE", value_parser = parse_jdk)]
    jdk: Option<Jdk>,
    /// Plan for a pod's limits as Kubernetes spells them, such as cpu=1500m,memory=1800M
    #[arg(long, value_parser = parse_limits, conflicts_with_all = ["memory", "cpus"])]
    limits: Option<PodLimits>,
    /// Plan for this memory limit, such as 512Mi or 2g; every unit is a power of 1024
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<u64>,
    /// Plan for this CPU limit, such as 2, 1.5 or 1500m
    #[arg(long, value_name = "N", value_parser = parse_cpus)]
    cpus: Option<f64>,
    /// Print one JSON object, with sizes in bytes
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
    /// The VM's options, such as -Xmx1g, or a whole java command
    #[arg(last = true, value_name = "OPTIONS")]
    options: Vec<OsString>,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum PolicyName {
    /// Exactly as OpenJDK does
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
        let typed = typed::options(&self.options)?;
        let typed: Vec<_> = typed.iter().map(Vec::as_slice).collect();
        let planned = self.plan(&typed)?;
        let surprises = surprises::list(&planned, &typed);
        Ok(if self.json {
            writeln!(out, "{}", output::to_json(&planned, &surprises))
        } else {
            output::write_plain(out, &planned, &surprises)
        }?)
    }

    fn plan(&self, typed: &[&[u8]]) -> anyhow::Result<Planned> {
        let scene = self.target.record(&Files::default(), Scene::read)?;
        let jvm = self.target.pid().map(RunningJvm::read).transpose()?;
        let running = jvm.as_ref().and_then(|jvm| jvm.version);
        let jdk = self.jdk.or(running.map(Version::nearest_jdk)).unwrap_or_default();
        let options = options(jdk, jvm.as_ref(), typed)?;
        let ignores_limits = options.overrides.use_container_support == Some(false);
        let given = self.limits.unwrap_or(PodLimits { cpus: self.cpus, memory: self.memory });
        // Limits that are given without a target are those of a pod elsewhere.
        let is_here = self.target.is_named() || given.memory.is_none();

        let preload = jvm.as_ref().and_then(Preload::of);
        let viewer = Viewer {
            version: self.version(jvm.as_ref()),
            running: jvm.as_ref(),
            preload: preload.as_ref(),
        };
        let (sight, real) = (viewer.look(&scene, ignores_limits), scene.limits());
        let blindness = sight.obstacle.filter(|_| is_here);
        let mut machine = if jvm.is_some() || self.target.is_cgroup() || blindness.is_some() {
            let host = Machine::host(scene.snapshot.host.physical_memory, scene.allowed_cpus);
            under(sight.limits, host)
        } else {
            Machine::current(&options.overrides)
        };
        if !ignores_limits {
            machine.physical_memory = given.memory.unwrap_or(machine.physical_memory);
            machine.is_memory_limited |= given.memory.is_some();
            machine.processor_count =
                given.cpus.map_or(machine.processor_count, |it| it.ceil() as u32);
        }
        machine.cpu_quota = given.cpus.or(real.cpus).or(machine.cpu_quota);
        let own_limit = machine.address_space_limit.filter(|_| !self.target.is_named());
        let address_space = scene.ceilings.address_space.map(|it| it.limit).or(own_limit);
        machine.address_space_limit = address_space.filter(|_| is_here);

        let declared = preload.as_ref().and_then(Preload::memory_limit);
        let limits = real.memory.into_iter().chain(declared);
        let real_memory =
            given.memory.unwrap_or(limits.fold(scene.snapshot.physical_memory, u64::min));
        let plan = ergonomics::plan(&machine, &options, self.policy.into())?;
        let mut bounds = bounds::list(&scene, &plan, &options, jvm.is_some());
        bounds.retain(|bound| is_here && bound.usable < real_memory);
        Ok(Planned {
            plan,
            options,
            machine,
            real_memory,
            bounds,
            may_have_hidden_limit: scene.hides_ancestors
                && !scene.snapshot.is_memory_limited()
                && given.memory.or(declared).is_none(),
            ignores_limits: ignores_limits && [given, real] != [PodLimits::default(); 2],
            blindness,
            version: running,
            guesses_jdk: jvm.is_some()
                && self.jdk.is_none()
                && running.is_none_or(|version| version.release != jdk.number()),
        })
    }

    /// The OpenJDK whose way of reading limits applies. `None` for a VM that asks our library, which is
    /// what the policies other than `hotspot` are for.
    fn version(&self, jvm: Option<&RunningJvm>) -> Option<Version> {
        let running = jvm.and_then(|jvm| jvm.version);
        match self.jdk {
            Some(jdk) => running.filter(|it| it.release == jdk.number()).or(Some(jdk.into())),
            None if jvm.is_some() => running,
            None => (self.policy == PolicyName::Hotspot).then(|| Jdk::default().into()),
        }
    }
}

/// `machine`, with its memory and CPUs lowered to the `limits`.
fn under(limits: PodLimits, mut machine: Machine) -> Machine {
    if let Some(limit) = limits.memory.filter(|&limit| limit < machine.physical_memory) {
        (machine.physical_memory, machine.is_memory_limited) = (limit, true);
    }
    let by_quota = limits.cpus.map_or(u32::MAX, |quota| quota.ceil() as u32);
    machine.processor_count = machine.processor_count.min(by_quota);
    machine
}

impl From<PolicyName> for Policy {
    fn from(name: PolicyName) -> Self {
        match name {
            PolicyName::Hotspot => Self::Hotspot,
            PolicyName::Container => Self::Container,
            PolicyName::Capped => Self::Capped,
            PolicyName::Embedded => Self::Embedded,
        }
    }
}

/// `typed` follows a running JVM's own options, to show what a change would do.
fn options(jdk: Jdk, jvm: Option<&RunningJvm>, typed: &[&[u8]]) -> anyhow::Result<Options> {
    let mut options = Options::default().or_environment();
    options.jdk = jdk;
    let typed = typed.iter().copied();
    let Some(jvm) = jvm else {
        options.parse_java_command(typed)?;
        return Ok(options);
    };
    let look_up =
        |name: &str, take: &mut dyn FnMut(&[u8])| jvm.variable(name).into_iter().for_each(take);
    let line = CommandLine { variables: Some(&look_up), is_java: true, text: b"" };
    line.parse(&mut options, CommandLine::vm_arguments(jvm.arguments()).chain(typed))?;
    Ok(options)
}

fn parse_jdk(text: &str) -> Result<Jdk, &'static str> {
    let number = if text.trim() == "1.8" { Some(8) } else { text.trim().parse().ok() };
    number.and_then(Jdk::from_number).ok_or("expected 8, 11, 17, 21, 25, 26 or 27")
}
