//! Single figures, of one level or of the level that limits the process.

use super::memory::effective_swap;
use super::{Reader, is_in_job, job_figure};
use crate::base::Result;
use crate::cgroup::{Cgroup, Controller, Figure, Level, cpu, memory};
use crate::limits::swap::Swap;
use crate::limits::{Limit, Value};

/// One controller's cgroup, seen from the limit that binds the process.
pub struct Limiting<'a> {
    /// The cgroup itself.
    pub cgroup: Cgroup<'a>,
    limit: Option<Limit>,
    level: u32,
}

impl Reader {
    /// A figure of one level, or for `None` of the [limiting](Limiting::figure) one.
    pub fn figure(&self, figure: Figure, level: Option<u32>) -> Result<Value> {
        let controller = figure.controller();
        if let Some(index) = level {
            return Ok(figure_at(self.cgroup(controller)?.level(index), figure));
        }
        let limit = match controller {
            Controller::Memory => self.memory()?.tightest_setting(),
            Controller::Cpu | Controller::Cpuacct => self.processors()?.quota(),
            Controller::Cpuset | Controller::Pids | Controller::Pressure | Controller::Blkio => {
                None
            }
        };
        if is_in_job() {
            return Ok(job_figure(figure, limit));
        }
        Ok(self.limiting(controller, limit)?.figure(figure))
    }

    /// `limit` is the tightest memory limit or quota, for the controllers that it concerns.
    pub fn limiting(&self, controller: Controller, limit: Option<Limit>) -> Result<Limiting<'_>> {
        let cgroup = self.cgroup(controller)?;
        let index = |level: Level| level.index;
        let level = match controller {
            Controller::Memory => {
                let charged = limit.and_then(|limit| memory::charged_level(&cgroup, limit).ok()?);
                charged.or_else(|| cgroup.nearest_with(memory::USAGE)).map(index)
            }
            Controller::Cpu => limit
                .map(|quota| quota.level)
                .or_else(|| cgroup.nearest_with(cpu::QUOTA).map(index)),
            // The quota's level applies here only if the process has the same path in both
            // hierarchies.
            Controller::Cpuacct => limit.map(|quota| quota.level).filter(|_| {
                let path = |cgroup: &Cgroup| cgroup.location.membership.path;
                self.cgroup(Controller::Cpu).is_ok_and(|cpu| path(&cpu) == path(&cgroup))
            }),
            Controller::Pids => tightest(&cgroup, Figure::TaskLimit).1,
            Controller::Cpuset | Controller::Pressure | Controller::Blkio => None,
        };
        Ok(Limiting { cgroup, limit, level: level.unwrap_or(0) })
    }
}

impl Limiting<'_> {
    /// The level that the binding limit is charged to, or else the nearest that has the controller.
    pub fn level(&self) -> Option<Level<'_>> {
        self.cgroup.level(self.level)
    }

    /// A limit is the tightest of all levels, and usage is that of [the level](Self::level), so
    /// that the two can be compared. Settings that are not inherited, such as shares, come from the
    /// process's own cgroup.
    #[allow(clippy::wildcard_enum_match_arm, reason = "only the exceptions are listed")]
    pub fn figure(&self, figure: Figure) -> Value {
        use Figure::*;
        let of = |level| figure_at(level, figure);
        let raw_swap =
            || Swap::new(self.figure(MemoryLimit), memory::tightest_swap_limit(&self.cgroup));
        match figure {
            MemoryLimit | CpuQuota if self.limit.is_none() => self.if_binding(of(self.level())),
            MemoryLimit => self.limit.map(|limit| limit.value).into(),
            MemoryThrottleLimit => tightest(&self.cgroup, figure).0,
            SwapLimit => raw_swap().alone,
            MemoryAndSwapLimit => raw_swap().with_memory,
            // On v2 the controller may stop above the process's own cgroup.
            MemorySoftLimit | IoOperations | IoBytes => {
                let mut values = self.cgroup.levels().map(|level| level.figure(figure));
                values.find(|&value| value != Value::Unsupported).unwrap_or_default()
            }
            // v1 and older v2 count a refusal only in the cgroup that forked.
            TaskLimitHits => {
                let below = self.cgroup.levels().take(self.level as usize + 1);
                below.filter_map(|level| level.figure(figure).known()).max().into()
            }
            Swappiness | CpuShares | CpuWeight => of(self.cgroup.level(0)),
            _ => of(self.level()),
        }
    }

    /// Turns a level's own limit into "unlimited" if no limit binds, as when it exceeds the host's
    /// memory.
    pub fn if_binding(&self, limit: Value) -> Value {
        if self.limit.is_none() && limit.known().is_some() { Value::Unlimited } else { limit }
    }

    /// The limits on swap, with the swappiness taken into account.
    pub fn swap(&self, memory_limit: Value) -> Swap {
        effective_swap(&self.cgroup, memory_limit)
    }
}

fn figure_at(level: Option<Level>, figure: Figure) -> Value {
    level.map_or(Value::Unsupported, |level| level.figure(figure))
}

/// The least value of a figure on any level, and that level.
fn tightest(cgroup: &Cgroup, figure: Figure) -> (Value, Option<u32>) {
    cgroup.levels().map(|level| (level.figure(figure), Some(level.index))).min().unwrap_or_default()
}
