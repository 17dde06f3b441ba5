//! What `show`, `explain` and `watch` all print.

use oslimits::internal::text::Escaped;
use oslimits::report::{Controller, Inspector, List, Snapshot};

/// A snapshot, with the parts that are text.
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
            let mut directories = Vec::new();
            inspector.for_each_directory(controller, |directory| {
                directories.push(Escaped(directory).to_string())
            });
            (
                controller,
                inspector.with_path(controller, |path| Escaped(path).to_string()),
                directories,
            )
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

    /// Whether the CPU figures of both are those of one cgroup. They are read where the quota is.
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
