//! One directory of a hierarchy.

use super::{Cgroup, Version};
use crate::base::{Error, Result, optional, path};
use crate::limits::Value;
use crate::limits::memory::ANY_HOST;
use crate::procfs::{FilePath, Keeping, Scanner, values};
use crate::sys::File;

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

/// Levels from the process's own cgroup upwards.
pub struct Levels<'a> {
    cgroup: &'a Cgroup<'a>,
    indices: core::ops::Range<u16>,
    directory: &'a [u8],
}

impl<'a> Levels<'a> {
    pub(super) fn new(cgroup: &'a Cgroup, count: u16) -> Self {
        Self { cgroup, indices: 0..count, directory: cgroup.location.directory.as_bytes() }
    }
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
    /// That of the hierarchy.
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

    /// What `parser` makes of one of its files. A sandbox that denies mountinfo denies most of
    /// these too, and for good, so there a denied file counts as absent.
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
