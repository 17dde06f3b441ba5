//! The line that names the cause of a refusal, as the program's own message will not.
//!
//! The program did not ask for it, so writing it must not block, raise a signal, or end up in a file
//! that the program has since opened as descriptor 2.

use core::ffi::c_long;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use oslimits::internal::process_id;
use oslimits::internal::text::Size;
use oslimits::ledger::Shortage;
use oslimits::log;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fd::BorrowedFd;
use rustix::fs;
use rustix::io::{self, Errno, IoSlice};

// SAFETY: the number is not -1. If it is closed, the calls on it fail.
const STANDARD_ERROR: BorrowedFd = unsafe { BorrowedFd::borrow_raw(libc::STDERR_FILENO) };

/// The device and the inode of the standard error that the program was started with.
static AT_START: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];

fn identity() -> Option<[u64; 2]> {
    fs::fstat(STANDARD_ERROR).ok().map(|status| [status.st_dev, status.st_ino])
}

/// Call it before the program starts. All our warnings then go through [`write_line`].
pub fn note_standard_error() {
    AT_START.iter().zip(identity().unwrap_or_default()).for_each(|(to, it)| to.store(it, Relaxed));
    log::set_sink(Some(write_line));
}

#[cold]
#[inline(never)]
pub fn explain_first_refusal(bytes: u64, shortage: &Shortage) {
    // A forked child has a first refusal of its own.
    static TOLD: AtomicU32 = AtomicU32::new(0);
    let process = process_id();
    if TOLD.swap(process, Relaxed) == process {
        return;
    }
    let [request, used, unwritten, limit] =
        [bytes, shortage.left.used, shortage.promised, shortage.left.limit].map(Size);
    log::warn(format_args!(
        "refused {request} to process {process}: {used} in use, \
         {unwritten} allocated and not yet written, limit {limit}"
    ));
}

fn write_line(_: log::Level, line: &str) {
    let mut ready = [PollFd::new(&STANDARD_ERROR, PollFlags::OUT)];
    if identity() == Some(AT_START.each_ref().map(|it| it.load(Relaxed)))
        && poll(&mut ready, Some(&Timespec::default())).is_ok()
        && ready.iter().all(|it| it.revents() == PollFlags::OUT)
    {
        let parts = [b"oslimits: ", line.as_bytes(), b"\n"].map(IoSlice::new);
        without_signals(|| io::writev(STANDARD_ERROR, &parts));
    }
}

/// Runs `write` with all signals blocked, and discards the one that its failure raises.
fn without_signals(write: impl FnOnce() -> io::Result<usize>) {
    const SET_SIZE: usize = size_of::<u64>();
    let (all, mut before, mut pending) = (u64::MAX, 0u64, 0u64);
    let set_mask = |mask: &u64, old: *mut u64| {
        // SAFETY: the kernel reads one set of this size, and writes one to `old` unless that is null.
        unsafe {
            libc::syscall(
                libc::SYS_rt_sigprocmask,
                libc::SIG_SETMASK as c_long,
                mask,
                old,
                SET_SIZE,
            )
        }
    };
    if set_mask(&all, &raw mut before) != 0 {
        return;
    }
    // SAFETY: the kernel writes one set of this size.
    unsafe { libc::syscall(libc::SYS_rt_sigpending, &raw mut pending, SET_SIZE) };
    let raised: u64 = match write() {
        Err(Errno::PIPE) => 1 << (libc::SIGPIPE - 1),
        Err(Errno::FBIG) => 1 << (libc::SIGXFSZ - 1),
        Ok(_) | Err(_) => 0,
    };
    if raised & !pending != 0 {
        let at_once = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the kernel only reads the set and the time.
        unsafe { libc::syscall(libc::SYS_rt_sigtimedwait, &raised, 0usize, &at_once, SET_SIZE) };
    }
    set_mask(&before, null_mut());
}
