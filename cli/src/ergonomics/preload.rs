//! What our preload shows a running JVM, going by the JVM's variables.

use super::running_jvm::RunningJvm;
use crate::quantity::PodLimits;
use crate::target::overrides;
use oslimits::Overrides;
use oslimits::internal::{lists_program, parse_switch};

pub struct Preload {
    overrides: Overrides,
    shows_memory: bool,
    shows_cpus: bool,
}

impl Preload {
    /// `None` if it is not loaded, or is told to leave this program alone.
    pub fn of(jvm: &RunningJvm) -> Option<Self> {
        let value =
            |name: &str| jvm.variable(name).map(<[u8]>::trim_ascii).filter(|it| !it.is_empty());
        let is_on = |name| value(name).and_then(parse_switch).unwrap_or(true);
        let is_listed = value("OSLIMITS_PRELOAD_PROGRAMS")
            .is_none_or(|list| jvm.program_paths().iter().any(|path| lists_program(list, path)));
        (jvm.has_preload && is_listed).then(|| Self {
            overrides: overrides::from_variables(value),
            shows_memory: is_on("OSLIMITS_PRELOAD_MEMORY_VIEWS"),
            shows_cpus: is_on("OSLIMITS_PRELOAD_CPU_VIEWS"),
        })
    }

    /// The limit that the JVM's operator has declared.
    pub fn memory_limit(&self) -> Option<u64> {
        self.overrides.memory_limit
    }

    /// What it shows as the machine, given the limits that the JVM's mounts let it read.
    pub fn shows(&self, visible: PodLimits) -> PodLimits {
        let reads_cgroups = self.overrides.use_container_support != Some(false);
        let visible = if reads_cgroups { visible } else { PodLimits::default() };
        let memory = visible.memory.into_iter().chain(self.memory_limit()).min();
        let count = self.overrides.active_processor_count.filter(|&count| count > 0);
        PodLimits {
            memory: memory.filter(|_| self.shows_memory),
            cpus: count.map(f64::from).or(visible.cpus).filter(|_| self.shows_cpus),
        }
    }
}
