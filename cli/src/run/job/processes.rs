//! The job's processes: all that descend from this one.

use super::pages::Pages;
use crate::run::sys::clock_tick;
use crate::target::{Stat, ids_in, is_java};
use std::collections::BTreeMap;
use std::process::ExitStatus;
use std::time::Duration;
use std::{fs, io, mem};

pub struct Processes {
    pub running: BTreeMap<u32, Process>,
    /// The CPU time of the job so far.
    pub cpu_time: Duration,
    /// Its page faults so far.
    pub page_faults: u64,
    /// The largest size of mapped files that a sample has seen in one process.
    pub most_files: u64,
    /// The most that was ever resident in any one process that has ended, with files.
    pub high_water_of_ended: u64,
    pub has_run_java: bool,
    /// The totals before the job. They are not 0 if a shell ran other children and then `exec`ed the
    /// tool.
    before: Totals,
}

pub struct Process {
    pub id: u32,
    pub stat: Stat,
    /// Where its memory shows under `/proc`.
    pub directory: String,
    pub pages: Pages,
    /// Its pages in the sample before, if it was in that sample.
    pub earlier: Option<Pages>,
    /// How much of its anonymous memory it may still share with the process that it was forked from.
    pub inherited: u64,
    /// How it ended, if it has and was our own child.
    pub status: Option<ExitStatus>,
}

impl Processes {
    pub fn new() -> io::Result<Self> {
        let own = fs::read_link("/proc/self")?;
        fs::read(format!("/proc/self/task/{}/children", own.display()))?;
        Ok(Self {
            running: BTreeMap::new(),
            cpu_time: Duration::ZERO,
            page_faults: 0,
            most_files: 0,
            high_water_of_ended: 0,
            has_run_java: false,
            before: Totals::of_reaped(),
        })
    }

    /// Reads every process, and returns those that have ended since the last sample.
    pub fn sample(&mut self, reaped: &[(u32, ExitStatus)]) -> Vec<Process> {
        let mut last = mem::take(&mut self.running);
        // A parent is read before its children. Otherwise a child that is reaped in between would count
        // twice. The kernel's lists can skip a child while another ends, so the known ids are read too.
        let mut to_read: Vec<_> =
            last.keys().copied().chain(children("/proc/self", None)).collect();
        let (mut ticks, mut page_faults) = (BTreeMap::new(), 0);
        while let Some(id) = to_read.pop() {
            if ticks.contains_key(&id) {
                continue;
            }
            let directory = format!("/proc/{id}");
            let Some(stat) = Stat::read(format!("{directory}/stat")) else { continue };
            if last.get(&id).is_some_and(|known| known.stat.start_time != stat.start_time) {
                continue;
            }
            ticks.insert(id, stat.cpu_time);
            page_faults += stat.page_faults + stat.childrens_page_faults;
            to_read.extend(children(&directory, (stat.threads == 1).then_some(id)));
            if let Some(process) = self.read(id, stat, last.get(&id)) {
                last.remove(&id);
                self.most_files = self.most_files.max(process.pages.files);
                self.has_run_java |= is_java(&process.stat.name);
                self.running.insert(id, process);
            }
        }

        let totals = Totals::of_reaped();
        let of_running = clock_tick().mul_f64(ticks.values().sum::<u64>() as f64);
        let of_reaped = totals.cpu_time.saturating_sub(self.before.cpu_time);
        self.cpu_time = self.cpu_time.max(of_running + of_reaped);
        page_faults += totals.page_faults.saturating_sub(self.before.page_faults);
        self.page_faults = self.page_faults.max(page_faults);
        if totals.high_water > self.before.high_water {
            self.high_water_of_ended = totals.high_water;
        }
        let status = |id| reaped.iter().find(|it| it.0 == id).map(|it| it.1);
        last.into_values().map(|it| Process { status: status(it.id), ..it }).collect()
    }

    fn read(&self, id: u32, stat: Stat, last: Option<&Process>) -> Option<Process> {
        let mut directory = format!("/proc/{id}");
        if stat.is_exiting {
            // Only a thread that still runs shows the memory.
            directory = threads(&directory).pop()?;
        }
        let pages = Pages::read(&directory)?;
        let of_parent = || Some(self.running.get(&stat.parent)?.pages.anonymous);
        let inherited = match last {
            _ if !stat.is_fork => 0,
            Some(last) => last.inherited,
            None => of_parent().unwrap_or(u64::MAX),
        };
        let (inherited, earlier) = (inherited.min(pages.anonymous), last.map(|it| it.pages));
        Some(Process { id, stat, directory, pages, earlier, inherited, status: None })
    }
}

fn threads(process: &str) -> Vec<String> {
    let entries = fs::read_dir(format!("{process}/task")).into_iter().flatten().flatten();
    entries.map(|entry| entry.path().display().to_string()).collect()
}

/// A process's children. The kernel has a separate list for each of its threads.
fn children(process: &str, only_thread: Option<u32>) -> Vec<u32> {
    let threads =
        only_thread.map_or_else(|| threads(process), |id| vec![format!("{process}/task/{id}")]);
    threads.iter().filter_map(|thread| ids_in(format!("{thread}/children"))).flatten().collect()
}

/// What the kernel adds up for the children that we have waited for, and for theirs.
struct Totals {
    cpu_time: Duration,
    page_faults: u64,
    high_water: u64,
}

impl Totals {
    fn of_reaped() -> Self {
        // SAFETY: all zeroes is a valid `rusage`, and the call writes only that.
        let usage = unsafe {
            let mut usage: libc::rusage = mem::zeroed();
            libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
            usage
        };
        let span = |it: libc::timeval| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000);
        Self {
            cpu_time: span(usage.ru_utime) + span(usage.ru_stime),
            page_faults: usage.ru_minflt as u64,
            high_water: (usage.ru_maxrss as u64) << 10,
        }
    }
}
