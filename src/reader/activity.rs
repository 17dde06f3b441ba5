//! What the process's cgroup does with its CPUs, for the preload's views of times and load.

use super::Reader;
use crate::cgroup::{Controller, Level, PerVersion, cpu};

impl Reader {
    /// The microseconds that have been used under the tightest quota, or else in the process's own
    /// cgroup: in user mode, and in the kernel.
    #[inline(always)]
    pub fn cpu_time_used(&self) -> Option<[u64; 2]> {
        let quota = self.processors().as_ref().ok()?.quota();
        time_used_at(&self.limiting(Controller::Cpuacct, quota).as_ref().ok()?.level()?)
    }

    /// Folds the ids of the threads in the process's own cgroup into a `T`.
    #[inline(always)]
    pub fn fold_threads<T: Default>(&self, add: impl Fn(&mut T, u64)) -> Option<T> {
        let cgroup = self.cgroup(Controller::Cpu).ok()?;
        let listed = cgroup.level(0)?.read(PerVersion("tasks", "cgroup.threads"), |list| {
            let mut sum = T::default();
            while let Some(id) = list.number() {
                add(&mut sum, id);
                list.skip_line();
            }
            Ok(sum)
        });
        listed.ok()
    }
}

#[inline(never)]
fn time_used_at(level: &Level) -> Option<[u64; 2]> {
    let [user, system] = cpu::user_and_system_time(level);
    Some([user.known()?, system.known()?])
}
