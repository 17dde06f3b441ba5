//! Following a target to its end, and noticing kills on the way.

use crate::show::Status;
use crate::target::{Files, Life, Membership, Target, View};
use oslimits::internal::Level;
use oslimits::report::{Controller, Figure};

/// Each level's directory and its count of kills, from the process's own cgroup up.
type KillCounts = Vec<(Vec<u8>, u64)>;

pub struct Follower<'a> {
    target: &'a Target,
    /// The target's cgroup when it last ran. A dying process no longer shows its cgroup.
    membership: Membership,
    kills: KillCounts,
}

/// What has happened since the last look.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct News {
    pub kills: u64,
    pub has_ended: bool,
}

impl<'a> Follower<'a> {
    /// Fails if the target is not there.
    pub fn start(target: &'a Target) -> anyhow::Result<Self> {
        Ok(Self {
            target,
            membership: target.membership(),
            kills: target.record(&Files::default(), kill_counts)?,
        })
    }

    /// Follows a child of the target from now on, and keeps the counts that were read so far.
    pub fn turned_to(self, target: &'a Target) -> Self {
        Self { target, ..self }
    }

    /// Looks at the cgroup that the target was last in.
    pub fn inspect<T>(&self, look: impl FnOnce(&View) -> T) -> T {
        self.membership.inspect(look)
    }

    pub fn news(&mut self) -> News {
        // The kernel counts a kill before the victim ends, so in this order none is missed.
        let (membership, life) = (self.target.membership(), self.target.life());
        let mut counts = self.inspect(kill_counts);
        // Takes the nearest level that is still there. On v2 a parent has a removed cgroup's kills.
        let kills = counts.iter().find_map(|(directory, now)| {
            let (_, then) = self.kills.iter().find(|(known, _)| known == directory)?;
            Some(now.saturating_sub(*then))
        });
        if life == Life::Running && membership != self.membership {
            counts = membership.inspect(kill_counts);
            self.membership = membership;
        }
        self.kills = counts;
        News { kills: kills.unwrap_or(0), has_ended: life == Life::Ended }
    }

    /// `None` if neither the target nor its cgroup is left.
    pub fn status(&self) -> Option<Status> {
        let running = self.target.inspect(Status::read).ok();
        running.filter(|_| self.target.life() == Life::Running).or_else(|| {
            Some(self.inspect(|view| Status::read(&view.inspector)))
                .filter(|_| self.membership.exists())
        })
    }
}

fn kill_counts(view: &View) -> KillCounts {
    let count = |level: &Level| {
        // Skips a level without the file, for which `figure` would search all the cgroups below it.
        let kills = level.counted_kills().map(|_| level.figure(Figure::OomKills))?;
        Some((level.directory.into(), kills.known()?))
    };
    view.levels(Controller::Memory, count).into_iter().flatten().collect()
}
