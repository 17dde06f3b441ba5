//! What this very process has touched, whichever root stands in for `/`.

use super::{Root, errno_location, process_id};
use crate::sys::{Input, KeepErrno};
use core::ffi::{c_long, c_void};
use core::ops::Range;
use core::ptr;
use rustix::event::{Timespec, poll};
use rustix::mm::{self, Advice, MapFlags, MprotectFlags, ProtFlags};

#[allow(clippy::useless_conversion, reason = "the width differs between targets")]
fn page_size() -> u64 {
    let _errno = KeepErrno::save();
    // SAFETY: `getauxval` has no preconditions.
    u64::from(unsafe { libc::getauxval(libc::AT_PAGESZ) }).max(4096)
}

/// The anonymous memory that is resident now.
pub fn resident() -> Option<u64> {
    // Seven counts of pages, of which the second is all that are resident and the third is files'.
    let mut line = [0u8; 96];
    let length = Root::REAL.open(c"/proc/thread-self/statm").ok()?.read(&mut line).ok()?;
    let mut counts = str::from_utf8(line.get(..length)?).ok()?.split(' ').map(str::parse::<u64>);
    counts.nth(1)?.ok()?.checked_sub(counts.next()?.ok()?)?.checked_mul(page_size())
}

/// The most that has ever been resident, files included.
pub fn peak_resident() -> Option<u64> {
    let _errno = KeepErrno::save();
    // The kernel's `rusage`: two times of two longs each, then the peak in KiB and 13 more.
    let mut usage: [c_long; 18] = [0; 18];
    // SAFETY: the kernel writes one `rusage`.
    let status =
        unsafe { libc::syscall(libc::SYS_getrusage, libc::RUSAGE_SELF, usage.as_mut_ptr()) };
    u64::try_from(usage[4]).ok().filter(|_| status == 0)?.checked_mul(1024)
}

/// True unless the kernel says that there is no such thread.
pub fn has_thread(id: u32) -> bool {
    let _errno = KeepErrno::save();
    let [process, thread, no_signal] = [process_id(), id, 0].map(|number| number as c_long);
    // SAFETY: signal 0 is never sent, and `errno` is this thread's.
    unsafe {
        libc::syscall(libc::SYS_tgkill, process, thread, no_signal) == 0
            || *errno_location() != libc::ESRCH
    }
}

/// Sleeps for less than a second, or until a signal comes.
pub fn let_others_touch(millis: u64) {
    let _errno = KeepErrno::save();
    let _ = poll(&mut [], Some(&Timespec { tv_sec: 0, tv_nsec: (millis * 1_000_000) as _ }));
}

/// Passes `take` the pages that are mapped but not resident, in order. If the kernel will not say,
/// that is all of them.
#[inline(never)]
pub fn for_each_untouched(addresses: Range<u64>, take: &mut dyn FnMut(Range<u64>)) {
    let (_errno, page) = (KeepErrno::save(), page_size());
    let mut states = [0u8; 1024];
    let mut start = addresses.start - addresses.start % page;
    while start < addresses.end {
        let count = (addresses.end - start).div_ceil(page).min(states.len() as u64);
        let (address, length) = (start as usize, (count * page) as usize);
        // Stays so from the first page that is not mapped, where the kernel stops.
        states.fill(1);
        // SAFETY: the kernel writes a byte for each of `count` pages, and `errno` is this thread's.
        let is_refused = unsafe {
            libc::syscall(libc::SYS_mincore, address, length, states.as_mut_ptr()) != 0
                && *errno_location() != libc::ENOMEM
        };
        for state in states.iter().take(count as usize) {
            if is_refused || state & 1 == 0 {
                take(start..start + page);
            }
            start += page;
        }
    }
}

/// Touches `bytes` of new pages and unmaps them. The kernel is told after each `step` bytes that it
/// may discard them, so they make it reclaim and do not make it kill. If they `look_used`, it tries
/// all else first. Where it could not discard them, nothing is touched.
pub fn touch_disposable_pages(bytes: u64, step: u64, look_used: bool) {
    let (_errno, page) = (KeepErrno::save(), page_size() as usize);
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
