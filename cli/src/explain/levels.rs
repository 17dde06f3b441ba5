//! The figures of each directory of a hierarchy.

use crate::target::View;
use oslimits::internal::{self, text::Escaped};
use oslimits::report::{Controller, Figure, Value};

/// One directory of a controller's hierarchy. Only that controller's figures are read.
#[derive(Default)]
pub struct Level {
    /// 0 for the process's own cgroup, 1 for its parent, and so on.
    pub index: u32,
    /// As it is shown.
    pub directory: String,
    pub memory: Memory,
    pub cpu_quota: Value,
    pub quota_cpus: Option<f64>,
    pub cpu_period: Option<u64>,
    pub cpu_weight: Option<u64>,
    pub limits_io: bool,
    pub task_limit: Option<u64>,
    pub tasks: Option<u64>,
    pub lifetime: Counts,
    pub recent: Counts,
}

/// Sizes are in bytes.
#[derive(Default)]
pub struct Memory {
    pub limit: Value,
    pub high: Option<u64>,
    pub usage: Option<u64>,
    pub peak: Option<u64>,
    pub swap: u64,
    /// How often usage ran into the level's own limits, even if reclaim then made room.
    pub limit_hits: Option<u64>,
    /// Processes killed here, by whatever limit or by the host. On v2 that includes the levels below.
    pub kills: Option<u64>,
    /// How often reclaim failed under the limit of this level or of one below. v2 only.
    pub exhaustions: Option<u64>,
    /// The same for this level's limit alone.
    pub own_exhaustions: Option<u64>,
    pub contents: Contents,
}

/// What the usage is made of.
#[derive(Default)]
pub struct Contents {
    pub anonymous: u64,
    /// tmpfs and shared memory.
    pub shared: u64,
    /// File cache, also what is locked.
    pub cache: u64,
    pub reclaimable_cache: u64,
    pub kernel: u64,
    pub reclaimable_slab: u64,
    /// v1 charges these to another limit.
    pub sockets: u64,
}

/// How often a level ran into the limit that holds it back: `memory.high`, its quota or `pids.max`.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub hits: u64,
    /// The periods in which it ran, for a quota.
    pub periods: u64,
}

/// From the process's own cgroup up.
pub fn read(view: &View, controller: Controller) -> Vec<Level> {
    view.levels(controller, |source| {
        let known = |figure| source.figure(figure).known();
        let count = |figure| known(figure).unwrap_or(0);
        let directory = Escaped(source.directory).to_string();
        let mut level = Level { index: source.index, directory, ..Level::default() };
        match controller {
            Controller::Memory => {
                level.memory = Memory::read(source);
                level.lifetime.hits = count(Figure::MemoryThrottleHits);
            }
            Controller::Cpu => {
                level.cpu_quota = source.figure(Figure::CpuQuota);
                level.quota_cpus = source.quota_cpus();
                level.cpu_period = known(Figure::CpuPeriod);
                level.cpu_weight = known(Figure::CpuWeight);
                level.lifetime.hits = count(Figure::CpuThrottledPeriods);
                level.lifetime.periods = count(Figure::CpuPeriods);
            }
            Controller::Pids => {
                (level.task_limit, level.tasks) = (known(Figure::TaskLimit), known(Figure::Tasks));
                level.lifetime.hits = count(Figure::TaskLimitHits);
            }
            Controller::Blkio => level.limits_io = source.limits_io(),
            Controller::Cpuacct | Controller::Cpuset | Controller::Pressure | _ => {}
        }
        Level { recent: level.lifetime, ..level }
    })
}

impl Memory {
    fn read(level: &internal::Level) -> Self {
        let known = |figure| level.figure(figure).known();
        let [exhaustions, own_exhaustions] = level.exhaustions();
        Self {
            limit: level.figure(Figure::MemoryLimit),
            high: known(Figure::MemoryThrottleLimit),
            usage: known(Figure::MemoryUsage),
            peak: known(Figure::MemoryPeak),
            swap: known(Figure::SwapUsage).unwrap_or(0),
            limit_hits: known(Figure::MemoryLimitHits),
            kills: level.counted_kills(),
            exhaustions,
            own_exhaustions,
            contents: Contents::read(level),
        }
    }

    /// The file cache and the slab that the kernel can take back.
    pub fn reclaimable(&self) -> u64 {
        let Contents { reclaimable_cache, reclaimable_slab, .. } = self.contents;
        reclaimable_cache.saturating_add(reclaimable_slab).min(self.usage.unwrap_or(0))
    }

    /// The rest of the usage.
    pub fn held(&self) -> Option<u64> {
        Some(self.usage? - self.reclaimable())
    }
}

impl Contents {
    fn read(level: &internal::Level) -> Self {
        let mut stat = internal::Contents::default();
        level.read_contents(&mut stat);
        let [kernel, sockets] = level.kernel_and_socket_memory();
        Self {
            anonymous: stat.anonymous,
            shared: stat.shared,
            cache: stat.cache.saturating_sub(stat.shared),
            reclaimable_cache: stat.inactive_file.saturating_add(stat.active_file),
            kernel: level.figure(Figure::KernelMemoryUsage).known().unwrap_or(kernel),
            reclaimable_slab: stat.reclaimable_slab,
            sockets,
        }
    }
}

impl Level {
    pub fn tasks_left(&self) -> Option<u64> {
        Some(self.task_limit?.saturating_sub(self.tasks?))
    }
}

impl Counts {
    /// In what percentage of its periods the level ran out of quota, if it has had any.
    pub fn throttled_percent(self) -> Option<f64> {
        (self.periods > 0).then(|| 100.0 * self.hits as f64 / self.periods as f64)
    }
}
