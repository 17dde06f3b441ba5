//! Which of this very process's pages are unwritten, whichever root stands in for `/`.

use super::{Files, values};
use crate::base::Result;
use crate::sys::own_memory::{PageTables, page_size};
use crate::sys::{CallScope, Input, Page, Root};
use core::ops::Range;

/// Counts the unwritten bytes of ranges that do not overlap.
///
/// The page tables do not always show whether a page is written. The process's totals, such as
/// `VmSwap`, then bound how many such pages can be. The first doubtful pages up to that bound count
/// as written, and the rest as unwritten.
pub struct OwnPages<'a> {
    files: &'a Files,
    pagemap: Option<&'a mut dyn Input>,
    tables: PageTables,
    /// What is left of each total, once it has been read.
    swapped: Option<u64>,
    shared: Option<u64>,
    resident: Option<u64>,
}

fn real_files(sealed_at: Option<u32>) -> Files {
    let mut files = Files::new(Ok(Root::REAL), None, false);
    files.sealed_at = sealed_at;
    files
}

/// Opens the files that counting needs, if descriptors are kept.
pub fn keep_open() -> Result<()> {
    let files = real_files(None);
    ["status", "pagemap"].into_iter().try_for_each(|name| files.keep_open(&files.of_process(name)))
}

/// Calls `count`, unless the system does not say which pages are written.
#[inline(never)]
pub fn with(sealed_at: Option<u32>, count: &mut dyn FnMut(&mut OwnPages)) {
    let (_scope, files) = (CallScope::enter(), &real_files(sealed_at));
    let Some(tables) = PageTables::new() else { return };
    // gVisor has no such file, and a process that has changed its user may not open it.
    files.with_open(&files.of_process("pagemap"), |pagemap| {
        let pagemap = pagemap.map(|file| file as &mut dyn Input);
        let [swapped, shared, resident] = [None; 3];
        count(&mut OwnPages { files, pagemap, tables, swapped, shared, resident });
    });
}

impl OwnPages<'_> {
    /// An upper bound on the written bytes of any range: all that the process has in memory or in
    /// swap.
    pub fn most_written(&self) -> Option<u64> {
        let [resident, swapped] = self.files.status(["VmRSS", "VmSwap"]).ok()?;
        Some(resident?.saturating_add(swapped.unwrap_or(0)))
    }

    /// How many bytes of the whole pages at these addresses are unwritten, at least and at most.
    pub fn count_unwritten(&mut self, addresses: Range<usize>) -> [u64; 2] {
        let (files, size) = (self.files, page_size());
        let pages =
            addresses.start.saturating_add(size - 1) & !(size - 1)..addresses.end & !(size - 1);
        let [mut empty, mut empty_or_swapped, mut zero_or_shared, mut unknown] = [0u64; 4];
        let pagemap = self.pagemap.as_mut().map(|file| *file as &mut dyn Input);
        self.tables.walk(pagemap, pages, &mut |page| {
            *match page {
                Page::Written => return,
                Page::Empty => &mut empty,
                Page::EmptyOrSwapped => &mut empty_or_swapped,
                Page::ZeroOrShared => &mut zero_or_shared,
                Page::Unknown => &mut unknown,
            } += size as u64;
        });
        let shared = || total(files, "smaps_rollup", "Shared_Dirty").or_else(|| resident(files));
        let known = empty
            + beyond(empty_or_swapped, &mut self.swapped, &|| Some(swapped(files)))
            + beyond(zero_or_shared, &mut self.shared, &shared);
        [known + beyond(unknown, &mut self.resident, &|| resident(files)), known + unknown]
    }
}

/// Subtracts `bytes` from what is `left` of a total, and returns the excess that the total does not
/// cover.
fn beyond(bytes: u64, left: &mut Option<u64>, total: &dyn Fn() -> Option<u64>) -> u64 {
    if bytes == 0 {
        return 0;
    }
    let left = left.get_or_insert_with(|| total().unwrap_or(u64::MAX));
    let covered = bytes.min(*left);
    *left -= covered;
    bytes - covered
}

fn resident(files: &Files) -> Option<u64> {
    total(files, "status", "VmRSS")
}

/// If the file cannot be read, as with no descriptor left, we assume that nothing is swapped out.
fn swapped(files: &Files) -> u64 {
    total(files, "status", "VmSwap").unwrap_or(0)
}

#[inline(never)]
fn total(files: &Files, name: &str, key: &str) -> Option<u64> {
    let [bytes] = files.read(&files.of_process(name), |file| values::keyed(file, [key])).ok()?;
    bytes
}
