//! The memory controller's files.

use super::{Cgroup, Flag, Level, PerVersion, Version};
use crate::base::{Result, optional};
use crate::limits::swap::SwapLimit;
use crate::limits::{Kind, Limit, Update, Value, memory};
use crate::procfs::values;

pub const LIMIT: PerVersion = PerVersion("memory.limit_in_bytes", "memory.max");
pub const USAGE: PerVersion = PerVersion("memory.usage_in_bytes", "memory.current");
pub const STAT: PerVersion = PerVersion("memory.stat", "memory.stat");
pub const EVENTS: PerVersion = PerVersion("memory.oom_control", "memory.events");
/// Like [`EVENTS`], but without the events of the levels below. Before Linux 5.2, [`EVENTS`] leaves
/// them out.
pub const LOCAL_EVENTS: PerVersion = PerVersion("", "memory.events.local");
pub const PRESSURE: PerVersion = PerVersion("", "memory.pressure");
/// On v1 these count memory and swap together, and on v2 swap alone.
const SWAP_LIMIT: PerVersion = PerVersion("memory.memsw.limit_in_bytes", "memory.swap.max");
pub const SWAP_USAGE: PerVersion = PerVersion("memory.memsw.usage_in_bytes", "memory.swap.current");
const SWAP_PEAK: PerVersion = PerVersion("memory.memsw.max_usage_in_bytes", "");
const FAILED_CHARGES: PerVersion = PerVersion("memory.failcnt", "");
/// The kernel checks the joint limit first, so where no swap is allowed, all hits are counted here.
const FAILED_SWAP_CHARGES: PerVersion = PerVersion("memory.memsw.failcnt", "");
const USE_HIERARCHY: PerVersion = PerVersion("memory.use_hierarchy", "");

// Keys of `STAT`.
pub const ANONYMOUS: PerVersion = PerVersion("total_rss", "anon");
pub const CACHE: PerVersion = PerVersion("total_cache", "file");
pub const INACTIVE_FILE: PerVersion = PerVersion("total_inactive_file", "inactive_file");
pub const ACTIVE_FILE: PerVersion = PerVersion("total_active_file", "active_file");
pub const INACTIVE_ANONYMOUS: PerVersion = PerVersion("total_inactive_anon", "inactive_anon");
pub const ACTIVE_ANONYMOUS: PerVersion = PerVersion("total_active_anon", "active_anon");
pub const SHARED: PerVersion = PerVersion("total_shmem", "shmem");
pub const RECLAIMABLE_SLAB: PerVersion = PerVersion("", "slab_reclaimable");
pub const SWAPPED: PerVersion = PerVersion("total_swap", "");
const CHARGES: PerVersion = PerVersion("total_pgpgin", "");
const INHERITED_LIMIT: PerVersion = PerVersion("hierarchical_memory_limit", "");
const INHERITED_SWAP_LIMIT: PerVersion = PerVersion("hierarchical_memsw_limit", "");

/// Adds each level's hard limit, and on v1 a tighter one above the mount.
pub fn add_limits(cgroup: &Cgroup, update: &mut Update) {
    for level in cgroup.limitable_levels() {
        let limit = own_limit(&level, update);
        update.add(Kind::Level, level.index, limit);
    }
    let visible = update.limits().tightest();
    let is_tighter = |&bytes: &u64| match visible {
        Some(visible) => bytes < visible.value,
        None => memory::binds(update.limits(), bytes),
    };
    let hidden = inherited(cgroup, INHERITED_LIMIT).map(|limit| limit.filter(is_tighter));
    update.add(Kind::Hidden, 0, hidden);
}

fn own_limit(level: &Level, update: &Update) -> Result<Option<u64>> {
    let limit = optional(level.read(LIMIT, values::limit))?.flatten();
    // An ancestor's limit applies unless its `memory.use_hierarchy` is 0. Kernels since 5.11 do not
    // allow that, and older ones allow no change once a cgroup has children. So the file need not
    // be read again for a level whose limit applied before.
    let covers_children = || {
        level.index == 0
            || update.last_good(Kind::Level, level.index).is_some()
            || level.value(USE_HIERARCHY) != Value::Known(0)
    };
    Ok(limit.filter(|&limit| memory::binds(update.limits(), limit) && covers_children()))
}

/// The tightest limit of all levels, which v1 gives in `memory.stat`. It is read only if the mount
/// may hide some levels.
fn inherited(cgroup: &Cgroup, key: PerVersion) -> Result<Option<u64>> {
    let may_hide_some =
        cgroup.version() == Some(Version::V1) && !cgroup.location.has(Flag::TopIsTrueRoot);
    let Some(own) = may_hide_some.then(|| cgroup.level(0)).flatten() else {
        return Ok(None);
    };
    Ok(optional(own.read_keys(STAT, &[key]))?.and_then(|[limit]| limit))
}

/// The level whose usage counts against `limit`. Without one, the process's own size does.
pub fn charged_level<'a>(cgroup: &'a Cgroup, limit: Limit) -> Result<Option<Level<'a>>> {
    let level = match limit.kind() {
        Kind::Level | Kind::Shares => cgroup.level(limit.level),
        Kind::Hidden => cgroup.top(),
        Kind::Job | Kind::Process | Kind::Nodes => None,
        // The true root's usage is the whole host's on v1, and does not exist on v2.
        Kind::Override => match cgroup.top() {
            Some(top) if !cgroup.location.has(Flag::TopIsTrueRoot) && top.has(USAGE)? => Some(top),
            Some(_) | None => None,
        },
    };
    match level {
        // A sandbox may show the limit, and not the usage.
        Some(level) if cgroup.location.is_assumed() => {
            Ok(optional(level.read(USAGE, values::number))?.map(|_| level))
        }
        _ => Ok(level),
    }
}

/// The level's usage, or 0 if it has no such file. It is an error if the cgroup has been removed.
pub fn usage(level: &Level) -> Result<u64> {
    match optional(level.read(USAGE, values::number))? {
        Some(bytes) => Ok(bytes),
        None => level.cgroup.expect_unreplaced().map(|()| 0),
    }
}

/// The file cache that the kernel would reclaim first.
pub fn inactive_cache(level: &Level) -> Result<u64> {
    Ok(optional(level.read_keys(STAT, &[INACTIVE_FILE]))?.and_then(|[bytes]| bytes).unwrap_or(0))
}

/// The level's own limit on swap.
pub fn swap_limit(level: &Level) -> SwapLimit {
    as_swap_limit(level.version, level.size_limit(SWAP_LIMIT))
}

/// The swap that counts against that limit. On v1 it is the usage of memory and swap, less that of
/// memory.
pub fn charged_swap(level: &Level) -> u64 {
    let bytes = |file| level.value(file).known().unwrap_or(0);
    bytes(SWAP_USAGE).saturating_sub(if level.version == Version::V1 { bytes(USAGE) } else { 0 })
}

/// The tightest limit on swap of any level, visible or not.
pub fn tightest_swap_limit(cgroup: &Cgroup) -> SwapLimit {
    let Some(own) = cgroup.level(0) else { return SwapLimit::Alone(Value::Unsupported) };
    let visible = cgroup.levels().map(|level| level.size_limit(SWAP_LIMIT));
    as_swap_limit(own.version, visible.fold(inherited_swap_limit(&own), Value::min))
}

/// v1's limit on memory and swap together, if the tightest is set above the mount.
#[inline(never)]
pub fn hidden_joint_limit(cgroup: &Cgroup) -> Option<u64> {
    let tightest = inherited_swap_limit(&cgroup.level(0)?).known()?;
    let is_looser =
        |level: Level| level.size_limit(SWAP_LIMIT).known().is_none_or(|it| it > tightest);
    cgroup.levels().all(is_looser).then_some(tightest)
}

fn inherited_swap_limit(own: &Level) -> Value {
    own.unless_huge(inherited(own.cgroup, INHERITED_SWAP_LIMIT).ok().flatten().into())
}

fn as_swap_limit(version: Version, limit: Value) -> SwapLimit {
    match version {
        Version::V1 => SwapLimit::WithMemory(limit),
        Version::V2 => SwapLimit::Alone(limit),
    }
}

/// How often usage has run into the level's own hard or throttle limit.
pub fn limit_hits(level: &Level) -> Option<u64> {
    let [first, second] = match level.version {
        Version::V1 => [FAILED_CHARGES, FAILED_SWAP_CHARGES].map(|file| level.value(file).known()),
        Version::V2 => local_events(level, &[PerVersion("", "high"), PerVersion("", "max")])?,
    };
    Some(first?.saturating_add(second.unwrap_or(0)))
}

/// From Linux 6.15 on, many kernels leave v1's `memory.memsw.failcnt` at 0, so that hits of a limit
/// which allows no swap are counted nowhere. This stands in for that count: it grows when usage first
/// reaches the limit, and when pages are charged while usage is there. It may fall at any time.
pub fn uncounted_hits(level: &Level) -> Option<u64> {
    /// The kernel reclaims when a huge page does not fit, and may free one more than it needs.
    const NEAR: u64 = 4 << 20;
    level.value(FAILED_SWAP_CHARGES).known().filter(|&hits| hits == 0)?;
    let limit = level.size_limit(SWAP_LIMIT).known()?;
    let is_at_limit =
        |file| level.value(file).known().is_some_and(|it| it >= limit.saturating_sub(NEAR));
    is_at_limit(SWAP_PEAK).then_some(())?;
    let charges = is_at_limit(SWAP_USAGE).then(|| level.key(STAT, CHARGES).known()).flatten();
    Some(charges.unwrap_or(0).saturating_add(1))
}

pub(super) fn local_events<const N: usize>(
    level: &Level,
    keys: &[PerVersion; N],
) -> Option<[Option<u64>; N]> {
    let read = |file| optional(level.read_keys(file, keys)).ok();
    read(LOCAL_EVENTS)?.or_else(|| read(EVENTS)?)
}

/// How many processes the kernel has killed under `level`. v1, and v2 under the mount option
/// `memory_localevents`, count a kill only in the victim's own cgroup, so ours counts too.
pub fn oom_kills(level: &Level) -> Option<u64> {
    let read = |level: Level| level.counted_kills();
    let ours = level.cgroup.levels().take_while(|own| own.index < level.index).find_map(read);
    match level.version {
        Version::V1 if level.index > 0 => ours,
        Version::V1 | Version::V2 => read(*level).max(ours),
    }
}

impl Level<'_> {
    /// The kills that this level's own file counts, unlike `Figure::OomKills`, which may come from
    /// another level.
    pub fn counted_kills(&self) -> Option<u64> {
        self.key(EVENTS, PerVersion("oom_kill", "oom_kill")).known()
    }

    /// On v2, how often reclaim failed at a limit: first for this level and all below, then for
    /// this level alone.
    pub fn exhaustions(&self) -> [Option<u64>; 2] {
        let [all, own] = [EVENTS, LOCAL_EVENTS].map(|file| self.key(file, PerVersion("", "oom")));
        [all.known(), own.known().or(all.known())]
    }
}
