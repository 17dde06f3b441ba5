//! Which files have views, and telling them by a path.

use core::ffi::CStr;
use rustix::fd::{BorrowedFd, OwnedFd};
use rustix::fs::{self, Mode, OFlags};

#[derive(Clone, Copy)]
pub enum View {
    Meminfo,
    Cpuinfo,
    Stat,
    Online,
}

impl View {
    const ALL: [Self; 4] = [Self::Meminfo, Self::Cpuinfo, Self::Stat, Self::Online];

    fn path(self) -> &'static CStr {
        match self {
            Self::Meminfo => c"/proc/meminfo",
            Self::Cpuinfo => c"/proc/cpuinfo",
            Self::Stat => c"/proc/stat",
            Self::Online => c"/sys/devices/system/cpu/online",
        }
    }

    pub fn memory_file_name(self) -> &'static CStr {
        match self {
            Self::Meminfo => c"oslimits-meminfo",
            Self::Cpuinfo => c"oslimits-cpuinfo",
            Self::Stat => c"oslimits-stat",
            Self::Online => c"oslimits-online",
        }
    }

    /// The view whose link in `/proc/self/fd` this is: `/memfd:NAME (deleted)`.
    pub fn linked_as(link: &[u8]) -> Option<Self> {
        let name = link.strip_prefix(b"/memfd:")?.split(|&byte| byte == b' ').next()?;
        Self::ALL.into_iter().find(|view| view.memory_file_name().to_bytes() == name)
    }

    pub fn open_real(self) -> Option<OwnedFd> {
        fs::openat(fs::CWD, self.path(), OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty()).ok()
    }
}

/// A view that a path may name.
pub struct Named {
    view: View,
    /// Otherwise it depends on the directory that the path starts from.
    is_certain: bool,
}

impl Named {
    /// Every `open` comes here, so most paths must be dismissed at a glance.
    #[inline]
    pub fn by(path: &[u8]) -> Option<Self> {
        let view = match path.last_chunk()? {
            b"info" if path.ends_with(b"meminfo") => View::Meminfo,
            b"info" => View::Cpuinfo,
            b"stat" => View::Stat,
            b"line" => View::Online,
            _ => return None,
        };
        Self::compare(path, view)
    }

    #[inline(never)]
    fn compare(path: &[u8], view: View) -> Option<Self> {
        let mut expected = names_backwards(view.path().to_bytes());
        for name in names_backwards(path) {
            if name == b".." {
                return Some(Self { view, is_certain: false });
            }
            expected.next().filter(|&expected| expected == name)?;
        }
        let is_certain = path.starts_with(b"/");
        (!is_certain || expected.next().is_none()).then_some(Self { view, is_certain })
    }

    /// The view, if `file`, which was opened by the path, is its real file.
    pub fn confirm(self, file: BorrowedFd) -> Option<View> {
        if !self.is_certain {
            let (opened, real) = (fs::fstat(file).ok()?, fs::stat(self.view.path()).ok()?);
            ((opened.st_dev, opened.st_ino) == (real.st_dev, real.st_ino)).then_some(())?;
        }
        Some(self.view)
    }
}

fn names_backwards(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.rsplit(|&byte| byte == b'/').filter(|name| !matches!(name, [] | [b'.']))
}
