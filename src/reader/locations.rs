//! Where each controller's cgroup was last found, so that mountinfo is read only after a change.

use crate::base::{Error, Record, Result, words};
use crate::cache::{Fresh, LIMIT_NANOS, SETUP_NANOS, Stamp};
use crate::cgroup::{Cgroup, Controller, Listing, Location, Membership};
use crate::procfs::{MACHINE_GROUP, MEMINFO};
use crate::sys::kept;
use bytemuck::Zeroable;

/// How much of what was seen lately is believed without looking again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// The process may have moved, and the directory may have been replaced.
    Nothing,
    /// The process may have moved.
    Mount,
    /// Neither has happened.
    Membership,
}

/// In this order, so that a query finds all that it needs on one page.
#[repr(C)]
struct Remembered {
    /// The scope of the location, for as long as each finding holds.
    mount_was_checked: Fresh<SETUP_NANOS>,
    membership_was_checked: Fresh<LIMIT_NANOS>,
    listing: Record<{ words::<Listing>() }>,
    location: Record<{ words::<Location>() }>,
}

impl Remembered {
    /// Parsing the file would take half of the instructions of a query.
    #[inline(never)]
    fn read_membership(&self, cgroup: &mut Cgroup) -> Result<Membership> {
        let mut last = Listing::zeroed();
        let last = self.listing.load(&mut last).then_some(&last);
        let listing = cgroup.read_listing(last)?;
        if last.is_none_or(|last| last.text != listing.text) {
            self.listing.store(&listing);
        }
        Ok(listing.membership)
    }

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
                    membership_was_checked: Fresh::empty(),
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

    /// Like [`find`](Self::find), but after a failure `cgroup` is the last one that was found.
    pub fn follow_own(&self, cgroup: &mut Cgroup, now: Option<Stamp>, trust: Trust) -> Result<()> {
        let own = self.of(cgroup)?;
        if trust == Trust::Membership
            && own.load(cgroup)
            && own.membership_was_checked.get(now) == Some(cgroup.location.scope)
        {
            return Ok(());
        }
        self.find(cgroup, now, trust)
            .or_else(|error| own.load(cgroup).then_some(()).ok_or(error))?;
        own.membership_was_checked.set(now, cgroup.location.scope);
        Ok(())
    }

    /// Makes `cgroup` the one that the process is in now.
    pub fn find(&self, cgroup: &mut Cgroup, now: Option<Stamp>, trust: Trust) -> Result<()> {
        let own = self.of(cgroup)?;
        let membership = own.read_membership(cgroup)?;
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
            if !(was_checked && (trust > Trust::Nothing || !has_levels) || cgroup.files.is_sealed())
            {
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
