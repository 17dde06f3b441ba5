//! Which files have views, and telling them by a path.

use super::hints;
use crate::text::{self, number};
use crate::{sandbox, sys};
use core::ffi::CStr;
use oslimits::internal::{Scratch, process_id};
use rustix::fd::{AsRawFd, BorrowedFd, OwnedFd};
use rustix::fs::{self, OFlags};

/// A view's file in memory is named by this and the real file's path.
const PREFIX: &[u8] = b"oslimits";
/// The kernel takes no longer name for such a file.
const LONGEST_NAME: usize = 249;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Meminfo,
    NodeMeminfo,
    Cpuinfo,
    Stat,
    Loadavg,
    Status,
    Topology(Topology),
}

/// The files that hold one number, or one set of CPUs.
#[derive(Clone, Copy, PartialEq)]
pub enum Topology {
    Online,
    Offline,
    IsOnline,
    CoreId,
    PackageId,
    Core,
    Package,
    Cache,
    Node,
    Cpuset,
}

const CPUS: &str = "/sys/devices/system/cpu";
const TOPOLOGY: &str = "/sys/devices/system/cpu/cpu#/topology";
const NODE: &str = "/sys/devices/system/node/node#";
/// Any directory of a cgroup filesystem.
const CGROUP: &str = "";

/// Each kind's directory, in which `#` is a number, and its names.
const FILES: [(&str, &str, Kind); 16] = {
    use {Kind::Topology as Of, Topology::*};
    [
        ("/proc", "meminfo", Kind::Meminfo),
        ("/proc", "cpuinfo", Kind::Cpuinfo),
        ("/proc", "stat", Kind::Stat),
        ("/proc", "loadavg", Kind::Loadavg),
        ("/proc/#", "status", Kind::Status),
        (CPUS, "online", Of(Online)),
        (CPUS, "offline", Of(Offline)),
        ("/sys/devices/system/cpu/cpu#", "online", Of(IsOnline)),
        (TOPOLOGY, "core_id cluster_id", Of(CoreId)),
        (TOPOLOGY, "physical_package_id die_id", Of(PackageId)),
        (
            TOPOLOGY,
            "thread_siblings thread_siblings_list core_cpus core_cpus_list cluster_cpus \
             cluster_cpus_list",
            Of(Core),
        ),
        (
            TOPOLOGY,
            "core_siblings core_siblings_list package_cpus package_cpus_list die_cpus die_cpus_list",
            Of(Package),
        ),
        ("/sys/devices/system/cpu/cpu#/cache/index#", "shared_cpu_map shared_cpu_list", Of(Cache)),
        (NODE, "meminfo", Kind::NodeMeminfo),
        (NODE, "cpumap cpulist", Of(Node)),
        (CGROUP, "cpuset.cpus cpuset.effective_cpus cpuset.cpus.effective", Of(Cpuset)),
    ]
};

/// The rows of [`FILES`] that have a file `name`.
fn rows_with(name: &[u8]) -> impl Iterator<Item = (&'static str, Kind)> {
    let has = move |names: &str| names.as_bytes().split(|&byte| byte == b' ').any(|it| it == name);
    FILES.iter().filter(move |row| has(row.1)).map(|row| (row.0, row.2))
}

/// The numbers in `directory`, if it fits `pattern`.
#[inline(never)]
fn numbers_in(mut directory: &[u8], pattern: &str) -> Option<[usize; 2]> {
    let mut numbers = [0; 2];
    let mut parts = pattern.as_bytes().split(|&byte| byte == b'#');
    directory = directory.strip_prefix(parts.next()?)?;
    for (part, found) in parts.zip(&mut numbers) {
        let length = directory.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = directory.split_at_checked(length)?;
        (*found, directory) = (number(digits)?, rest.strip_prefix(part)?);
    }
    (directory.is_empty() || pattern == CGROUP).then_some(numbers)
}

/// A file that has a view.
pub struct View {
    pub kind: Kind,
    /// Of the CPU, the node or the process, and of the cache.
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
            let length = sys::read_link(link, &mut *buffer)?.len();
            Some((buffer, length))
        })?;
        Self::at(path_in(link.get(..length)?)?)
    }

    /// The view whose real file has exactly this path.
    #[inline(never)]
    fn at(path: &[u8]) -> Option<Self> {
        let mut parts = path.rsplitn(2, |&byte| byte == b'/');
        let (file, directory) = (parts.next()?, parts.next()?);
        let (numbers, kind) = rows_with(file)
            .find_map(|(pattern, kind)| Some((numbers_in(directory, pattern)?, kind)))?;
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

/// What the path that a file was opened by says about it.
#[derive(Clone, Copy)]
pub enum Named {
    /// It may be a view's real file.
    Alike,
    /// It may be an open view, by way of `/dev/fd` or `/proc/self/fd`.
    Descriptor,
}

impl Named {
    /// Every `open` comes here, so most paths must be dismissed at a glance.
    #[inline(never)]
    pub fn by(path: &[u8]) -> Option<Self> {
        let may_matter = match path.last_chunk()? {
            b"info" | b"stat" | b"atus" | b"davg" | b"line" => true,
            b"ings" | b"cpus" | b"list" | b"tive" => true,
            [_, b'm', b'a', b'p'] | [_, b'_', b'i', b'd'] => true,
            [.., b'0'..=b'9'] => hints::any_view_was_opened(),
            _ => false,
        };
        may_matter.then(|| Self::look_closer(path))?
    }

    #[inline(never)]
    fn look_closer(path: &[u8]) -> Option<Self> {
        (!sandbox::is_closed()).then_some(())?;
        let mut names = path.rsplit(|&byte| byte == b'/').filter(|it| !matches!(it, [] | [b'.']));
        match (names.next()?, names.next()) {
            (b"stat", None | Some(b"proc" | b"..")) => Some(Self::Alike),
            (b"status", None | Some(b"self" | b"..")) => Some(Self::Alike),
            // `ps` opens these two for every process.
            (b"status", Some(process)) if number(process) != Some(process_id() as usize) => None,
            (b"stat", _) => None,
            (_, Some(b"fd")) => Some(Self::Descriptor),
            (name, _) => rows_with(name).next().map(|_| Self::Alike),
        }
    }
}

/// Opens anew what is open as `file`.
#[inline(never)]
pub fn reopen(file: BorrowedFd, flags: OFlags) -> Option<OwnedFd> {
    through_proc(file, &|link| text::open(link, flags))
}

/// Passes `take` the descriptor's link. `self` has none once the main thread has exited, and
/// kernels that had `memfd_create` backported may lack `thread-self`.
fn through_proc<T>(file: BorrowedFd, take: &dyn Fn(&CStr) -> Option<T>) -> Option<T> {
    ["thread-self", "self"].iter().find_map(|process| {
        text::with_path(format_args!("/proc/{process}/fd/{}", file.as_raw_fd() as usize), take)
    })
}
