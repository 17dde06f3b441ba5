//! Where each controller's cgroup was last found, so that mountinfo is read only after a change.

use crate::base::{Error, Record, Result, words};
use crate::cache::{Fresh, SETUP_NANOS, Stamp};
use crate::cgroup::{Cgroup, Controller, Location, Membership};
use crate::procfs::{MACHINE_GROUP, MEMINFO};
use crate::sys::kept;

const CONTROLLERS: usize = Controller::ALL.len();

/// The small records come first, so that a query touches few pages.
#[repr(C)]
pub struct Locations {
    /// The scope of each location, for as long as its mount is taken to be in place.
    mounts_were_checked: [Fresh<SETUP_NANOS>; CONTROLLERS],
    locations: [Record<{ words::<Location>() }>; CONTROLLERS],
}

/// What is remembered for one controller.
#[derive(Clone, Copy)]
struct Remembered<'a> {
    mount_was_checked: &'a Fresh<SETUP_NANOS>,
    location: &'a Record<{ words::<Location>() }>,
}

/// What [`Locations::find`] may assume without reading it.
#[derive(Clone, Copy)]
pub struct Belief {
    pub now: Option<Stamp>,
    /// The fingerprint of `/proc/PID/cgroup`, if the file need not be read to know it.
    pub listing: Option<u64>,
    /// Whether to check that the directory has not been replaced, even if that was checked
    /// recently.
    pub doubts_mount: bool,
}

impl Locations {
    pub const fn new() -> Self {
        Self {
            mounts_were_checked: [const { Fresh::empty() }; CONTROLLERS],
            locations: [const { Record::empty() }; CONTROLLERS],
        }
    }

    pub fn forget(&self) {
        self.locations.iter().for_each(Record::clear);
    }

    fn all(&self) -> impl Iterator<Item = Remembered<'_>> {
        let pairs = self.mounts_were_checked.iter().zip(&self.locations);
        pairs.map(|(mount_was_checked, location)| Remembered { mount_was_checked, location })
    }

    fn of(&self, cgroup: &Cgroup) -> Result<Remembered<'_>> {
        self.all().nth(cgroup.controller as usize).ok_or(Error::Absent)
    }

    /// Loads the last location that was found into `cgroup`, and tells whether there is one.
    pub fn recall(&self, cgroup: &mut Cgroup) -> bool {
        self.of(cgroup).is_ok_and(|own| own.load(cgroup))
    }

    /// Fills in where the process's cgroup is. Tells whether it read `/proc/PID/cgroup` for that.
    pub fn find(&self, cgroup: &mut Cgroup, belief: &Belief) -> Result<bool> {
        let own = self.of(cgroup)?;
        if !own.load(cgroup) {
            cgroup.location.clear();
        }
        let (listing, scope) = (cgroup.location.listing, cgroup.location.scope);
        let must_look = belief.listing != Some(listing);
        if !must_look || cgroup.reread_membership()? {
            if own.mount_holds(own, cgroup, belief)? {
                return Ok(must_look);
            }
            cgroup.read_membership()?;
        }
        self.find_anew(own, [listing, scope], cgroup, belief).map(|()| true)
    }

    /// For a `cgroup` whose path has just been read. `own` had the `old` listing and scope.
    #[cold]
    #[inline(never)]
    fn find_anew(
        &self,
        own: Remembered,
        old: [u64; 2],
        cgroup: &mut Cgroup,
        belief: &Belief,
    ) -> Result<()> {
        let (membership, listing) = (cgroup.location.membership, cgroup.location.listing);
        let mut holds_path = true;
        // Controllers that share a hierarchy share a directory, so another's may serve.
        for other in self.all().filter(|other| other.is_of(membership)) {
            holds_path = false;
            // Each controller has usual places of its own.
            let is_own = core::ptr::eq(other.location, own.location);
            if other.load(cgroup)
                && cgroup.location.membership == membership
                && (is_own || cgroup.location.is_mounted())
                && other.mount_holds(own, cgroup, belief)?
            {
                cgroup.location.listing = listing;
                if old != [listing, cgroup.location.scope] {
                    own.store(cgroup, old[1] != cgroup.location.scope);
                }
                return Ok(());
            }
        }
        if cgroup.files.is_sealed() && membership.version().is_some() {
            // The process has moved, so the files that are kept are the wrong ones.
            kept::count_loss();
        }
        if !holds_path {
            cgroup.read_membership()?;
        }
        own.relocate(cgroup)?;
        own.mount_was_checked.set(belief.now, cgroup.location.scope);
        Ok(())
    }
}

impl Remembered<'_> {
    fn load(self, cgroup: &mut Cgroup) -> bool {
        self.location
            .load_start::<_, { Location::HEAD_WORDS }>(&mut *cgroup.location, Location::spare)
    }

    fn is_of(self, membership: Membership) -> bool {
        // The first test avoids a page fault on a record that was never used.
        self.mount_was_checked.last().is_some()
            && self.location.load_first::<_, { words::<Membership>() }>() == Some(membership)
    }

    /// Whether `cgroup`, which was loaded from this record, is still where its mount shows it. A
    /// successful check is noted in `own`.
    fn mount_holds(self, own: Self, cgroup: &Cgroup, belief: &Belief) -> Result<bool> {
        let location = &cgroup.location;
        // Where no mount shows the cgroup, a check means reading mountinfo, which is too slow to do
        // for each doubt.
        let has_levels = location.levels > 0;
        let is_trusted = self.mount_was_checked.get(belief.now) == Some(location.scope)
            && !(belief.doubts_mount && has_levels);
        // Kept files still belong to the cgroup whatever is mounted later, and reading them fails
        // if it is removed.
        if is_trusted || cgroup.files.is_sealed() {
            return Ok(true);
        }
        if location.awaits_mount() || has_levels && !cgroup.is_unreplaced()? {
            return Ok(false);
        }
        own.mount_was_checked.set(belief.now, location.scope);
        Ok(true)
    }

    fn relocate(self, cgroup: &mut Cgroup) -> Result<()> {
        let keeps_descriptors = kept::is_on() && cgroup.files.is_own();
        let mut located = cgroup.locate();
        if keeps_descriptors && located == Err(Error::Os(libc::EMFILE)) {
            // The old cgroup's descriptors are of no more use, and closing them frees some numbers.
            kept::give_up(Some(cgroup.controller as u8));
            located = cgroup.read_membership().and_then(|_| cgroup.locate());
        }
        located?;
        if keeps_descriptors && cgroup.location.levels == 0 {
            // After a `chroot` no mount is in sight, but the descriptors still lead to the cgroup.
            let mut old = Cgroup::new(cgroup.files, cgroup.controller)?;
            if self.load(&mut old) && old.location.levels > 0 && !old.is_in_sight() {
                *cgroup = old;
                return Ok(());
            }
        }
        self.store(cgroup, true);
        Ok(())
    }

    fn store(self, cgroup: &Cgroup, has_other_files: bool) {
        self.location.store_start(&*cgroup.location, cgroup.location.spare());
        if has_other_files && kept::is_on() && cgroup.files.is_own() {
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
}
