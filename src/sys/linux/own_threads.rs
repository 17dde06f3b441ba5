//! Waiting for this process's other threads, and seeing what they do.

use super::Root;
use crate::sys::{Input, KeepErrno, ThreadState};
use arrayvec::ArrayString;
use core::ffi::{CStr, c_int};
use core::fmt::Write;
use core::sync::atomic::AtomicU32;
use rustix::event::{Timespec, poll};

/// Sleeps for less than a second, or until a signal comes.
pub fn nap(millis: u64) {
    let _errno = KeepErrno::save();
    let _ = poll(&mut [], Some(&Timespec { tv_sec: 0, tv_nsec: (millis * 1_000_000) as _ }));
}

/// Sleeps until [`wake_one`] is called, unless `word` has changed already. It may return early.
pub fn wait(word: &AtomicU32, expected: u32) {
    futex(word, libc::FUTEX_WAIT, expected);
}

pub fn wake_one(word: &AtomicU32) {
    futex(word, libc::FUTEX_WAKE, 1);
}

fn futex(word: &AtomicU32, operation: c_int, value: u32) {
    let (_errno, operation) = (KeepErrno::save(), operation | libc::FUTEX_PRIVATE_FLAG);
    // SAFETY: the kernel only reads the word, and a null timeout is none.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, value, 0usize) };
}

/// From `id (name) state`, and then numbers: the 7th counts minor faults, and the 11th user time.
#[inline(never)]
pub fn state(id: u32) -> Option<ThreadState> {
    let mut path = ArrayString::<32>::new();
    write!(path, "/proc/self/task/{id}/stat\0").ok()?;
    let mut line = [0u8; 256];
    let length =
        Root::REAL.open(CStr::from_bytes_with_nul(path.as_bytes()).ok()?).ok()?.read(&mut line);
    let after_name = line.get(..length.ok()?)?.rsplit(|&byte| byte == b')').next()?;
    let mut fields = str::from_utf8(after_name).ok()?.split_ascii_whitespace();
    let state = fields.next()?;
    let (is_ready, is_blocked) = (state == "R", state == "D");
    let mut number = |skipped| Some(fields.nth(skipped)?.parse::<u64>().ok()? as u32);
    Some(ThreadState { is_ready, is_blocked, faults: number(6)?, user_ticks: number(3)? })
}
