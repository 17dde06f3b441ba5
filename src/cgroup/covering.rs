//! Mounts that hide others: whether a mount can be reached by its path, and whether something is
//! mounted on `/proc/meminfo`.

use crate::base::{Result, path, plain_data};
use crate::procfs::{Scanner, mountinfo};
use crate::sys::Scratch;

/// How many mounts on the way to a mount point are examined. If there are more, the mount is taken
/// to be reachable.
const MAX_CROSSINGS: usize = 64;
const MEMINFO: &[u8] = b"/proc/meminfo";

plain_data! {
    /// A mount on the way to the mount point.
    struct Crossing {
        id: u32,
        parent: u32,
        point_len: u32,
    }
}

pub struct Findings {
    pub is_reachable: bool,
    pub meminfo_is_covered: bool,
}

/// Reads the mounts once more, to see whether `point` leads to the mount `id`.
pub fn examine(mounts: &mut Scanner, id: u32, point: &[u8]) -> Result<Findings> {
    let mut crossings = Scratch::<[Crossing; MAX_CROSSINGS]>::claim()?;
    let (mut count, mut meminfo_is_covered) = (0, false);
    mounts.rewind();
    while !mounts.at_end() {
        if let Some(crossing) = crossing(mounts, point, &mut meminfo_is_covered) {
            crossings.get_mut(count).into_iter().for_each(|free| *free = crossing);
            count += 1;
        }
        mounts.skip_line();
    }
    let is_reachable = crossings.get(..count).and_then(last_entered).is_none_or(|last| last == id);
    Ok(Findings { is_reachable, meminfo_is_covered })
}

/// The mount in which the kernel's lookup of the path ends.
fn last_entered(crossings: &[Crossing]) -> Option<u32> {
    let is_outermost = |parent| crossings.iter().all(|other| other.id != parent);
    let mut reached = None;
    // Bounded, as ids that were reused while we read could form a loop.
    for _ in crossings {
        let children = crossings.iter().rev().filter(|crossing| match reached {
            None => is_outermost(crossing.parent),
            Some(id) => crossing.parent == id,
        });
        // A lookup enters the first mount that it meets, and of two in one place the later.
        match children.min_by_key(|crossing| crossing.point_len) {
            Some(child) => reached = Some(child.id),
            None => break,
        }
    }
    reached
}

fn crossing(line: &mut Scanner, point: &[u8], meminfo_is_covered: &mut bool) -> Option<Crossing> {
    let mountinfo::Ids { id, parent } = mountinfo::ids(line)?;
    line.skip_past(b' ');
    let point_len = mountinfo::path(line, |other| {
        let mut unmatched = Some(MEMINFO);
        let mut other =
            other.inspect(|&byte| unmatched = unmatched.and_then(|it| it.strip_prefix(&[byte])));
        let covered = path::covered_by(point, other.by_ref());
        other.take(MEMINFO.len()).for_each(drop);
        *meminfo_is_covered |= unmatched.is_some_and(<[u8]>::is_empty);
        covered
    })??;
    // A lookup starts in the process's root, whatever was mounted on `/` since.
    (point_len > 0).then_some(Crossing { id, parent, point_len: point_len as u32 })
}
