//! The CPUs, which Windows keeps in groups of up to 64.

use super::{checked, count_in, job};
use crate::base::Result;
use windows_sys::Win32::System::SystemInformation::GROUP_AFFINITY;
use windows_sys::Win32::System::Threading::{
    ALL_PROCESSOR_GROUPS, GetCurrentProcess, GetProcessAffinityMask, GetProcessGroupAffinity,
};

/// Windows supports 2048 CPUs, and a group may be half full.
const MAX_GROUPS: usize = 64;

/// The number of CPUs that the process may run on. Its mask describes only one group.
pub fn affinity_count(_thread_id: u32) -> Result<u32> {
    let (mut own, mut whole_group) = (0usize, 0usize);
    // SAFETY: both masks are writable.
    checked(|| unsafe {
        GetProcessAffinityMask(GetCurrentProcess(), &raw mut own, &raw mut whole_group)
    })?;
    let mut buffer = [0; MAX_GROUPS];
    Ok(match own_groups(&mut buffer) {
        Some([_]) if own != 0 => own.count_ones(),
        Some(groups) => count_across(groups),
        // Without the list, only a mask that leaves CPUs out shows that there is one group.
        None if own != 0 && own != whole_group => own.count_ones(),
        None => count_in(ALL_PROCESSOR_GROUPS),
    })
}

fn own_groups(buffer: &mut [u16; MAX_GROUPS]) -> Option<&[u16]> {
    let mut count = MAX_GROUPS as u16;
    // SAFETY: `count` is writable, and so are that many entries of `buffer`.
    let list = || unsafe {
        GetProcessGroupAffinity(GetCurrentProcess(), &raw mut count, buffer.as_mut_ptr())
    };
    checked(list).ok()?;
    buffer.get(..count.into()).filter(|groups| !groups.is_empty())
}

/// All the CPUs of `groups`, or those of them that a job allows.
#[inline(never)]
fn count_across(groups: &[u16]) -> u32 {
    let mut buffer = [GROUP_AFFINITY::default(); MAX_GROUPS];
    let Some(masks) = job::group_masks(&mut buffer) else {
        return groups.iter().copied().map(count_in).sum();
    };
    let ours = masks.iter().filter(|allowed| groups.contains(&allowed.Group));
    ours.map(|allowed| allowed.Mask.count_ones().min(count_in(allowed.Group))).sum()
}
