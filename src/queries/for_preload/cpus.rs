//! The CPUs that the preload shows.

use crate::cache::{Fresh, Stamp, fingerprint};
use crate::cgroup::{Cgroup, Controller, Name, cpuset};
use crate::limits::processors;
use crate::probe::Probe;
use crate::procfs::cpu_list;
use crate::queries::tracker::Tracker;
use crate::queries::{self, LIMIT_NANOS, Miss};
use crate::sys::{Clock, Result, optional};

static CPUSET: Tracker = Tracker::new();
static CPU_LIMIT: Fresh<LIMIT_NANOS> = Fresh::empty();

/// What a quota, a cpuset or an override leaves of the CPUs. Affinity plays no part.
#[derive(Clone, Copy)]
pub struct CpuLimit {
    /// `None` if every online CPU of this machine is left.
    pub count: Option<u32>,
    /// The same for the processes of one cgroup, and unrelated between cgroups.
    pub cgroup_hash: u16,
    /// No read failed, and the variables could be read.
    pub is_certain: bool,
}

impl CpuLimit {
    /// The current limit, as fresh as the processor count.
    pub fn get() -> Self {
        let cached = CPU_LIMIT.get(Stamp::now(Clock::Coarse));
        Self::unpack(cached.unwrap_or_else(read_cpu_limit))
    }

    /// As one word, which is not 0 if the limit is certain or has a count.
    pub fn pack(self) -> u64 {
        u64::from(self.count.unwrap_or(0))
            | u64::from(self.cgroup_hash) << 32
            | u64::from(self.is_certain) << 48
    }

    /// Undoes [`pack`](Self::pack).
    pub fn unpack(word: u64) -> Self {
        Self {
            count: Some(word as u32).filter(|&count| count > 0),
            cgroup_hash: (word >> 32) as u16,
            is_certain: word >> 48 != 0,
        }
    }
}

#[cold]
#[inline(never)]
fn read_cpu_limit() -> u64 {
    let (miss, asked) = Miss::begin(Clock::Coarse);
    let probe = miss.probe();
    let mut limit = CpuLimit { count: None, cgroup_hash: 0, is_certain: miss.environment_was_read };
    // A tree often records its cpuset only as the affinity, which the program cannot narrow.
    let online = probe.is_live().then(|| processors::online(&probe).ok()).flatten();
    let host = online.map_or_else(|| processors::affinity(&probe), Ok);
    let quota = queries::processors::with_limits(&miss, &probe, asked, host, |limits| {
        // The site has the directory's inode, which differs where every container's path is `/`.
        limit.cgroup_hash = (fingerprint(bytemuck::bytes_of(&limits.site)) >> 32) as u16;
        limit.is_certain &= !limits.had_failures();
        u64::from(processors::count(limits).0)
    });
    limit.count = miss.settings.processor_count.or_else(|| {
        if !probe.is_live() {
            return host.ok().map(|_| processors::as_count(quota));
        }
        let cpuset =
            if miss.settings.limit_cpus_by_cgroup { cpuset_size(&probe, asked) } else { Ok(None) };
        limit.is_certain &= cpuset.is_ok();
        let least = quota.min(cpuset.ok().flatten().unwrap_or(quota));
        (least < host.ok()?).then(|| processors::as_count(least))
    });
    CPU_LIMIT.set(asked, limit.pack());
    limit.pack()
}

/// On v2 a cgroup without the controller has the cpuset of the nearest ancestor with it.
#[inline(never)]
fn cpuset_size(probe: &Probe, asked: Option<Stamp>) -> Result<Option<u64>> {
    let mut cgroup = Cgroup::NONE;
    CPUSET.follow(probe, Controller::Cpuset, asked, &mut cgroup)?;
    // Before Linux 3.17, v1 has no effective list.
    let files = [cpuset::EFFECTIVE_CPUS, Name(cpuset::CPUS.0, "")].map(cpuset::spellings);
    for level in cgroup.levels(probe) {
        for &file in files.as_flattened() {
            if let Some(size) = optional(level.read(file, cpu_list::count))? {
                return Ok(Some(size));
            }
        }
    }
    Ok(None)
}
