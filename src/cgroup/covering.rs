//! Whether a mount's path leads to it, or to another mount that covers it.

use crate::path;
use crate::procfs::{Scanner, mountinfo};
use arrayvec::ArrayVec;

/// How many mounts on one path are weighed. With more, the candidate is trusted.
const MAX_CROSSINGS: usize = 64;

/// A mount on the way to the mount point.
struct Crossing {
    ids: mountinfo::Ids,
    point_len: u16,
}

/// Resolves `point` as the kernel would, and tells whether that ends in the mount `id`.
#[inline(never)]
pub fn is_reachable(mounts: &mut Scanner, id: u32, point: &[u8]) -> bool {
    let mut crossings = ArrayVec::<Crossing, MAX_CROSSINGS>::new();
    mounts.rewind();
    while !mounts.at_end() {
        if crossing(mounts, point).is_some_and(|crossing| crossings.try_push(crossing).is_err()) {
            return true;
        }
        mounts.skip_line();
    }
    let is_outermost = |parent| crossings.iter().all(|other| other.ids.id != parent);
    let mut reached = None;
    // Bounded, as ids that were reused while we read could form a loop.
    for _ in &crossings {
        let children = crossings.iter().rev().filter(|crossing| match reached {
            None => is_outermost(crossing.ids.parent),
            Some(id) => crossing.ids.parent == id,
        });
        // A lookup enters the first mount that it meets, and of two in one place the later.
        match children.min_by_key(|crossing| crossing.point_len) {
            Some(child) => reached = Some(child.ids.id),
            None => break,
        }
    }
    reached.is_none_or(|reached| reached == id)
}

fn crossing(line: &mut Scanner, point: &[u8]) -> Option<Crossing> {
    let ids = mountinfo::ids(line)?;
    line.skip_past(b' ');
    let point_len = mountinfo::path(line, |other| path::covered_by(point, other))??;
    // A lookup starts in the process's root, whatever was mounted on `/` since.
    (point_len > 0).then_some(Crossing { ids, point_len: point_len as u16 })
}
