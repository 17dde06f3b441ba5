//! The name of one of the kernel's files, and how long its descriptor may be kept.

use crate::base::text::Escaped;
use crate::base::{Error, Result, combine, fingerprint};
use crate::sys::Label;
use core::ffi::CStr;
use core::fmt::{self, Write};

/// A file, as its directory and its name. An empty name means the directory itself.
#[derive(Clone, Copy)]
pub struct FilePath<'a> {
    pub(super) directory: &'a [u8],
    pub(super) name: &'a str,
    keeping: Keeping,
}

/// How a file's descriptor may be kept, if the program has asked for that.
#[derive(Clone, Copy)]
pub enum Keeping {
    Never,
    /// For as long as the calling process lives, but not for its children.
    ForProcess,
    /// Until the mounts are seen to have changed.
    ForMachine,
    /// Until the process leaves the cgroup with this `scope`. All descriptors of the `group` are
    /// then closed.
    ForCgroup {
        group: u8,
        scope: u64,
    },
}

const PROCESS_GROUP: u8 = u8::MAX;
pub const MACHINE_GROUP: u8 = u8::MAX - 1;

impl<'a> FilePath<'a> {
    pub const fn new(directory: &'a [u8], name: &'a str) -> Self {
        Self { directory, name, keeping: Keeping::Never }
    }

    pub const fn kept(self, keeping: Keeping) -> Self {
        Self { keeping, ..self }
    }

    /// The label for its kept descriptor, or `None` if it may not be kept.
    pub(super) fn label(&self, process_id: impl FnOnce() -> u32) -> Option<Label> {
        let (group, scope, process) = match self.keeping {
            Keeping::Never => return None,
            Keeping::ForProcess => (PROCESS_GROUP, 0, Some(process_id())),
            Keeping::ForMachine => (MACHINE_GROUP, 0, None),
            Keeping::ForCgroup { group, scope } => (group, scope, None),
        };
        // In one scope every directory is a prefix of the same path, so its length identifies it.
        let key = combine([scope, self.directory.len() as u64, fingerprint(self.name.as_bytes())]);
        Some(Label { key, group, process })
    }

    /// Writes the whole path to `buffer`.
    pub(super) fn spell<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b CStr> {
        let Self { directory, name, .. } = *self;
        let slash = if name.is_empty() && !directory.is_empty() { "" } else { "/" };
        let mut len = 0;
        for part in [directory, slash.as_bytes(), name.as_bytes(), b"\0"] {
            buffer.get_mut(len..len + part.len()).ok_or(Error::PathTooLong)?.copy_from_slice(part);
            len += part.len();
        }
        CStr::from_bytes_with_nul(buffer.get(..len).unwrap_or_default()).or(Err(Error::Garbled))
    }
}

impl fmt::Display for FilePath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // Not by `write!`, which would add to the deepest stack of a query.
        fmt::Display::fmt(&Escaped(self.directory), f)?;
        f.write_char('/').and_then(|()| f.write_str(self.name))
    }
}
