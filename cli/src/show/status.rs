//! What `show`, `explain` and `watch` all print.

use oslimits::internal::text::Escaped;
use oslimits::report::{Controller, Inspector, List, Snapshot};

/// A snapshot, with the paths and lists that it has no place for.
#[derive(Clone)]
pub struct Status {
    pub snapshot: Snapshot,
    /// For each controller, the cgroup's path and its visible directories from its own up.
    pub(super) cgroups: Vec<(Controller, Option<String>, Vec<String>)>,
    pub(super) lists: [(&'static str, Option<String>); 4],
}

impl Status {
    pub fn read(inspector: &Inspector) -> Self {
        let cgroup = |&controller: &Controller| {
            let (mut directories, shown) = (Vec::new(), |path: &[u8]| Escaped(path).to_string());
            inspector.for_each_directory(controller, |it| directories.push(shown(it)));
            (controller, inspector.with_path(controller, shown), directories)
        };
        let list = |(name, list)| {
            let mut text = String::new();
            (name, inspector.write_list(list, &mut text).map(|_| text))
        };
        Self {
            snapshot: inspector.snapshot(),
            cgroups: Controller::ALL.iter().map(cgroup).collect(),
            lists: [
                ("cpuset_cpus", List::Cpus),
                ("cpuset_effective_cpus", List::EffectiveCpus),
                ("cpuset_nodes", List::Nodes),
                ("cpuset_effective_nodes", List::EffectiveNodes),
            ]
            .map(list),
        }
    }

    /// Whether the CPU counters of both come from the same cgroup. A snapshot reads them at the level
    /// that has the quota.
    pub fn has_same_cpu_counters(&self, other: &Self) -> bool {
        let source = |status: &Self| {
            (status.snapshot.processor_count_source, status.snapshot.quota_cpus().is_some())
        };
        self.cgroups == other.cgroups && source(self) == source(other)
    }

    pub(super) fn directory(&self, wanted: Controller, level: u32) -> Option<&str> {
        let (.., directories) =
            self.cgroups.iter().find(|(controller, ..)| *controller == wanted)?;
        directories.get(level as usize).map(String::as_str)
    }
}
