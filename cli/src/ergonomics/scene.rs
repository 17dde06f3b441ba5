//! All that a plan needs to know of its target, apart from a running JVM's own files.

use crate::quantity::PodLimits;
use crate::target::{Ceilings, View};
use oslimits::internal::Level;
use oslimits::report::{Controller, Figure, Snapshot, Source, Version};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub struct Scene {
    pub snapshot: Snapshot,
    /// How many CPUs the affinity mask has.
    pub allowed_cpus: u32,
    pub memory: Hierarchy<u64>,
    /// Its limits are quotas, in CPUs.
    pub cpu: Hierarchy<f64>,
    pub ceilings: Ceilings,
    pub hides_ancestors: bool,
    /// The text of `/proc/cgroups`.
    pub listed_controllers: Option<String>,
    pub mountinfo_lists_a_cgroup: bool,
}

pub struct Hierarchy<T> {
    pub version: Option<Version>,
    /// From the target's own up.
    pub levels: Vec<Directory<T>>,
}

pub struct Directory<T> {
    pub path: PathBuf,
    /// `None` if there is no limit, or if it is not below the machine's memory or CPUs.
    pub limit: Option<T>,
    /// The text of v2's `cgroup.controllers`.
    pub controllers: Option<String>,
}

impl<T: Copy + PartialOrd> Hierarchy<T> {
    fn read(view: &View, controller: Controller, whole: T, limit: fn(&Level) -> Option<T>) -> Self {
        let levels = view.levels(controller, |level| Directory {
            path: OsStr::from_bytes(level.directory).into(),
            limit: limit(level).filter(|&limit| limit < whole),
            controllers: view.text(level.directory, "cgroup.controllers"),
        });
        Self { version: view.inspector.version(controller), levels }
    }

    /// The tightest limit of the nearest `count` levels.
    pub fn tightest(&self, count: usize) -> Option<T> {
        let limits = self.levels.iter().take(count).filter_map(|level| level.limit);
        limits.reduce(|a, b| if b < a { b } else { a })
    }
}

impl Scene {
    pub fn read(view: &View) -> Self {
        let snapshot = view.inspector.snapshot();
        let allowed_cpus = view.allowed_cpus().try_into().unwrap_or(u32::MAX);
        let limit = |level: &Level| level.figure(Figure::MemoryLimit).known();
        Self {
            memory: Hierarchy::read(view, Controller::Memory, snapshot.host.physical_memory, limit),
            cpu: Hierarchy::read(view, Controller::Cpu, allowed_cpus.into(), |it| it.quota_cpus()),
            snapshot,
            allowed_cpus,
            ceilings: Ceilings::read(view),
            hides_ancestors: view.hides_ancestors(),
            listed_controllers: view.text(b"/proc", "cgroups"),
            mountinfo_lists_a_cgroup: view.mounts().iter().any(|mount| mount.is_cgroup()),
        }
    }

    /// What the kernel enforces.
    pub fn limits(&self) -> PodLimits {
        self.limits_within(usize::MAX, usize::MAX)
    }

    /// What our library finds, if it can see that many levels of each hierarchy.
    pub fn limits_within(&self, memory_levels: usize, cpu_levels: usize) -> PodLimits {
        let is_of_no_level = !matches!(
            self.snapshot.physical_memory_source,
            Source::Host | Source::Override | Source::Cgroup { .. }
        );
        let other = is_of_no_level.then_some(self.snapshot.physical_memory);
        PodLimits {
            memory: other.or(self.memory.tightest(memory_levels)),
            cpus: self.cpu.tightest(cpu_levels),
        }
    }
}
