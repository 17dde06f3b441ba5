//! The memory that is charged to the job's cgroup, and how much of it is the job's.

use super::pages::Pages;
use super::processes::Processes;
use crate::target::{ids_in, system_path};
use oslimits::internal::{Contents, Level};
use oslimits::report::Figure;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

/// A container has a few processes beside its job, such as a shell and `tee`. Each sample reads them.
const MOST_OTHERS: usize = 8;
/// If those have grown or shrunk by more than this, the cgroup's gain is too far from the job's.
const MOST_CHANGE_OF_OTHERS: u64 = 4 << 20;

#[derive(Default)]
pub struct Charged {
    /// What the kernel cannot take back without swap.
    pub held: u64,
    /// These two include cache.
    pub usage: u64,
    pub high_water: u64,
    /// The cgroup's processes. They are read only while the job may be alone there.
    members: Option<BTreeSet<u32>>,
}

/// What the cgroup held when the job started, and what its other processes held.
#[derive(Clone, Copy)]
pub struct Start {
    held: u64,
    of_others: u64,
}

impl Charged {
    pub fn read(cgroup: &Level, with_members: bool) -> Option<Self> {
        let mut stat = Contents::default();
        cgroup.read_contents(&mut stat)?;
        let [kernel, sockets] = cgroup.kernel_and_socket_memory();
        // In this order, a usage that is still growing is not taken for a peak that has passed.
        let [high_water, usage, swap] =
            [Figure::MemoryPeak, Figure::MemoryUsage, Figure::SwapUsage]
                .map(|figure| cgroup.figure(figure).known().unwrap_or(0));
        let sum = |parts: &[u64]| parts.iter().copied().fold(0, u64::saturating_add);
        let reclaimable = sum(&[stat.active_file, stat.inactive_file, stat.reclaimable_slab]);
        let held =
            sum(&[stat.anonymous, stat.cache, kernel, sockets, swap]).saturating_sub(reclaimable);
        let list = with_members.then(|| ids_in(directory(cgroup).join("cgroup.procs")));
        Some(Self { held, usage, high_water, members: list.flatten().map(BTreeSet::from_iter) })
    }

    /// Takes this reading as the start. `None` if the job will not be alone in the cgroup.
    pub fn as_start(&self) -> Option<Start> {
        Some(Start { held: self.held, of_others: self.of_others(|_| false)? })
    }

    /// What the cgroup has gained. `None` if one of the job's processes has left it, or if others
    /// there have taken or freed memory.
    pub fn gain_since(&self, start: Start, job: &Processes) -> Option<u64> {
        let members = self.members.as_ref()?;
        let mut known = job.running.values().filter(|it| it.earlier.is_some());
        known.all(|it| members.contains(&it.id)).then_some(())?;
        let change = self.of_others(|id| job.running.contains_key(&id))?.abs_diff(start.of_others);
        (change <= MOST_CHANGE_OF_OTHERS).then(|| self.held.saturating_sub(start.held))
    }

    /// The memory of the members that are not the job's. `None` if they are many, or cannot be seen.
    fn of_others(&self, is_jobs: impl Fn(u32) -> bool) -> Option<u64> {
        let members = self.members.as_ref()?;
        let others = members.iter().filter(|&&id| !is_jobs(id) && id != std::process::id());
        let running = others.filter_map(|id| Pages::read(&format!("/proc/{id}")));
        let sizes: Vec<_> = running.map(|pages| pages.needed()).take(MOST_OTHERS + 1).collect();
        // A process in another pid namespace is listed as 0.
        (sizes.len() <= MOST_OTHERS && !members.contains(&0)).then(|| sizes.iter().sum())
    }
}

/// Whether it has no child cgroups, whose memory would count too. Each adds a link to the directory.
pub fn is_leaf(cgroup: &Level) -> bool {
    directory(cgroup).metadata().is_ok_and(|it| it.nlink() <= 2)
}

fn directory(cgroup: &Level) -> PathBuf {
    system_path(OsStr::from_bytes(cgroup.directory))
}
