//! Where a cgroup is, as plain data that can be remembered between queries.

use super::Version;
use crate::base::path::Path;
use crate::base::{combine, fingerprint, plain_data, words};

plain_data! {
    /// The process's line in `/proc/self/cgroup`, which changes when it is moved.
    #[derive(PartialEq, Eq)]
    pub struct Membership {
        /// One more than the hierarchy's id, or 0 if the process is in none with this controller.
        pub(super) hierarchy: u64,
        /// A fingerprint of the cgroup's path, whichever mount shows it.
        pub path: u64,
    }
}

impl Membership {
    pub fn version(&self) -> Option<Version> {
        let id = self.hierarchy.checked_sub(1)?;
        Some(if id == crate::procfs::membership::UNIFIED { Version::V2 } else { Version::V1 })
    }
}

/// What was learnt while the cgroup was looked for.
#[derive(Clone, Copy)]
pub enum Flag {
    ReadOnly,
    /// The mount shows the whole hierarchy. Its root has no limits, and hides no ancestor.
    TopIsTrueRoot,
    /// Mountinfo shows that `/proc/meminfo` is the kernel's.
    MeminfoIsTheKernels,
    /// It shows that something such as lxcfs is mounted there.
    MeminfoIsCovered,
    /// A search for our pid has failed, and is too slow to repeat.
    SearchedInVain,
    /// No mount is known to show the directory. It is the usual one of v1, or of v2.
    AssumedV1,
    AssumedV2,
}

plain_data! {
    pub struct Location {
        pub membership: Membership,
        /// A fingerprint of the whole file that the membership was read from. 0 if it is missing or very long.
        pub listing: u64,
        /// Changes when the directory or its mount is replaced. 0 if the directory does not exist.
        pub(super) identity: u64,
        /// A fingerprint of the membership, the identity and the directory. It changes if the
        /// cgroup or its mount does.
        pub scope: u64,
        /// How many directories are visible, from the cgroup's own up to the mount's top.
        pub levels: u16,
        /// How many of those, from the cgroup's own, lie behind a symbolic link.
        pub(super) linked_levels: u16,
        /// A bit for each [`Flag`].
        flags: u32,
        /// The cgroup's own directory, if there are any levels.
        pub directory: Path,
    }
}

impl Location {
    /// The words up to and including the directory's length.
    pub const HEAD_WORDS: usize = words::<Self>() - words::<Path>() + 1;

    pub fn clear(&mut self) {
        let head = bytemuck::bytes_of_mut(self).iter_mut().take(4 * Self::HEAD_WORDS);
        head.for_each(|byte| *byte = 0);
    }

    pub(super) fn set_identity(&mut self, identity: u64) {
        self.identity = identity;
        let Membership { hierarchy, path } = self.membership;
        self.scope = combine([hierarchy, path, identity, fingerprint(self.directory.as_bytes())]);
    }

    /// How many bytes at the end of this struct are not in use.
    pub fn spare(&self) -> usize {
        self.directory.spare()
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.flags >> flag as u32 & 1 != 0
    }

    pub(super) fn set(&mut self, flag: Flag, is_so: bool) {
        self.flags = self.flags & !(1 << flag as u32) | u32::from(is_so) << flag as u32;
    }

    pub fn is_assumed(&self) -> bool {
        self.has(Flag::AssumedV1) || self.has(Flag::AssumedV2)
    }

    /// The version of the directory's files or, if there is no directory, of the process's
    /// hierarchy.
    pub fn version(&self) -> Option<Version> {
        match self.is_assumed() {
            true if self.has(Flag::AssumedV1) => Some(Version::V1),
            true => Some(Version::V2),
            false => self.membership.version(),
        }
    }

    /// Whether a mount is known to show the cgroup.
    pub fn is_mounted(&self) -> bool {
        self.levels > 0 && !self.is_assumed()
    }

    /// Whether a mount that appeared later could show this cgroup.
    pub fn awaits_mount(&self) -> bool {
        self.membership.hierarchy != 0 && !self.is_mounted() && !self.has(Flag::SearchedInVain)
    }
}
