//! Ascending lists of CPU numbers: `0-3,8,10-11`. They are never stored, so they may be any length.

use super::{Recorded, Scanner};
use crate::base::{Error, Result};
use core::ops::Range;

/// The next run of CPUs, or `None` at the end of the line.
pub fn next_range(list: &mut Scanner) -> Result<Option<Range<u64>>> {
    let Some(first) = list.number() else { return list.expect_line_end().map(|()| None) };
    let last = if list.eat(b'-') { list.number() } else { Some(first) };
    let last = last.filter(|last| (first..u32::MAX.into()).contains(last)).ok_or(Error::Garbled)?;
    list.eat(b',');
    Ok(Some(first..last + 1))
}

/// How many CPUs the list has.
pub fn count(list: &mut Scanner) -> Result<u64> {
    visit(list, &mut |_| ())
}

/// Passes each run to `take`, and counts the CPUs.
pub fn visit(list: &mut Scanner, take: &mut dyn FnMut(Range<u64>)) -> Result<u64> {
    let mut count = 0u64;
    while let Some(range) = next_range(list)? {
        count = count.saturating_add(range.end - range.start);
        take(range);
    }
    Ok(count)
}

/// Passes each run of a list that is in memory to `take`, and counts the CPUs.
pub fn parse_cpu_list(list: &[u8], take: &mut dyn FnMut(Range<u64>)) -> Result<u64> {
    visit(&mut Scanner::new(&mut Recorded::new(list), &mut [0; 32]), take)
}

/// How many CPUs are in both lists.
pub fn count_common(left: &mut Scanner, right: &mut Scanner) -> Result<u64> {
    let mut count = 0u64;
    let mut heads = (next_range(left)?, next_range(right)?);
    while let (Some(a), Some(b)) = &heads {
        count = count.saturating_add(a.end.min(b.end).saturating_sub(a.start.max(b.start)));
        if a.end < b.end {
            heads.0 = next_range(left)?;
        } else {
            heads.1 = next_range(right)?;
        }
    }
    Ok(count)
}
