//! The system calls that `std` does not offer.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

static SIGPIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);

/// Notes whether SIGPIPE was ignored at the start. It runs before Rust's runtime, which ignores it.
#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_SIGPIPE: extern "C" fn() = {
    extern "C" fn note() {
        // SAFETY: all zeroes is a valid `sigaction`, and without a new action nothing changes.
        let action = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(libc::SIGPIPE, std::ptr::null(), &raw mut action);
            action
        };
        SIGPIPE_WAS_IGNORED.store(action.sa_sigaction == libc::SIG_IGN, Relaxed);
    }
    note
};

/// `Command` resets SIGPIPE, but systemd's services count on inheriting it ignored.
pub fn pass_on_sigpipe(command: &mut Command) {
    if SIGPIPE_WAS_IGNORED.load(Relaxed) {
        // SAFETY: the hook calls only `signal`, which is async-signal-safe and installs no code.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGPIPE, libc::SIG_IGN);
                Ok(())
            })
        };
    }
}

/// The unit of the times in `/proc/PID/stat`.
pub fn clock_tick() -> Duration {
    // SAFETY: `sysconf` has no preconditions.
    Duration::from_secs(1) / unsafe { libc::sysconf(libc::_SC_CLK_TCK) }.max(1) as u32
}

pub fn user_id() -> u32 {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}

/// Asks the kernel itself, as the preload of an outer `oslimits run` changes what libc answers.
pub fn cpus_in_mask() -> Vec<u64> {
    let mut mask = [0u64; 128];
    let (size, words) = (size_of_val(&mask), mask.as_mut_ptr());
    // SAFETY: the kernel writes at most the given size. It ignores the last argument, which asks
    // the preload for the real mask.
    unsafe { libc::syscall(libc::SYS_sched_getaffinity, 0, size, words, !words.addr()) };
    (0..size as u64 * 8).filter(|cpu| mask[*cpu as usize / 64] >> (cpu % 64) & 1 == 1).collect()
}
