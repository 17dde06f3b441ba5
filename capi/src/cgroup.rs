//! Where the cgroup is

use crate::boundary::{TextSink, decode, fill};
use crate::status::*;
use core::ffi::{c_char, c_int};
use oslimits::report::{Controller, Inspector, List};

/// A cgroup controller. On v1 each may be in a hierarchy of its own.
#[repr(C)]
pub enum oslimits_controller {
    /// Limits memory and swap.
    OSLIMITS_CONTROLLER_MEMORY = 0,
    /// Sets the CPU quota and shares.
    OSLIMITS_CONTROLLER_CPU = 1,
    /// Counts CPU time. On v2 the cpu controller does that.
    OSLIMITS_CONTROLLER_CPUACCT = 2,
    /// Chooses the CPUs and memory nodes.
    OSLIMITS_CONTROLLER_CPUSET = 3,
    /// Limits the number of processes and threads.
    OSLIMITS_CONTROLLER_PIDS = 4,
    /// The v2 cgroup that pressure is read from.
    OSLIMITS_CONTROLLER_PRESSURE = 5,
    /// Counts reads and writes of block devices. v2 calls it io. Since 0.1.1.
    OSLIMITS_CONTROLLER_BLKIO = 6,
}

/// A list of CPUs or memory nodes in the process's cpuset.
#[repr(C)]
pub enum oslimits_cpuset {
    /// The CPUs asked for. On v2 it is empty unless someone has set it.
    OSLIMITS_CPUSET_CPUS = 0,
    /// The CPUs that the cgroup really has.
    OSLIMITS_CPUSET_EFFECTIVE_CPUS = 1,
    /// The memory nodes asked for. On v2 it is empty unless someone has set it.
    OSLIMITS_CPUSET_NODES = 2,
    /// The memory nodes that the cgroup really has.
    OSLIMITS_CPUSET_EFFECTIVE_NODES = 3,
}

/// The cgroup version, 1 or 2, that an oslimits_controller uses for this process. It is 0 if the
/// process has no cgroup for that controller.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_cgroup_version(controller: c_int) -> c_int {
    let version =
        decode(Controller::ALL, controller).ok().and_then(|it| Inspector::own().version(it));
    version.map_or(0, |version| version as c_int)
}

/// Writes the path of this process's cgroup for an oslimits_controller, as /proc/self/cgroup gives
/// it. The path is not escaped, and may hold any byte except NUL and newline.
///
/// Returns OSLIMITS_ERROR_UNSUPPORTED if the process has no such cgroup. The buffer works as in
/// oslimits_report_format().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_cgroup_path(
    controller: c_int,
    buffer: *mut c_char,
    size: usize,
    needed: *mut usize,
) -> oslimits_status {
    status_of(|| {
        let controller = decode(Controller::ALL, controller)?;
        // SAFETY: each pointer is null or as the header describes it.
        unsafe {
            fill(buffer, size, needed, &|sink| {
                Inspector::own().with_path(controller, |path| sink.push(path))
            })
        }
    })
}

/// Writes the directory of a cgroup for an oslimits_controller. `level` 0 is the process's own
/// cgroup, 1 its parent, and so on.
///
/// Returns OSLIMITS_ERROR_UNSUPPORTED if no mount shows that level. The buffer works as in
/// oslimits_report_format().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_cgroup_directory(
    controller: c_int,
    level: u32,
    buffer: *mut c_char,
    size: usize,
    needed: *mut usize,
) -> oslimits_status {
    status_of(|| {
        let controller = decode(Controller::ALL, controller)?;
        let write = |sink: &mut TextSink| {
            let mut count = 0;
            Inspector::own().for_each_directory(controller, |directory| {
                if count == level {
                    sink.push(directory);
                }
                count += 1;
            });
            (level < count).then_some(())
        };
        // SAFETY: each pointer is null or as the header describes it.
        unsafe { fill(buffer, size, needed, &write) }
    })
}

/// Writes an oslimits_cpuset list as text, such as "0-3,8". The list is read afresh, but a move to
/// another cgroup is noticed no sooner than by the three queries.
///
/// Returns OSLIMITS_ERROR_UNSUPPORTED if the process has no cpuset. The buffer works as in
/// oslimits_report_format().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_cpuset_format(
    list: c_int,
    buffer: *mut c_char,
    size: usize,
    needed: *mut usize,
) -> oslimits_status {
    status_of(|| {
        let list = decode(List::ALL, list)?;
        // SAFETY: each pointer is null or as the header describes it.
        unsafe { fill(buffer, size, needed, &|sink| Inspector::own().write_list(list, sink)?.ok()) }
    })
}
