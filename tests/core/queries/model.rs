//! Generated hierarchies, against a plain model of the rules.

use crate::support::*;
use proptest::prelude::*;

#[derive(Clone, Debug)]
struct Level {
    name: String,
    limit: Option<u64>,
    usage: u64,
    quota: Option<u64>,
    period: u64,
    /// v1's `memory.use_hierarchy`.
    binds_children: bool,
}

#[derive(Debug)]
struct Hierarchy {
    is_v1: bool,
    /// From the top down to the process's own.
    levels: Vec<Level>,
    /// How many of them lie above the mount.
    hidden: usize,
    allowed_cpus: u64,
}

fn hierarchy() -> impl Strategy<Value = Hierarchy> {
    let bytes = || prop_oneof![0..1u64 << 30, 0..20u64 << 30, Just(HOST.0)];
    let period = prop_oneof![Just(0), Just(100_000), 1000..1_000_000u64];
    let quota = prop::option::of(prop_oneof![1000..1_000_000u64, 1u64 << 40..1 << 41]);
    let level = (
        r"[a-z][a-z0-9 :\\.-]{0,12}",
        prop::option::of(bytes()),
        bytes(),
        quota,
        period,
        prop::bool::weighted(0.8),
    )
        .prop_map(|(name, limit, usage, quota, period, binds_children)| Level {
            name,
            limit,
            usage,
            quota,
            period,
            binds_children,
        });
    (any::<bool>(), prop::collection::vec(level, 1..6), any::<prop::sample::Index>(), 1..12u64)
        .prop_map(|(is_v1, levels, hidden, allowed_cpus)| Hierarchy {
            is_v1,
            hidden: hidden.index(levels.len()),
            levels,
            allowed_cpus,
        })
}

impl Hierarchy {
    /// Each limit that the kernel enforces on the process, with its level.
    fn limits(&self) -> impl Iterator<Item = (usize, u64)> {
        self.levels.iter().enumerate().filter_map(|(depth, level)| {
            let binds = !self.is_v1 || level.binds_children || depth == self.levels.len() - 1;
            level.limit.filter(|&limit| binds && limit < HOST.0).map(|limit| (depth, limit))
        })
    }

    fn expected(&self) -> Answers {
        let mut limits: Vec<_> = self.limits().filter(|&(depth, _)| depth >= self.hidden).collect();
        if let Some(least) = self.limits().map(|(_, limit)| limit).min()
            && self.is_v1
            && limits.iter().all(|&(_, visible)| least < visible)
        {
            limits.push((self.hidden, least));
        }
        let physical = limits.iter().map(|&(_, limit)| limit).fold(HOST.0, u64::min);
        let left =
            limits.iter().map(|&(depth, limit)| limit.saturating_sub(self.levels[depth].usage));
        let quotas = self.levels[self.hidden..].iter().filter(|level| level.period > 0);
        let quotas = quotas.filter_map(|level| Some(level.quota?.div_ceil(level.period)));
        (
            physical,
            left.fold(HOST.1, u64::min),
            quotas.fold(self.allowed_cpus.min(HOST.2), u64::min),
        )
    }

    fn write(&self) -> Tree {
        let tree = Tree::host();
        let path = |levels: &[Level]| {
            levels.iter().map(|level| format!("/{}", level.name)).collect::<String>()
        };
        let root = path(&self.levels[..=self.hidden]).replace('\\', r"\134").replace(' ', r"\040");
        let (line, kind) = if self.is_v1 {
            ("1:cpu,memory", "cgroup x rw,cpu,memory")
        } else {
            ("0:", "cgroup2 x rw")
        };
        tree.write("proc/self/cgroup", format!("{line}:{}", path(&self.levels)));
        tree.write("proc/self/mountinfo", format!("2 1 0:2 {root} /cg rw - {kind}"));
        tree.write("proc/self/status", format!("Cpus_allowed_list:\t0-{}", self.allowed_cpus - 1));

        for (depth, level) in self.levels.iter().enumerate().skip(self.hidden) {
            let directory = path(&self.levels[self.hidden + 1..depth + 1]);
            let write =
                |name, content: String| tree.write(&format!("cg{directory}/{name}"), content);
            let or = |value: Option<u64>, none: &str| {
                value.map_or(none.into(), |value| value.to_string())
            };
            if self.is_v1 {
                let (unlimited, least) =
                    ("9223372036854771712", self.limits().map(|(_, limit)| limit).min());
                write("memory.limit_in_bytes", or(level.limit, unlimited));
                write("memory.usage_in_bytes", level.usage.to_string());
                write("memory.use_hierarchy", u8::from(level.binds_children).to_string());
                write(
                    "memory.stat",
                    format!("rss 0\nhierarchical_memory_limit {}", or(least, unlimited)),
                );
                write("cpu.cfs_quota_us", or(level.quota, "-1"));
                write("cpu.cfs_period_us", level.period.to_string());
            } else {
                write("memory.max", or(level.limit, "max"));
                write("memory.current", level.usage.to_string());
                write("cpu.max", format!("{} {}", or(level.quota, "max"), level.period));
            }
        }
        tree
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_answers_equal_the_models(hierarchy in hierarchy()) {
        let tree = hierarchy.write();
        let mut driver = Driver::in_tree(&tree, &[]);
        let (physical, available, count) = driver.answers();
        driver.finish();
        prop_assert_eq!((physical, available, count), hierarchy.expected());
        prop_assert!(available <= physical && physical <= HOST.0 && count >= 1);
    }
}
