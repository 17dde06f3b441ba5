//! Which files have views, and how to tell them by their paths.

use crate::sandbox;
use crate::text::number;
use oslimits::internal::process_id;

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

/// Each kind's directory, in which `#` is a number, and the names of its files.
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

/// The kind of the file with exactly this path, and the numbers in the path.
#[inline(never)]
pub fn kind_of(path: &[u8]) -> Option<(Kind, [usize; 2])> {
    let mut parts = path.rsplitn(2, |&byte| byte == b'/');
    let (file, directory) = (parts.next()?, parts.next()?);
    rows_with(file).find_map(|(pattern, kind)| Some((kind, numbers_in(directory, pattern)?)))
}

/// What a file may be, judged only by the path that the program gave.
#[derive(Clone, Copy)]
pub enum Named {
    /// It may be a view's real file.
    Alike,
    /// It may be an open view, by way of `/dev/fd` or `/proc/self/fd`.
    Descriptor,
}

impl Named {
    /// Every `open` comes here, so most paths are dismissed by their last four bytes.
    #[inline(never)]
    pub fn by(path: &[u8], any_view_was_opened: impl Fn() -> bool) -> Option<Self> {
        let may_matter = match path.last_chunk()? {
            b"info" | b"stat" | b"atus" | b"davg" | b"line" => true,
            b"ings" | b"cpus" | b"list" | b"tive" => true,
            [_, b'm', b'a', b'p'] | [_, b'_', b'i', b'd'] => true,
            [.., b'0'..=b'9'] => any_view_was_opened(),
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
            // `ps` opens `status` and `stat` for every process, so these two are dismissed early.
            (b"status", Some(process)) if number(process) != Some(process_id() as usize) => None,
            (b"stat", _) => None,
            (_, Some(b"fd")) => Some(Self::Descriptor),
            (name, _) => rows_with(name).next().map(|_| Self::Alike),
        }
    }
}
