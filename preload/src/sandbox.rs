//! Seccomp filters that the program gives itself.
//!
//! A filter is written for the program's own system calls, and may kill for ours. Once one might,
//! the sandbox is *closed*: we make no system call of our own, answer from memory, and open no views.

use core::ffi::c_long;
use core::sync::atomic::{AtomicU32, Ordering::SeqCst};
use libc::{BPF_ABS, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JGT, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET};
use oslimits::internal::Scratch;

/// How many filters are being installed, or might kill.
static DANGERS: AtomicU32 = AtomicU32::new(0);

/// Every call that we or the core may make.
const OUR_CALLS: [&[c_long]; 2] = {
    use libc::*;
    [
        &[
            SYS_clock_gettime,
            SYS_close,
            SYS_dup3,
            SYS_fchmod,
            SYS_getcwd,
            SYS_getdents64,
            SYS_getpid,
            SYS_gettid,
            SYS_memfd_create,
            SYS_munmap,
            SYS_openat,
            SYS_pread64,
            SYS_prlimit64,
            SYS_read,
            SYS_readlinkat,
            SYS_sched_getaffinity,
            SYS_sysinfo,
            SYS_write,
        ],
        #[cfg(target_pointer_width = "64")]
        &[SYS_fcntl, SYS_fstat, SYS_fstatfs, SYS_ftruncate, SYS_lseek, SYS_mmap, SYS_newfstatat],
        #[cfg(target_pointer_width = "32")]
        &[
            SYS__llseek,
            SYS_fcntl64,
            SYS_fstat64,
            SYS_fstatat64,
            SYS_fstatfs64,
            SYS_ftruncate64,
            SYS_mmap2,
            SYS_statx,
            SYS_ugetrlimit,
        ],
    ]
};

/// `AUDIT_ARCH_*`: the ELF machine, a bit for little-endian, and one for 64 bits.
pub const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") {
    0xc000_003e
} else if cfg!(target_arch = "x86") {
    0x4000_0003
} else if cfg!(target_arch = "aarch64") {
    0xc000_00b7
} else if cfg!(target_arch = "arm") {
    0x4000_0028
} else {
    0xc000_00f3
};

#[inline]
pub fn is_closed() -> bool {
    DANGERS.load(SeqCst) != 0
}

/// Call it before a filter is installed, as that may take effect in other threads at once.
pub fn close() {
    DANGERS.fetch_add(1, SeqCst);
}

/// Undoes one [`close`], for a filter that was refused or is harmless.
pub fn reopen() {
    DANGERS.fetch_sub(1, SeqCst);
}

/// Whether a filter that the kernel has accepted lets each of our calls run or fail, whatever its
/// arguments.
#[inline(never)]
pub fn is_harmless(filter: &[libc::sock_filter]) -> bool {
    let mut calls = OUR_CALLS.into_iter().flatten();
    calls.all(|&call| spares(filter, call as u32).is_some())
}

/// Follows every path that a call can take through a classic BPF program, whose jumps all go forward.
#[inline(never)]
fn spares(filter: &[libc::sock_filter], call: u32) -> Option<()> {
    // What the accumulator can hold. `reached` has these bits for each step that a path leads to.
    const UNKNOWN: u8 = 1;
    const CALL: u8 = 2;
    const MACHINE: u8 = 4;
    let mut reached = Scratch::<[u8; libc::BPF_MAXINSNS as usize]>::claim().ok()?;
    reached.fill(0);
    *reached.first_mut()? = UNKNOWN;
    for (index, step) in filter.iter().enumerate() {
        for (held, value) in [(UNKNOWN, None), (CALL, Some(call)), (MACHINE, Some(ARCHITECTURE))] {
            if reached.get(index)? & held == 0 {
                continue;
            }
            let mut go =
                |skip: u32, held| reached.get_mut(index + 1 + skip as usize).map(|it| *it |= held);
            let (code, k) = (u32::from(step.code), step.k);
            match (code & 7, code & !7) {
                (BPF_LD, BPF_ABS) if k == 0 => go(0, CALL)?,
                (BPF_LD, BPF_ABS) if k == 4 => go(0, MACHINE)?,
                (BPF_JMP, BPF_JA) => go(k, held)?,
                (BPF_JMP, test) => {
                    let is_true = value.and_then(|value| compare(test, value, k));
                    for (skip, unless) in [(step.jt, Some(false)), (step.jf, Some(true))] {
                        if is_true != unless {
                            go(skip.into(), held)?;
                        }
                    }
                }
                (BPF_RET, source) => (source == libc::BPF_K && is_survived(k)).then_some(())?,
                _ => go(0, UNKNOWN)?,
            }
        }
    }
    Some(())
}

/// `None` for a comparison with the other register.
fn compare(test: u32, value: u32, constant: u32) -> Option<bool> {
    match test {
        BPF_JEQ => Some(value == constant),
        BPF_JGT => Some(value > constant),
        BPF_JGE => Some(value >= constant),
        BPF_JSET => Some(value & constant != 0),
        _ => None,
    }
}

/// Whether the call runs or fails. An error number of 0 does neither: the call only seems to have worked.
fn is_survived(verdict: u32) -> bool {
    match verdict & libc::SECCOMP_RET_ACTION_FULL {
        libc::SECCOMP_RET_ALLOW | libc::SECCOMP_RET_LOG => true,
        libc::SECCOMP_RET_ERRNO => verdict & libc::SECCOMP_RET_DATA != 0,
        _ => false,
    }
}
