//! Which of this very process's pages are unwritten, whichever root stands in for `/`.

use super::{Scanner, values};
use crate::sys::own_memory::{PageTables, page_size};
use crate::sys::{KeepErrno, Page, Root, Scratch};
use core::ffi::CStr;
use core::ops::Range;

/// Bytes that have not been written.
pub struct Unwritten {
    pub at_least: u64,
    /// With those of which the system says nothing that can be trusted.
    pub at_most: u64,
}

/// Counts in ranges of whole pages, if the system can. If it `trims`, each range loses its written ends.
///
/// Where the page tables leave a page in doubt, the process's totals bound how many such pages are real.
#[inline(never)]
pub fn count_unwritten(ranges: &mut [Range<usize>], trims: bool) -> Option<Unwritten> {
    if ranges.is_empty() {
        return Some(Unwritten { at_least: 0, at_most: 0 });
    }
    let (_errno, size) = (KeepErrno::save(), page_size());
    let [mut empty, mut empty_or_swapped, mut zero_or_shared, mut unknown] = [0u64; 4];
    let mut tables = PageTables::open()?;
    for range in ranges {
        let (mut end, mut span) = (range.start, 0..0);
        tables.walk(range.clone(), &mut |page| {
            end += size;
            *match page {
                Page::Written => return,
                Page::Empty => &mut empty,
                Page::EmptyOrSwapped => &mut empty_or_swapped,
                Page::ZeroOrShared => &mut zero_or_shared,
                Page::Unknown => &mut unknown,
            } += size as u64;
            span = if span.is_empty() { end - size } else { span.start }..end;
        });
        if trims {
            *range = span;
        }
    }
    drop(tables);
    let resident = || total(c"/proc/thread-self/status", "VmRSS");
    let shared = || total(c"/proc/thread-self/smaps_rollup", "Shared_Dirty").or_else(resident);
    // With no descriptor left, little is lost by taking it that there is no swap.
    let swapped = || total(c"/proc/thread-self/status", "VmSwap").or(Some(0));
    let beyond = |bytes: u64, real: &dyn Fn() -> Option<u64>| {
        (bytes > 0).then(real).flatten().map_or(0, |real| bytes.saturating_sub(real))
    };
    let known = empty + beyond(empty_or_swapped, &swapped) + beyond(zero_or_shared, &shared);
    Some(Unwritten { at_least: known + beyond(unknown, &resident), at_most: known + unknown })
}

#[inline(never)]
fn total(path: &CStr, key: &str) -> Option<u64> {
    let (mut file, mut buffer) =
        (Root::REAL.open(path).ok()?, Scratch::<[u8; 4096]>::claim().ok()?);
    let [bytes] =
        Scanner::new(&mut file, &mut *buffer).parse(|it| values::keyed(it, [key])).ok()?;
    bytes
}
