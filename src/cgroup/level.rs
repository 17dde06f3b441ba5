//! A process's cgroup, and the directories from there up to the top of the mount.

use super::{Controller, Flag, Location, Version};
use crate::base::{Error, Result, optional, path};
use crate::limits::Value;
use crate::limits::memory::ANY_HOST;
use crate::procfs::{FilePath, Files, Keeping, Scanner, values};
use crate::sys::{File, Scratch};

/// The name of a file or a key on v1, and on v2. It is empty where that version has none.
#[derive(Clone, Copy, Debug)]
pub struct PerVersion(pub &'static str, pub &'static str);

impl PerVersion {
    /// The name on `version`.
    pub fn on(self, version: Version) -> &'static str {
        match version {
            Version::V1 => self.0,
            Version::V2 => self.1,
        }
    }
}

/// One process's cgroup for one controller. One that no mount shows has no levels.
pub struct Cgroup<'a> {
    pub(crate) files: &'a Files,
    pub(crate) controller: Controller,
    pub(crate) location: Scratch<Location>,
    /// Whether shares can set the processor count. They are then reported by the formula that the
    /// count uses.
    pub(crate) counts_shares: bool,
}

impl<'a> Cgroup<'a> {
    /// A cgroup that is still to be [located](Self::locate).
    pub(crate) fn new(files: &'a Files, controller: Controller) -> Result<Self> {
        let mut location = Scratch::<Location>::claim()?;
        location.clear();
        Ok(Self { files, controller, location, counts_shares: false })
    }

    /// The version of the hierarchy that the process is in, if any.
    pub fn version(&self) -> Option<Version> {
        self.location.version()
    }

    /// The visible levels, from the process's own cgroup up to the mount's top.
    pub fn levels(&self) -> Levels<'_> {
        let directory = self.location.directory.as_bytes();
        Levels { cgroup: self, indices: 0..self.location.levels, directory }
    }

    /// The levels that can have a limit: all but the hierarchy's true root.
    pub fn limitable_levels(&self) -> Levels<'_> {
        let count = self.location.levels - u16::from(self.location.has(Flag::TopIsTrueRoot));
        Levels { indices: 0..count, ..self.levels() }
    }

    /// The process's own cgroup for 0, its parent for 1, and so on.
    pub fn level(&self, index: u32) -> Option<Level<'_>> {
        self.levels().find(|level| level.index == index)
    }

    /// The mount's top.
    pub fn top(&self) -> Option<Level<'_>> {
        self.levels().last()
    }

    /// Whether a mount shows the cgroup, and mountinfo showed `flag` to be true.
    pub(crate) fn mounts_show(&self, flag: Flag) -> bool {
        self.location.is_mounted() && self.location.has(flag)
    }

    /// The level nearest the process that has `file`. On v2 a controller may stop above the leaf.
    pub fn nearest_with(&self, file: PerVersion) -> Option<Level<'_>> {
        self.levels().find(|level| level.has(file) == Ok(true))
    }
}

/// Levels from the process's own cgroup upwards.
pub struct Levels<'a> {
    cgroup: &'a Cgroup<'a>,
    indices: core::ops::Range<u16>,
    directory: &'a [u8],
}

impl<'a> Iterator for Levels<'a> {
    type Item = Level<'a>;

    #[inline(never)]
    fn next(&mut self) -> Option<Level<'a>> {
        let (index, version) = (self.indices.next()?.into(), self.cgroup.version()?);
        if index > 0 {
            self.directory = path::parent(self.directory);
        }
        Some(Level { cgroup: self.cgroup, version, index, directory: self.directory })
    }
}

/// One directory of a hierarchy.
#[derive(Clone, Copy)]
pub struct Level<'a> {
    pub(super) cgroup: &'a Cgroup<'a>,
    /// The hierarchy's version.
    pub version: Version,
    /// 0 for the process's own cgroup, 1 for its parent, and so on.
    pub index: u32,
    /// Its path.
    pub directory: &'a [u8],
}

impl<'a> Level<'a> {
    pub(super) fn path(&self, file: PerVersion) -> Result<FilePath<'a>> {
        let location = &self.cgroup.location;
        let (group, scope) = (self.cgroup.controller as u8, location.scope);
        match file.on(self.version) {
            "" => Err(Error::Absent),
            _ if self.index < location.linked_levels.into() => Err(Error::Garbled),
            name => {
                Ok(FilePath::new(self.directory, name).kept(Keeping::ForCgroup { group, scope }))
            }
        }
    }

    /// What `parser` makes of one of its files. Where no mount is known, a denied file counts as
    /// absent: a sandbox that denies mountinfo always denies most of these files too.
    pub fn read<T>(
        &self,
        file: PerVersion,
        parser: impl FnMut(&mut Scanner) -> Result<T>,
    ) -> Result<T> {
        self.cgroup.files.read(&self.path(file)?, parser).map_err(|error| self.excuse(error))
    }

    #[inline(never)]
    fn excuse(&self, error: Error) -> Error {
        let is_denial = matches!(error, Error::Os(_)) && !error.is_shortage();
        if error == Error::Absent {
            self.cgroup.files.absences.update(|count| count.wrapping_add(1));
        }
        if is_denial && self.cgroup.location.is_assumed() { Error::Absent } else { error }
    }

    /// The values of `keys` in a file of `key value` lines.
    pub fn read_keys<const N: usize>(
        &self,
        file: PerVersion,
        keys: &[PerVersion; N],
    ) -> Result<[Option<u64>; N]> {
        let mut found = [None; N];
        let name = |index: usize| keys.get(index).map_or("", |key| key.on(self.version));
        if (0..N).any(|index| !name(index).is_empty()) {
            self.read(file, |file| values::fill_keyed(file, &name, &mut found))?;
        }
        Ok(found)
    }

    /// The value of one key in such a file.
    pub fn key(&self, file: PerVersion, key: PerVersion) -> Value {
        self.read_keys(file, &[key]).ok().and_then(|[value]| value).into()
    }

    /// A file that holds a number, `max` or `-1`.
    pub fn value(&self, file: PerVersion) -> Value {
        let limit = self.read(file, values::limit);
        limit.map_or(Value::Unsupported, |limit| limit.map_or(Value::Unlimited, Value::Known))
    }

    /// A file that holds a limit in bytes.
    pub fn size_limit(&self, file: PerVersion) -> Value {
        self.unless_huge(self.value(file))
    }

    /// v1 gives "no limit" as a number beyond the host's memory.
    pub(super) fn unless_huge(&self, limit: Value) -> Value {
        const BEYOND_ANY_MACHINE: u64 = 1 << 62;
        let host = || self.cgroup.files.host_memory().map_or(0, |host| host.total);
        match limit {
            Value::Known(BEYOND_ANY_MACHINE..) => Value::Unlimited,
            Value::Known(bytes @ ANY_HOST..) if bytes >= host() => Value::Unlimited,
            Value::Known(_) | Value::Unlimited | Value::Unsupported => limit,
        }
    }

    /// Whether it has such a file.
    pub fn has(&self, file: PerVersion) -> Result<bool> {
        optional(self.path(file))?.map_or(Ok(false), |file| self.cgroup.files.has(&file))
    }

    pub(crate) fn open(&self, file: PerVersion) -> Result<File> {
        self.cgroup.files.open(&self.path(file)?)
    }
}
