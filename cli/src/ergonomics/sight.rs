//! Which of its cgroup's limits a JVM can see.

use super::preload::Preload;
use super::running_jvm::RunningJvm;
use super::scene::{Hierarchy, Scene};
use super::version::Version;
use crate::quantity::PodLimits;
use crate::target::system_path;
use oslimits::report::{self, Source};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

const ALL_LEVELS: usize = usize::MAX;

/// The VM that reads the limits. If all three are `None`, it sees all that the tool sees.
#[derive(Clone, Copy)]
pub struct Viewer<'a> {
    pub version: Option<Version>,
    pub running: Option<&'a RunningJvm>,
    pub preload: Option<&'a Preload>,
}

pub struct Sight {
    pub limits: PodLimits,
    /// Why it misses a limit, if it does, as the start of a sentence.
    pub obstacle: Option<String>,
}

/// How many levels of a hierarchy are seen, from the process's own up, and why no more.
struct Horizon(usize, String);

impl Viewer<'_> {
    /// A JVM that `ignores_limits` reads no cgroup itself, but a preload still does.
    pub fn look(self, scene: &Scene, ignores_limits: bool) -> Sight {
        let is_v1 = scene.memory.version == Some(report::Version::V1);
        // On v1, `memory.stat` tells of every ancestor's limit.
        let memory_mounted = if is_v1 { ALL_LEVELS } else { self.mounted(&scene.memory) };
        let cpu_mounted = self.mounted(&scene.cpu);
        // An older JVM reads that figure only if its own cgroup has no limit.
        let reads_inherited = is_v1 && scene.memory.tightest(1).is_none();
        let memory = self.horizon(scene, &scene.memory, memory_mounted, reads_inherited);
        let cpu = self.horizon(scene, &scene.cpu, cpu_mounted, false);

        let mut own = scene.limits_within(memory.0, cpu.0);
        let source = scene.snapshot.physical_memory_source;
        if self.version.is_some() && (source != Source::HiddenAncestor || memory.0 != ALL_LEVELS) {
            own.memory = scene.memory.tightest(memory.0);
        }
        let own = if ignores_limits { PodLimits::default() } else { own };
        let shown =
            self.preload.map(|it| it.shows(scene.limits_within(memory_mounted, cpu_mounted)));
        let shown = shown.unwrap_or_default();
        let limits = PodLimits {
            memory: own.memory.into_iter().chain(shown.memory).min(),
            cpus: own.cpus.into_iter().chain(shown.cpus).reduce(f64::min),
        };

        let real = scene.limits();
        let misses_memory =
            real.memory.is_some_and(|real| limits.memory.is_none_or(|it| it > real));
        let misses_quota =
            real.cpus.is_some_and(|real| limits.cpus.is_none_or(|it| it.ceil() > real.ceil()));
        let obstacle = match memory {
            _ if ignores_limits => None,
            Horizon(ALL_LEVELS, _) if misses_memory => {
                Some(format!("HotSpot does not look at {source}"))
            }
            Horizon(_, why) if misses_memory => Some(why),
            _ => misses_quota.then_some(cpu.1),
        };
        Sight { limits, obstacle }
    }

    /// How many levels a running JVM's own mount shows.
    fn mounted<T>(self, hierarchy: &Hierarchy<T>) -> usize {
        let mount = match hierarchy.version {
            Some(report::Version::V1) => "root/sys/fs/cgroup/cpu",
            _ => "root/sys/fs/cgroup",
        };
        let top = self.running.and_then(|jvm| identity(&jvm.directory.join(mount)));
        let mut levels = hierarchy.levels.iter().map(|level| identity(&system_path(&level.path)));
        let level = top.and_then(|top| levels.position(|level| level == Some(top)));
        level.map(|it| it + 1).filter(|&count| count < hierarchy.levels.len()).unwrap_or(ALL_LEVELS)
    }

    fn horizon<T>(
        self,
        scene: &Scene,
        hierarchy: &Hierarchy<T>,
        mounted: usize,
        reads_inherited: bool,
    ) -> Horizon {
        if let Some((version, cgroups)) = self.version.zip(hierarchy.version) {
            let top = hierarchy.levels.iter().take(mounted).next_back();
            let enabled = top.and_then(|top| top.controllers.as_deref());
            if let Some(why) = gives_up(version, cgroups, scene, enabled) {
                return Horizon(0, format!("JDK {version} {why}"));
            }
            if !version.reads_ancestors() && !reads_inherited {
                return Horizon(1, format!("JDK {version} does not look above its own cgroup"));
            }
        }
        Horizon(mounted, "Its container hides the cgroups above its own".into())
    }
}

/// Why HotSpot reads no limit at all. `enabled` is the `cgroup.controllers` at its mount's top.
fn gives_up(
    version: Version,
    cgroups: report::Version,
    scene: &Scene,
    enabled: Option<&str>,
) -> Option<String> {
    if !version.reads(cgroups) {
        return Some(format!("cannot read cgroup v{}", cgroups as u8));
    }
    if !scene.mountinfo_lists_a_cgroup {
        return Some("finds no cgroup mount in /proc/self/mountinfo".into());
    }
    if scene.memory.version.zip(scene.cpu.version).is_some_and(|(memory, cpu)| memory != cpu) {
        return Some("cannot read controllers that are split between cgroup v1 and v2".into());
    }
    let needs = |name, file| format!("needs the {name} controller in {file}");
    if cgroups == report::Version::V2 && version.reads_controllers_file() {
        let enabled = enabled?;
        let is_missing = |name: &&str| !enabled.split_whitespace().any(|it| it == *name);
        return Some(needs(["memory", "cpu"].into_iter().find(is_missing)?, "cgroup.controllers"));
    }
    // From Linux 6.12 this file may omit controllers that work. Its last column is 1 if one is enabled.
    let listed = scene.listed_controllers.as_deref()?;
    let is_missing = |name: &&str| {
        let mut rows = listed.lines().map(str::split_whitespace);
        !rows.any(|mut row| row.next() == Some(name) && row.last() == Some("1"))
    };
    let required = ["memory", "cpu", "cpuacct"].into_iter();
    let mut required = required.chain(version.needs_cpuset().then_some("cpuset"));
    required.find(is_missing).map(|it| needs(it, "/proc/cgroups"))
}

fn identity(directory: &Path) -> Option<(u64, u64)> {
    fs::metadata(directory).ok().map(|it| (it.dev(), it.ino()))
}
