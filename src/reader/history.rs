//! The last good values, and reading a resource's limits with them to fall back on.

use super::locations::{Locations, Trust};
use super::{FreeCache, Reader};
use crate::base::{Error, Record, Result, words};
use crate::cache::{Fresh, LIMIT_NANOS, Stamp};
use crate::cgroup::{Cgroup, Controller};
use crate::limits::headroom::RecentSlab;
use crate::limits::{Limits, Update};
use crate::sys::{self, Clock, Scratch};
use bytemuck::must_cast;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How often the limits are read again because the process moved while they were being read.
const MAX_RETRIES: usize = 4;

pub struct History {
    pub locations: Locations,
    /// Without the cgroup's limits and with them, so that turning those off does not lose them.
    memory: [LastLimits; 2],
    processors: [LastLimits; 2],
    /// For each [`RoomKind`]. Inverted, so that the initial 0 stands for "no bound".
    room: [AtomicU64; RoomKind::COUNT],
    /// A [`RecentSlab`].
    slab: AtomicU64,
}

/// What a figure for room counts as free.
#[derive(Clone, Copy)]
pub(super) enum RoomKind {
    With(FreeCache),
    /// All file cache, and the slab that looks reclaimable.
    WithSlab,
}

impl RoomKind {
    const COUNT: usize = Self::WithSlab.index() + 1;

    const fn index(self) -> usize {
        match self {
            Self::With(free_cache) => free_cache as usize,
            Self::WithSlab => FreeCache::All as usize + 1,
        }
    }
}

struct LastLimits {
    limits: Record<{ words::<Limits>() }>,
    /// Their fingerprint, for as long as they count as current.
    were_read: Fresh<LIMIT_NANOS>,
}

impl History {
    pub const fn new() -> Self {
        const fn pair() -> [LastLimits; 2] {
            [const { LastLimits { limits: Record::empty(), were_read: Fresh::empty() } }; 2]
        }
        Self {
            locations: Locations::new(),
            memory: pair(),
            processors: pair(),
            room: [const { AtomicU64::new(0) }; RoomKind::COUNT],
            slab: AtomicU64::new(0),
        }
    }

    pub fn forget(&self) {
        self.locations.forget();
        self.memory.iter().chain(&self.processors).for_each(|last| last.limits.clear());
        self.room.iter().for_each(|room| room.store(0, Relaxed));
        self.slab.store(0, Relaxed);
    }
}

/// One resource's limits at one moment.
pub struct Reading<'a> {
    /// The new list, and the last good one.
    lists: Scratch<[Limits; 2]>,
    cgroup: Cgroup<'a>,
    found: Result<()>,
    /// When the limits were asked of the kernel, which may be before the reader was made.
    pub(crate) asked: Option<Stamp>,
}

impl<'a> Reading<'a> {
    /// Those that are tighter than the host.
    pub fn limits(&self) -> &Limits {
        let [limits, _] = &*self.lists;
        limits
    }

    pub(super) fn limits_mut(&mut self) -> &mut Limits {
        let [limits, _] = &mut *self.lists;
        limits
    }

    /// The cgroup that their levels count from. It has none if the settings made it needless.
    pub fn cgroup(&self) -> Result<&Cgroup<'a>> {
        self.found.map(|()| &self.cgroup)
    }
}

/// What to read.
pub(super) struct Request<'a> {
    pub controller: Controller,
    pub heeds_cgroup: bool,
    pub needs_cgroup: bool,
    /// Adds the host's figure and the limits. It gets no cgroup if that could not be found.
    pub fill: &'a dyn Fn(&mut Update, Option<&Cgroup>),
}

impl Reader {
    pub(super) fn read_limits(&self, request: &Request) -> Result<Reading<'_>> {
        let cgroup = Cgroup::new(&self.files, request.controller)?;
        let mut reading =
            Reading { lists: Scratch::claim()?, cgroup, found: Ok(()), asked: self.asked };
        let last = self.history().and_then(|history| {
            let is_memory = request.controller == Controller::Memory;
            let pair = if is_memory { &history.memory } else { &history.processors };
            pair.get(usize::from(request.heeds_cgroup))
        });
        let [_, last_good] = &mut *reading.lists;
        let is_known = last.is_some_and(|last| {
            last.limits.load_start::<_, { Limits::HEAD_WORDS }>(last_good, Limits::spare)
        });
        if !is_known {
            last_good.clear();
        }
        let known = is_known.then(|| last_good.fingerprint());
        if self.take_recent(request, last, known, &mut reading) {
            return Ok(reading);
        }

        let fingerprint = self.read_until_settled(request, known, &mut reading);
        if let Some(last) = last.filter(|_| self.may_write_history) {
            let limits = reading.limits();
            // Written only on a change, so that it stays readable while every read is failing.
            // And one who could not read it must not replace it with a guess.
            if known != Some(fingerprint)
                && (is_known || !limits.had_failures() || last.limits.is_empty())
            {
                last.limits.store_start(limits, limits.spare());
            }
            if !limits.had_failures() {
                last.were_read.set(self.asked, fingerprint);
            }
        }
        Ok(reading)
    }

    /// Takes the last good limits as they are, if they are recent enough and may be trusted.
    fn take_recent(
        &self,
        request: &Request,
        last: Option<&LastLimits>,
        known: Option<u64>,
        reading: &mut Reading,
    ) -> bool {
        let recent = last
            .filter(|_| self.trusts_recent)
            .and_then(|last| last.were_read.get_with_stamp(self.asked));
        let Some((_, asked)) = recent.filter(|&(fingerprint, _)| Some(fingerprint) == known) else {
            return false;
        };
        let [limits, last_good] = &mut *reading.lists;
        let is_found =
            !request.needs_cgroup || self.follow(&mut reading.cgroup, Trust::Membership).is_ok();
        let is_current = is_found && reading.cgroup.location.scope == last_good.scope;
        if is_current {
            limits.copy_from(last_good);
            reading.asked = Some(asked);
        }
        is_current
    }

    /// Returns the fingerprint of the limits.
    ///
    /// The files of a cgroup that the process has just left may be gone, and would read as "no
    /// limit". So limits that differ from the `known` ones count only if it is still there.
    fn read_until_settled(
        &self,
        request: &Request,
        known: Option<u64>,
        reading: &mut Reading,
    ) -> u64 {
        let Reading { lists, cgroup, found, .. } = reading;
        let [limits, last_good] = &mut **lists;
        let can_move = request.needs_cgroup && self.files.recorder.is_none();
        if request.needs_cgroup {
            *found = self.follow(cgroup, Trust::Mount);
        }
        let mut retries = 0;
        loop {
            let scope = found.map(|()| cgroup.location.scope);
            (request.fill)(
                &mut Update::start(limits, last_good, scope),
                found.ok().map(|()| &*cgroup),
            );
            let fingerprint = limits.fingerprint();
            if known == Some(fingerprint) || !can_move || found.is_err() {
                return fingerprint;
            }
            *found = self.follow(cgroup, Trust::Nothing);
            if found.is_err() || Ok(cgroup.location.scope) == scope {
                return fingerprint;
            }
            retries += 1;
            if retries > MAX_RETRIES {
                *found = Err(Error::Os(libc::EAGAIN));
            }
        }
    }

    /// Remembers room that was measured, and bounds by the last such room one that was not.
    pub(super) fn settle_room(&self, kind: RoomKind, bytes: u64, had_failures: bool) -> u64 {
        let Some(last) = self.history().and_then(|history| history.room.get(kind.index())) else {
            return bytes;
        };
        if had_failures {
            return bytes.min(!last.load(Relaxed));
        }
        if self.may_write_history {
            last.store(!bytes, Relaxed);
        }
        bytes
    }

    /// The most slab that any level has lately had, given that one has `bytes` now.
    pub(super) fn recent_slab(&self, bytes: u64) -> u64 {
        let Some(history) = self.history() else { return bytes };
        let second = (sys::now(Clock::Coarse).unwrap_or(0) / 1_000_000_000) as u32;
        let updated = |word| must_cast::<u64, RecentSlab>(word).with(bytes, second);
        let store = |word| self.may_write_history.then(|| must_cast(updated(word)));
        let (Ok(word) | Err(word)) = history.slab.fetch_update(Relaxed, Relaxed, store);
        updated(word).bytes()
    }
}
