//! The figures of each directory of a hierarchy.

use crate::target::{View, number};
use oslimits::internal::{self, file_cache_and_given_back, text::Escaped};
use oslimits::report::{Controller, Figure, Value};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// The smallest page size. A capture does not record the real one.
const PAGE: u64 = 4096;

/// One directory of a controller's hierarchy. Only that controller's figures are read.
#[derive(Default)]
pub struct Level {
    /// 0 for the process's own cgroup, 1 for its parent, and so on.
    pub index: u32,
    /// The path, escaped for output.
    pub directory: String,
    pub path: PathBuf,
    pub memory: Memory,
    pub cpu_quota: Value,
    pub quota_cpus: Option<f64>,
    pub cpu_period: Option<u64>,
    pub cpu_weight: Option<u64>,
    pub limits_io: bool,
    pub task_limit: Option<u64>,
    pub tasks: Option<u64>,
    pub task_peak: Option<u64>,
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
    /// How often usage ran into the level's own limits, even if reclaim then freed enough.
    pub limit_hits: Option<u64>,
    /// Processes killed here, by whatever limit or by the host. On v2 that includes the levels below.
    pub kills: Option<u64>,
    /// How often reclaim failed under the limit of this level or of one below. v2 only.
    pub exhaustions: Option<u64>,
    /// The same for this level's limit alone.
    pub own_exhaustions: Option<u64>,
    /// Whether `memory.oom.group` is set, so that one shortage kills all of its processes.
    pub dies_as_group: bool,
    /// How often that has happened here or below. From Linux 5.17 on.
    pub group_kills: Option<u64>,
    pub contents: Contents,
}

/// What the usage is made of.
#[derive(Default)]
pub struct Contents {
    pub anonymous: u64,
    /// The part of `anonymous` that was given back with `MADV_FREE`.
    pub given_back: u64,
    /// tmpfs and shared memory.
    pub shared: u64,
    /// At least this much of `shared` is mapped. The kernel has one figure for it and mapped files.
    pub mapped_shared: u64,
    /// File cache, including pages that are locked in memory.
    pub cache: u64,
    pub reclaimable_cache: u64,
    pub kernel: u64,
    pub reclaimable_slab: u64,
    /// Socket buffers. v1 charges them to a separate limit.
    pub sockets: u64,
}

/// What has happened in a level, over its lifetime or in a sample.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// How often it ran into the limit that holds it back: `memory.high`, its quota or `pids.max`.
    pub hits: u64,
    /// The quota's periods in which it ran.
    pub periods: u64,
    /// In microseconds, summed over the CPUs.
    pub cpu_time: Option<u64>,
    /// How long it waited for its own quota or an ancestor's, in the same unit. From Linux 6.6 on.
    pub throttled_by_any: Option<u64>,
    /// How long it waited for its own quota.
    pub throttled_by_own: u64,
    /// How often it had to reclaim under its own memory limits. v2 only.
    pub reclaims: Option<u64>,
    /// Pages of files that were reclaimed, and had to be read again.
    pub pages_read_again: Option<u64>,
    /// About how many pages went to swap: those that are there, and those that have come back.
    pub pages_swapped: Option<u64>,
}

/// From the process's own cgroup up.
pub fn read(view: &View, controller: Controller) -> Vec<Level> {
    view.levels(controller, |source| {
        let known = |figure| source.figure(figure).known();
        let count = |figure| known(figure).unwrap_or(0);
        let directory = Escaped(source.directory).to_string();
        let text = |name| view.text(source.directory, name).unwrap_or_default();
        let path = OsStr::from_bytes(source.directory).into();
        let mut level = Level { index: source.index, directory, path, ..Level::default() };
        match controller {
            Controller::Memory => {
                let (memory, stat) = (Memory::read(source, text), text("memory.stat"));
                level.lifetime.reclaims = memory.exhaustions.and(memory.limit_hits);
                level.lifetime.pages_read_again = number(&stat, "workingset_refault_file ");
                level.lifetime.pages_swapped = number(&stat, "workingset_refault_anon ")
                    .map(|back| back.saturating_add(memory.swap / PAGE));
                level.memory = memory;
                level.lifetime.hits = count(Figure::MemoryThrottleHits);
            }
            Controller::Cpu => {
                // Read first, so that a period which ends in between is not blamed on an ancestor.
                level.lifetime.throttled_by_any = throttled_by_any(view, source.directory);
                level.lifetime.throttled_by_own = count(Figure::CpuThrottledTime);
                level.lifetime.cpu_time = known(Figure::CpuTime);
                level.cpu_quota = source.figure(Figure::CpuQuota);
                level.quota_cpus = source.quota_cpus();
                level.cpu_period = known(Figure::CpuPeriod);
                level.cpu_weight = known(Figure::CpuWeight);
                level.lifetime.hits = count(Figure::CpuThrottledPeriods);
                level.lifetime.periods = count(Figure::CpuPeriods);
            }
            Controller::Pids => {
                (level.task_limit, level.tasks) = (known(Figure::TaskLimit), known(Figure::Tasks));
                level.task_peak = number(&text("pids.peak"), "");
                level.lifetime.hits = count(Figure::TaskLimitHits);
            }
            Controller::Blkio => level.limits_io = source.limits_io(),
            Controller::Cpuacct | Controller::Cpuset | Controller::Pressure | _ => {}
        }
        Level { recent: level.lifetime, ..level }
    })
}

/// See [`Counts::throttled_by_any`]. v1 gives it in nanoseconds.
pub fn throttled_by_any(view: &View, directory: &[u8]) -> Option<u64> {
    let stat = view.text(directory, "cpu.stat.local")?;
    number(&stat, "throttled_usec ").or(number(&stat, "throttled_time ").map(|nanos| nanos / 1000))
}

/// The nearest level that has the memory controller.
pub fn own(levels: &[Level]) -> Option<&Level> {
    levels.iter().find(|level| level.memory.usage.is_some())
}

/// The level that has least left under its memory limit.
pub fn tightest_memory_level(levels: &[Level]) -> Option<&Level> {
    levels.iter().filter(|level| level.memory.left().is_some()).min_by_key(|it| it.memory.left())
}

impl Memory {
    fn read(level: &internal::Level, text: impl Fn(&'static str) -> String) -> Self {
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
            dies_as_group: number(&text("memory.oom.group"), "") == Some(1),
            group_kills: number(&text("memory.events"), "oom_group_kill "),
            contents: Contents::read(level),
        }
    }

    /// The file cache and the slab that the kernel can take back.
    pub fn reclaimable(&self) -> u64 {
        let Contents { reclaimable_cache, reclaimable_slab, .. } = self.contents;
        reclaimable_cache.saturating_add(reclaimable_slab).min(self.usage.unwrap_or(0))
    }

    /// The usage that the kernel can neither reclaim nor drop as given back.
    pub fn held(&self) -> Option<u64> {
        Some((self.usage? - self.reclaimable()).saturating_sub(self.contents.given_back))
    }

    pub fn left(&self) -> Option<u64> {
        Some(self.limit.known()?.saturating_sub(self.held()?))
    }
}

impl Contents {
    fn read(level: &internal::Level) -> Self {
        let mut stat = internal::Contents::default();
        level.read_contents(&mut stat);
        let [kernel, sockets] = level.kernel_and_socket_memory();
        let (cache, listed) = (
            stat.cache.saturating_sub(stat.shared),
            stat.inactive_file.saturating_add(stat.active_file),
        );
        let cached = level.figure(Figure::MemoryCache).known();
        let (_, given_back) = file_cache_and_given_back(listed, cached, stat.shared);
        let given_back = given_back.min(stat.anonymous);
        Self {
            anonymous: stat.anonymous,
            given_back,
            shared: stat.shared,
            mapped_shared: stat.mapped.saturating_sub(cache).min(stat.shared),
            cache,
            reclaimable_cache: listed - given_back,
            kernel: level.figure(Figure::KernelMemoryUsage).known().unwrap_or(kernel),
            reclaimable_slab: stat.reclaimable_slab,
            sockets,
        }
    }

    /// An upper bound on the shared memory that no process has mapped.
    pub fn unmapped(&self) -> u64 {
        self.shared - self.mapped_shared
    }
}

impl Level {
    /// The kubelet names it `podUID`, or with systemd `kubepods-CLASS-podUID.slice`.
    pub fn is_pod(&self) -> bool {
        let (above, name) = self.directory.rsplit_once('/').unwrap_or_default();
        above.contains("kubepods") && (name.starts_with("pod") || name.contains("-pod"))
    }

    pub fn tasks_left(&self) -> Option<u64> {
        Some(self.task_limit?.saturating_sub(self.tasks?))
    }
}

impl Counts {
    pub fn since(self, earlier: Self) -> Self {
        let grown =
            |count: fn(Self) -> Option<u64>| Some(count(self)?.saturating_sub(count(earlier)?));
        Self {
            hits: self.hits.saturating_sub(earlier.hits),
            periods: self.periods.saturating_sub(earlier.periods),
            cpu_time: grown(|it| it.cpu_time),
            throttled_by_any: grown(|it| it.throttled_by_any),
            throttled_by_own: self.throttled_by_own.saturating_sub(earlier.throttled_by_own),
            reclaims: grown(|it| it.reclaims),
            pages_read_again: grown(|it| it.pages_read_again),
            pages_swapped: grown(|it| it.pages_swapped),
        }
    }

    pub fn throttled_from_above(self) -> Option<u64> {
        Some(self.throttled_by_any?.saturating_sub(self.throttled_by_own))
    }

    /// The time that it waited for an ancestor's quota, as a percentage of the time that it had work.
    pub fn percent_lost_above(self) -> Option<f64> {
        let lost = self.throttled_from_above().filter(|&time| time > 0)? as f64;
        Some(100.0 * lost / (lost + self.cpu_time? as f64))
    }

    /// In what percentage of its periods the level ran out of quota, if it has had any.
    pub fn throttled_percent(self) -> Option<f64> {
        (self.periods > 0).then(|| 100.0 * self.hits as f64 / self.periods as f64)
    }
}
