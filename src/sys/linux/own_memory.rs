//! What this very process has touched, whichever root stands in for `/`.

use crate::sys::c_runtime::errno_location;
use crate::sys::{Growth, Input, KeepErrno, Page, Scratch};
use core::ffi::c_long;
use core::ops::Range;

/// The size of a page, in bytes.
pub fn page_size() -> usize {
    let _errno = KeepErrno::save();
    // SAFETY: `getauxval` has no preconditions.
    (unsafe { libc::getauxval(libc::AT_PAGESZ) } as usize).max(4096)
}

pub fn growth() -> Option<Growth> {
    let _errno = KeepErrno::save();
    // The kernel's `rusage`: two times of two longs each, then 14 counts.
    let mut usage: [c_long; 18] = [0; 18];
    // SAFETY: the kernel writes one `rusage`.
    let status =
        unsafe { libc::syscall(libc::SYS_getrusage, libc::RUSAGE_SELF, usage.as_mut_ptr()) };
    let [_, _, _, _, peak_kibibytes, _, _, _, minor, major, ..] = usage.map(|it| it as u64);
    // Every process has had a fault, so a system that reports none does not count them.
    let faults = Some(minor.wrapping_add(major)).filter(|&faults| faults > 0);
    (status == 0).then_some(Growth { faults, peak: peak_kibibytes.saturating_mul(1024) })
}

/// How many pages to ask about at once: their entries fill a scratch buffer.
const BATCH: usize = 512;

/// The process's page tables, as far as it may read them.
pub struct PageTables {
    entries: Scratch<[u64; BATCH]>,
    residency: Scratch<[u8; BATCH]>,
}

impl PageTables {
    pub fn new() -> Option<Self> {
        Some(Self { entries: Scratch::claim().ok()?, residency: Scratch::claim().ok()? })
    }

    /// Passes `take` the state of each of these whole pages, in order. `pagemap` is the file of that
    /// name, which has a word for each page.
    pub fn walk(
        &mut self,
        mut pagemap: Option<&mut dyn Input>,
        pages: Range<usize>,
        take: &mut dyn FnMut(Page),
    ) {
        const PRESENT: u64 = 1 << 63;
        const SWAPPED: u64 = 1 << 62;
        const OF_A_FILE: u64 = 1 << 61;
        const MAPPED_ONCE: u64 = 1 << 56;
        let size = page_size();
        for start in pages.clone().step_by(BATCH * size) {
            let count = ((pages.end - start) / size).min(BATCH);
            self.ask_residency(start, count * size);
            let entries = pagemap.as_mut().and_then(|file| self.read(*file, start / size, count));
            let has_entries = entries.is_some();
            for (&residency, &entry) in self.residency.iter().zip(&*self.entries).take(count) {
                take(match residency {
                    UNMAPPED => Page::Written,
                    _ if !has_entries && residency & 1 == 0 => Page::EmptyOrSwapped,
                    _ if !has_entries => Page::Unknown,
                    _ if entry & (PRESENT | SWAPPED) == 0 => Page::Empty,
                    _ if entry & (SWAPPED | OF_A_FILE | MAPPED_ONCE) == 0 => Page::ZeroOrShared,
                    _ => Page::Written,
                });
            }
        }
    }

    fn ask_residency(&mut self, start: usize, length: usize) {
        let _errno = KeepErrno::save();
        // The kernel stops at the first page that is not mapped, and leaves the rest with this
        // value.
        self.residency.fill(UNMAPPED);
        // SAFETY: the kernel writes a byte for each of at most `BATCH` pages, and `errno` is this thread's.
        let is_refused = unsafe {
            libc::syscall(libc::SYS_mincore, start, length, self.residency.as_mut_ptr()) != 0
                && *errno_location() != libc::ENOMEM
        };
        if is_refused {
            self.residency.fill(1);
        }
    }

    fn read(&mut self, file: &mut dyn Input, first_page: usize, count: usize) -> Option<()> {
        let bytes = self.entries.get_mut(..count)?;
        file.seek(first_page as u64 * 8).ok()?;
        (file.read(bytemuck::must_cast_slice_mut(bytes)) == Ok(count * 8)).then_some(())
    }
}

/// A value that `mincore` never writes, as it sets only the lowest bit.
const UNMAPPED: u8 = 0xff;
