//! What this very process has touched, whichever root stands in for `/`.

use super::{File, Root, errno_location, retry};
use crate::sys::{Growth, Input, KeepErrno, Page, Scratch};
use core::ffi::{c_long, c_void};
use core::ops::Range;
use core::ptr;
use rustix::fs::{self, SeekFrom};
use rustix::mm::{self, Advice, MapFlags, MprotectFlags, ProtFlags};

/// In bytes.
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
    /// One word for each page. gVisor has no such file, and a process that has changed its user may
    /// not open it.
    pagemap: Option<File>,
    entries: Scratch<[u64; BATCH]>,
    residency: Scratch<[u8; BATCH]>,
}

impl PageTables {
    pub fn open() -> Option<Self> {
        let pagemap = Root::REAL.open(c"/proc/thread-self/pagemap").ok();
        Some(Self { pagemap, entries: Scratch::claim().ok()?, residency: Scratch::claim().ok()? })
    }

    /// Passes `take` the state of each page, in order.
    pub fn walk(&mut self, pages: Range<usize>, take: &mut dyn FnMut(Page)) {
        const PRESENT: u64 = 1 << 63;
        const SWAPPED: u64 = 1 << 62;
        const OF_A_FILE: u64 = 1 << 61;
        const MAPPED_ONCE: u64 = 1 << 56;
        let size = page_size();
        for start in pages.clone().step_by(BATCH * size) {
            let count = ((pages.end - start) / size).min(BATCH);
            self.ask_residency(start, count * size);
            let has_entries = self.read_entries(start / size, count).is_some();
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
        // Stays so from the first page that is not mapped, where the kernel stops.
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

    fn read_entries(&mut self, first_page: usize, count: usize) -> Option<()> {
        let (file, bytes) = (self.pagemap.as_mut()?, self.entries.get_mut(..count)?);
        retry(|| fs::seek(&file.0, SeekFrom::Start(first_page as u64 * 8))).ok()?;
        (file.read(bytemuck::must_cast_slice_mut(bytes)) == Ok(count * 8)).then_some(())
    }
}

/// No answer of `mincore`, which sets only the lowest bit.
const UNMAPPED: u8 = 0xff;

/// Touches `bytes` of new pages and unmaps them. The kernel is told after each `step` bytes that it
/// may discard them, so they make it reclaim and do not make it kill. If they `look_used`, it tries
/// all else first. Where it could not discard them, nothing is touched.
pub fn touch_disposable_pages(bytes: u64, step: u64, look_used: bool) {
    let (_errno, page) = (KeepErrno::save(), page_size());
    let (Ok(length), Ok(step)) = (usize::try_from(bytes), usize::try_from(step)) else { return };
    let (step, flags) =
        (step.max(1).next_multiple_of(page), MapFlags::PRIVATE | MapFlags::NORESERVE);
    // No access yet, or after `mlockall` the kernel would fill it at once.
    // SAFETY: the kernel chooses the address, so nothing is replaced.
    let mapping = unsafe { mm::mmap_anonymous(ptr::null_mut(), length, ProtFlags::empty(), flags) };
    let Ok(start) = mapping else { return };
    // SAFETY: nothing else points to the mapping, and each address lies in it and is used only
    // once `prepare` has made it writable.
    unsafe {
        prepare(start, length).and_then(|()| {
            (0..length).step_by(step).try_for_each(|offset| {
                let (first, size) = (start.byte_add(offset), step.min(length - offset));
                let pages = (0..size).step_by(page).map(|it| first.byte_add(it).cast::<u8>());
                pages.clone().for_each(|page| page.write_volatile(1));
                mm::madvise(first, size, Advice::LinuxFree).ok()?;
                pages.filter(|_| look_used).for_each(|page| _ = page.read_volatile());
                Some(())
            })
        });
        let _ = mm::munmap(start, length);
    }
}

/// Makes a mapping writable, if the kernel will be able to discard its pages.
///
/// # Safety
///
/// The mapping is the caller's, and holds nothing.
unsafe fn prepare(start: *mut c_void, length: usize) -> Option<()> {
    const NO_SUCH_ADVICE: c_long = -1;
    // SAFETY: by this function's contract.
    unsafe {
        // An emulator that accepts any advice, as QEMU's does, would keep every page.
        (libc::syscall(libc::SYS_madvise, start, length, NO_SUCH_ADVICE) != 0).then_some(())?;
        mm::madvise(start, length, Advice::LinuxFree).ok()?;
        mm::madvise(start, length, Advice::LinuxDontFork).ok()?;
        // This fails only where there are no huge pages.
        let _ = mm::madvise(start, length, Advice::LinuxNoHugepage);
        mm::mprotect(start, length, MprotectFlags::READ | MprotectFlags::WRITE).ok()
    }
}
