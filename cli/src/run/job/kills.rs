//! Which of a job's processes the kernel has killed for lack of memory.
//!
//! The kernel counts a cgroup's kills, and names the victims only in its log. It counts each just
//! before the victim ends.

use super::memory::Memory;
use super::processes::Process;
use crate::explain::{self, Facts};
use crate::watch::Follower;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

/// A kill waits this long for its victim to end. After that, the victim is taken to be outside the job,
/// or never seen by a sample.
const TIME_TO_END: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Kills {
    /// How many of the job's processes were killed, including any that no sample saw.
    pub count: u64,
    /// Those that were seen shortly before the kill.
    pub victims: Vec<Victim>,
    /// The visible limit that ran out, if any, and whether it is certain that the host did not instead.
    pub limit: Option<(u64, bool)>,
    /// Kills at which a process of the job ended.
    matched: u64,
    /// Kills that have no victim yet, and when the last was noticed.
    open: Option<(u64, Instant)>,
}

pub struct Victim {
    pub id: u32,
    pub name: Vec<u8>,
    /// When it was last seen.
    pub memory: u64,
}

impl Kills {
    /// Takes the cgroup's `new` kills, the job's processes that `ended` in the same time, and how many
    /// are still `running`.
    pub fn note(&mut self, new: u64, mut ended: Vec<Process>, running: usize, memory: &Memory) {
        // The kernel kills the largest process, which has at least an even share of the memory. A
        // process last seen with under half of that share is not named. It may have become another
        // program since, or have ended by chance while the real victim was in no sample.
        let even_share = memory.peak() / (running + ended.len()).max(1) as u64;
        let open = self.open.filter(|(_, when)| when.elapsed() < TIME_TO_END);
        let when = open.filter(|_| new == 0).map_or_else(Instant::now, |it| it.1);
        let mut open = open.map_or(0, |it| it.0) + new;
        ended.retain(|it| it.status.is_none_or(|status| status.signal() == Some(libc::SIGKILL)));
        ended.sort_by_key(|it| it.pages.needed());
        while open > 0
            && let Some(Process { id, stat, pages, .. }) = ended.pop()
        {
            if pages.needed() >= even_share / 2 {
                self.victims.push(Victim { id, name: stat.name, memory: pages.needed() });
            }
            self.matched += 1;
            open -= 1;
        }
        self.open = Some((open, when));
        self.count = (self.count + if memory.is_alone() { new } else { 0 }).max(self.matched);
    }

    pub fn find_limit(&mut self, follower: &Follower) {
        if self.count > 0 && self.limit.is_none() {
            self.limit = explain::limit_that_ran_out(&follower.inspect(Facts::read));
        }
    }
}
