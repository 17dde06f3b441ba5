//! The CPUs that the process may use: which of them are isolated, and where their time goes.

use crate::target::{View, cpus_in, number, value};
use oslimits::report::Controller;
use std::collections::BTreeSet;

/// A busy program always waits a little. If it waits this much, its work takes half as long again.
pub const SLOW_PERCENT: u32 = 33;

pub struct Cpus {
    pub count: u64,
    /// How many of them are isolated, so that the kernel moves no thread to or from them.
    pub isolated: u64,
    /// Since the machine booted, or in a sample.
    pub times: Vec<Times>,
    /// Whether the machine runs anything but the tool just now.
    pub are_in_use: bool,
}

/// One CPU's line of `/proc/stat`, in clock ticks.
#[derive(Clone, Copy)]
pub struct Times {
    cpu: u64,
    pub is_isolated: bool,
    busy: f64,
    pub idle: f64,
    /// The CPU had work, but the hypervisor ran something else.
    pub stolen: f64,
}

impl Cpus {
    pub fn read(view: &View) -> Self {
        let status = view.text_of_process("status").unwrap_or_default();
        let allowed = cpus_in(value(&status, "Cpus_allowed_list:").unwrap_or_default());
        let at_boot = view.text(b"/sys/devices/system/cpu", "isolated").unwrap_or_default();
        let isolated = if is_in_isolated_partition(view) { &allowed } else { &cpus_in(&at_boot) };
        let stat = view.text(b"/proc", "stat").unwrap_or_default();
        let times = stat.lines().filter_map(|line| Times::parse(line, isolated));
        let count = view.allowed_cpus();
        Self {
            count,
            isolated: count.min(allowed.intersection(isolated).count() as u64),
            times: times.filter(|it| allowed.is_empty() || allowed.contains(&it.cpu)).collect(),
            are_in_use: number(&stat, "procs_running") > Some(1),
        }
    }

    pub fn since(mut self, earlier: &Self) -> Self {
        self.times.retain_mut(|now| {
            let Some(then) = earlier.times.iter().find(|it| it.cpu == now.cpu) else {
                return false;
            };
            now.busy -= then.busy;
            now.idle -= then.idle;
            now.stolen -= then.stolen;
            true
        });
        self
    }

    /// Whether the hypervisor steals much of the time in which the CPUs have work. A nearly idle CPU
    /// loses much of that in waking up, so one CPU must also lose much of its whole time.
    pub fn are_withheld(&self) -> bool {
        let is_much = |percent: f64| percent >= SLOW_PERCENT.into();
        self.total().is_some_and(|total| is_much(total.percent_of_work_stolen()))
            && self.times.iter().any(|cpu| is_much(cpu.percent(cpu.stolen)))
    }

    /// The times of all of them together.
    pub fn total(&self) -> Option<Times> {
        self.times.iter().copied().reduce(|sum, it| Times {
            busy: sum.busy + it.busy,
            idle: sum.idle + it.idle,
            stolen: sum.stolen + it.stolen,
            ..sum
        })
    }
}

impl Times {
    /// `cpu3 user nice system idle iowait irq softirq steal …`
    fn parse(line: &str, isolated: &BTreeSet<u64>) -> Option<Self> {
        let (cpu, ticks) = line.strip_prefix("cpu")?.split_once(' ')?;
        let cpu = cpu.parse().ok()?;
        let ticks = ticks.split_whitespace().map_while(|it| it.parse::<u64>().ok());
        let ticks: Vec<_> = ticks.map(|it| it as f64).collect();
        let [user, nice, system, idle, iowait, irq, softirq, stolen] = *ticks.first_chunk()?;
        let (busy, idle) = (user + nice + system + irq + softirq, idle + iowait);
        Some(Self { cpu, is_isolated: isolated.contains(&cpu), busy, idle, stolen })
    }

    pub fn percent_of_work_stolen(self) -> f64 {
        Self { idle: 0.0, ..self }.percent(self.stolen)
    }

    /// `ticks` as a percentage of all of its time.
    pub fn percent(self, ticks: f64) -> f64 {
        100.0 * ticks / (self.busy + self.idle + self.stolen).max(1.0)
    }
}

/// A cgroup's CPUs are those of the nearest partition around it.
fn is_in_isolated_partition(view: &View) -> bool {
    let kinds =
        view.levels(Controller::Cpuset, |it| view.text(it.directory, "cpuset.cpus.partition"));
    let nearest = kinds.iter().flatten().map(|it| it.trim()).find(|&kind| kind != "member");
    nearest == Some("isolated")
}
