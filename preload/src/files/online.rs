//! `/sys/devices/system/cpu/online`, such as `0-3,8`. It has real numbers, as the masks have,
//! because programs pin threads to what it lists.

use super::names::View;
use super::text::{Output, number, read_lines};
use crate::cpu_set::{CpuSet, MAX_CPUS};
use crate::cpus::Cpus;
use crate::sys;

/// The CPUs that the files show: those of the main thread's trimmed mask, then if those are too
/// few others that are online, and last numbers that no CPU has.
pub fn shown(cpus: Cpus) -> Option<CpuSet> {
    let mut set = (cpus.count <= MAX_CPUS).then(sys::real_affinity)?;
    if !cpus.trim(&mut set) && set.len() < cpus.count {
        let online = View::Online.open_real();
        online.and_then(|online| {
            read_lines(&online, &mut |line| {
                line.text.trim_ascii().split(|&byte| byte == b',').try_for_each(|range| {
                    let mut ends = range.split(|&byte| byte == b'-').map(number::<usize>);
                    let first = ends.next()??;
                    set.fill_up(cpus.count, first..=ends.next().unwrap_or(Some(first))?);
                    Some(())
                })
            })
        });
        set.fill_up(cpus.count, 0..MAX_CPUS);
    }
    Some(set)
}

#[inline(never)]
pub fn write(out: &mut Output, cpus: Cpus) -> Option<()> {
    let (set, mut separator) = (shown(cpus)?, "");
    for cpu in (0..MAX_CPUS).filter(|&cpu| set.contains(cpu)) {
        if cpu == 0 || !set.contains(cpu - 1) {
            out.format(format_args!("{separator}{cpu}"))?;
            separator = ",";
        } else if !set.contains(cpu + 1) {
            out.format(format_args!("-{cpu}"))?;
        }
    }
    out.bytes(b"\n")
}
