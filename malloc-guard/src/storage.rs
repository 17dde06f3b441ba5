//! Each thread's state, in storage that is there from the thread's start and takes no allocation.

use crate::credit::Thread;
use core::arch::{asm, global_asm};

// Stable Rust has thread-local variables only with `std`, and those can call `malloc`.
global_asm!(
    ".pushsection .tbss, \"awT\", %nobits",
    ".balign {align}",
    ".globl oslimits_thread",
    ".hidden oslimits_thread",
    "oslimits_thread: .zero {size}",
    ".popsection",
    align = const align_of::<Thread>(),
    size = const size_of::<Thread>(),
);

impl Thread {
    /// The reference cannot leave the thread, as `Thread` is not `Sync`.
    #[inline(always)]
    pub fn current() -> &'static Self {
        let thread: *const Self;
        // SAFETY: these are the ABI's instructions for the address of an initial-exec variable,
        // which has the size and the alignment of a `Thread`. All zeros are a valid one, and so is any
        // mix of two values of a field, which a signal handler might see.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!(
                "mov {0}, qword ptr fs:[0]",
                "add {0}, qword ptr [rip + oslimits_thread@GOTTPOFF]",
                out(reg) thread,
                options(pure, nomem, nostack),
            );
            #[cfg(target_arch = "aarch64")]
            asm!(
                "adrp {0}, :gottprel:oslimits_thread",
                "ldr {0}, [{0}, :gottprel_lo12:oslimits_thread]",
                "mrs {1}, tpidr_el0",
                "add {0}, {0}, {1}",
                out(reg) thread,
                out(reg) _,
                options(pure, nomem, nostack),
            );
            &*thread
        }
    }
}
