//! Telling which view an open file is, by its link in `/proc`.

use crate::formats::paths::{Kind, Topology, kind_of};
use crate::text;
use core::ffi::CStr;
use oslimits::internal::Scratch;
use rustix::fd::{AsRawFd, BorrowedFd, OwnedFd};
use rustix::fs::{self, OFlags};

/// The name of a view's file in memory is this, followed by the real file's path.
const PREFIX: &[u8] = b"oslimits";
/// The kernel takes no longer name for such a file.
const LONGEST_NAME: usize = 249;

/// A file that has a view.
pub struct View {
    pub kind: Kind,
    /// The numbers in its path: that of the CPU, the node or the process, and then that of the cache.
    pub numbers: [usize; 2],
    /// [`PREFIX`], the real file's path and a NUL.
    name: Scratch<[u8; 4096]>,
}

impl View {
    /// The view whose real file is open as `file`.
    #[inline(never)]
    pub fn of_real_file(file: BorrowedFd) -> Option<Self> {
        let view = Self::from_link(file, |link| Some(link))?;
        (view.kind != Kind::Topology(Topology::Cpuset) || is_on_cgroupfs(file)).then_some(view)
    }

    /// The view whose file in memory is open as `file`.
    #[inline(never)]
    pub fn of_memory_file(file: BorrowedFd) -> Option<Self> {
        Self::from_link(file, |link| {
            link.strip_prefix(b"/memfd:")?.strip_prefix(PREFIX)?.strip_suffix(b" (deleted)")
        })
    }

    fn from_link(file: BorrowedFd, path_in: fn(&[u8]) -> Option<&[u8]>) -> Option<Self> {
        let (link, length) = through_proc(file, &|link| {
            let mut buffer = Scratch::<[u8; 4096]>::claim().ok()?;
            let length = fs::readlinkat_raw(fs::CWD, link, &mut buffer[..]).ok()?;
            Some((buffer, length))
        })?;
        let path = path_in(link.get(..length)?)?;
        let (kind, numbers) = kind_of(path)?;
        let mut name = Scratch::<[u8; 4096]>::claim().ok()?;
        let bytes = PREFIX.iter().chain(path).chain(b"\0");
        name.iter_mut().zip(bytes).for_each(|(slot, byte)| *slot = *byte);
        Some(Self { kind, numbers, name })
    }

    /// A cgroup's path may not fit. Its view is then not recognised, and so is never refreshed.
    pub fn memory_file_name(&self) -> &CStr {
        let name = CStr::from_bytes_until_nul(&*self.name).ok();
        name.filter(|name| name.count_bytes() <= LONGEST_NAME).unwrap_or(c"oslimits")
    }

    pub fn path(&self) -> &CStr {
        let path = self.name.get(PREFIX.len()..).unwrap_or_default();
        CStr::from_bytes_until_nul(path).unwrap_or_default()
    }

    #[inline(never)]
    pub fn open_real(&self) -> Option<OwnedFd> {
        text::open(self.path(), OFlags::RDONLY)
    }
}

fn is_on_cgroupfs(file: BorrowedFd) -> bool {
    const MAGIC: [u32; 2] = [libc::CGROUP_SUPER_MAGIC as u32, libc::CGROUP2_SUPER_MAGIC as u32];
    fs::fstatfs(file).is_ok_and(|system| MAGIC.contains(&(system.f_type as u32)))
}

/// Opens anew what is open as `file`.
#[inline(never)]
pub fn reopen(file: BorrowedFd, flags: OFlags) -> Option<OwnedFd> {
    through_proc(file, &|link| text::open(link, flags))
}

/// Passes `take` the path of the descriptor's link. It tries two: `/proc/self/fd` is empty once the main
/// thread has exited, and an old kernel with a backported `memfd_create` may lack `/proc/thread-self`.
fn through_proc<T>(file: BorrowedFd, take: &dyn Fn(&CStr) -> Option<T>) -> Option<T> {
    ["thread-self", "self"].iter().find_map(|process| {
        text::with_path(format_args!("/proc/{process}/fd/{}", file.as_raw_fd() as usize), take)
    })
}
