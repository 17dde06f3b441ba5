//! Where each controller's cgroup was last found, so that mountinfo is read only after a change.

use super::Reader;
use super::history::Sighting;
use crate::base::{Error, Record, Result, words};
use crate::cache::{Fresh, SETUP_NANOS, Stamp};
use crate::cgroup::{Cgroup, Controller, Listing, Location, Membership};
use crate::procfs::{MACHINE_GROUP, MEMINFO};
use crate::sys::kept;
use bytemuck::Zeroable;

/// What one reader knows of `/proc/PID/cgroup`. It need not look twice, as the file names every controller.
#[derive(Clone, Copy)]
pub enum Seen {
    /// A query has not yet asked for the last sighting.
    NotYet,
    Nothing,
    Sighting(Sighting),
}

/// In this order, so that a query finds all that it needs on one page.
#[repr(C)]
struct Remembered {
    /// The scope of the location, for as long as its mount is taken to be in place.
    mount_was_checked: Fresh<SETUP_NANOS>,
    listing: Record<{ words::<Listing>() }>,
    location: Record<{ words::<Location>() }>,
}

impl Remembered {
    fn load(&self, cgroup: &mut Cgroup) -> bool {
        self.location
            .load_start::<_, { Location::HEAD_WORDS }>(&mut *cgroup.location, Location::spare)
    }
}

pub struct Locations([Remembered; Controller::ALL.len()]);

impl Locations {
    pub const fn new() -> Self {
        Self(
            [const {
                Remembered {
                    listing: Record::empty(),
                    location: Record::empty(),
                    mount_was_checked: Fresh::empty(),
                }
            }; Controller::ALL.len()],
        )
    }

    pub fn forget(&self) {
        self.0.iter().for_each(|remembered| remembered.location.clear());
    }

    fn of(&self, cgroup: &Cgroup) -> Result<&Remembered> {
        self.0.get(cgroup.controller as usize).ok_or(Error::Absent)
    }

    /// Makes `cgroup` the last one that was found, and tells whether there is one.
    pub fn recall(&self, cgroup: &mut Cgroup) -> bool {
        self.of(cgroup).is_ok_and(|own| own.load(cgroup))
    }

    /// Makes `cgroup` the one that `membership` names.
    fn find(
        &self,
        cgroup: &mut Cgroup,
        membership: Membership,
        now: Option<Stamp>,
        doubts_mount: bool,
    ) -> Result<()> {
        let own = self.of(cgroup)?;
        let mut own_scope = None;
        // Controllers that share a hierarchy share a directory, so another's may serve.
        for remembered in core::iter::once(own).chain(&self.0) {
            if !remembered.load(cgroup) || cgroup.location.membership != membership {
                continue;
            }
            let (scope, is_mounted) = (cgroup.location.scope, cgroup.location.is_mounted());
            if core::ptr::eq(remembered, own) {
                own_scope = Some(scope);
            } else if !is_mounted {
                // Each controller has usual places of its own.
                continue;
            }
            let was_checked = remembered.mount_was_checked.get(now) == Some(scope);
            // Where no mount shows it, looking means reading mountinfo, which is too dear to repeat.
            let has_levels = cgroup.location.levels > 0;
            // Sealed files stay the cgroup's whatever is mounted, and fail if it is removed.
            if !(was_checked && !(doubts_mount && has_levels) || cgroup.files.is_sealed()) {
                if cgroup.location.awaits_mount() || has_levels && !cgroup.is_unreplaced()? {
                    continue;
                }
                own.mount_was_checked.set(now, scope);
            }
            if own_scope != Some(scope) {
                remember(own, cgroup);
            }
            return Ok(());
        }
        if cgroup.files.is_sealed() && membership.version().is_some() {
            // The process has moved, so the files that are kept are the wrong ones.
            kept::count_loss();
        }
        relocate(own, cgroup)?;
        own.mount_was_checked.set(now, cgroup.location.scope);
        Ok(())
    }
}

impl Reader {
    /// Makes `cgroup` the process's, or if that cannot be found the last one that was.
    pub(super) fn locate(&self, cgroup: &mut Cgroup) -> Result<()> {
        // What is remembered of other processes may be from long ago, and of any of them.
        self.locate_doubting(cgroup, !self.files.is_own())
    }

    /// The same after a sign of change, with a new look at the process and at the mount.
    pub(super) fn locate_again(&self, cgroup: &mut Cgroup) -> Result<()> {
        self.seen.set(Seen::Nothing);
        self.locate_doubting(cgroup, true)
    }

    /// What `read` gives. If that is nothing and a file was missing, the process may have left its
    /// cgroup since it was last seen there, so it is looked for and `read` tries again.
    pub(crate) fn unless_moved<T>(&self, mut read: impl FnMut() -> Option<T>) -> Option<T> {
        read().or_else(|| {
            (self.is_query && self.files.absences.get() > 0).then_some(())?;
            self.seen.set(Seen::Nothing);
            read()
        })
    }

    /// The process as this reader has seen it, or for a query as it was last seen if that still holds.
    pub(super) fn sighting(&self) -> Option<Sighting> {
        if let Seen::NotYet = self.seen.get() {
            let last =
                self.history().zip(self.asked).and_then(|(it, now)| it.sighting.trusted(now));
            let ours = last.filter(|last| last.process_id == self.files.process().id());
            self.seen.set(ours.map_or(Seen::Nothing, Seen::Sighting));
        }
        match self.seen.get() {
            Seen::Sighting(sighting) => Some(sighting),
            Seen::NotYet | Seen::Nothing => None,
        }
    }

    fn locate_doubting(&self, cgroup: &mut Cgroup, doubts_mount: bool) -> Result<()> {
        if self.files.recorder.is_some() {
            // A capture must hold every file that led to the cgroup.
            return cgroup.locate();
        }
        let found = self.membership_of(cgroup).and_then(|membership| {
            self.locations.find(cgroup, membership, self.asked, doubts_mount)?;
            if cgroup.location.membership != membership {
                // The search for the mount has found that the process is elsewhere by now.
                self.seen.set(Seen::Nothing);
                self.history().inspect(|history| history.sighting.withdraw());
            }
            Ok(())
        });
        found.or_else(|error| {
            (self.files.is_own() && self.locations.recall(cgroup)).then_some(()).ok_or(error)
        })
    }

    /// Reads `/proc/PID/cgroup`, unless the controller's line is known from the text that was seen.
    #[inline(never)]
    fn membership_of(&self, cgroup: &mut Cgroup) -> Result<Membership> {
        let (remembered, mut last) = (&self.locations.of(cgroup)?.listing, Listing::zeroed());
        let last = remembered.load(&mut last).then_some(&last);
        if let Some((last, seen)) = last.zip(self.sighting())
            && last.text == seen.listing
        {
            return Ok(last.membership);
        }
        let listing = cgroup.read_listing(last)?;
        if last.is_none_or(|last| last.text != listing.text) {
            remembered.store(&listing);
        }
        self.note_sighting(listing.text);
        Ok(listing.membership)
    }

    fn note_sighting(&self, listing: u64) {
        let process = self.files.process();
        let main_thread_has_exited = process.main_thread_has_exited().into();
        let sighting = Sighting { listing, process_id: process.id(), main_thread_has_exited };
        // A file that is missing or very long has no fingerprint, and is read each time.
        self.seen.set(if listing == 0 { Seen::Nothing } else { Seen::Sighting(sighting) });
        match self.history().zip(self.asked) {
            Some((history, _)) if listing == 0 => history.sighting.withdraw(),
            Some((history, now)) => history.sighting.add(sighting, now),
            None => {}
        }
    }
}

#[cold]
fn relocate(own: &Remembered, cgroup: &mut Cgroup) -> Result<()> {
    let keeps_descriptors = kept::is_on() && cgroup.files.is_own();
    let mut located = cgroup.locate();
    if keeps_descriptors && located == Err(Error::Os(libc::EMFILE)) {
        // Those of the old cgroup are of no more use, and make room.
        kept::give_up(Some(cgroup.controller as u8));
        located = cgroup.locate();
    }
    located?;
    if keeps_descriptors && cgroup.location.levels == 0 {
        // After a `chroot` no mount is in sight, but the descriptors still lead to the cgroup.
        let mut old = Cgroup::new(cgroup.files, cgroup.controller)?;
        if own.load(&mut old) && old.location.levels > 0 && !old.is_in_sight() {
            *cgroup = old;
            return Ok(());
        }
    }
    remember(own, cgroup);
    Ok(())
}

fn remember(own: &Remembered, cgroup: &Cgroup) {
    own.location.store_start(&*cgroup.location, cgroup.location.spare());
    if kept::is_on() && cgroup.files.is_own() {
        kept::give_up(Some(cgroup.controller as u8));
        // What cannot be opened now is tried again when it is needed.
        let _ = cgroup.keep_open();
        if cgroup.controller == Controller::Memory {
            // Something may have been mounted on it.
            kept::give_up(Some(MACHINE_GROUP));
            let _ = cgroup.files.keep_open(&MEMINFO);
        }
    }
}
