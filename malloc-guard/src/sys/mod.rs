//! The real allocator, each thread's state, and standard error.

pub mod allocator;
pub mod message;
mod thread;

use crate::check::LEDGER;
use core::ffi::{c_int, c_void};
use core::mem::transmute;
use core::num::NonZeroUsize;
use core::ptr::null;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use once_cell::race::OnceBool;
use oslimits::internal::{KeepErrno, Variables, environment_is_ready};
use oslimits_interpose::{Next, has_sanitizer, is_program_chosen, set_errno};

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = at_load;

extern "C" fn at_load() {
    type Handler = Option<extern "C" fn()>;
    type Register = extern "C" fn(Handler, Handler, Handler, *const c_void) -> c_int;
    static OF_GLIBC: Next = Next::new();
    static OF_MUSL: Next = Next::new();
    let _errno = KeepErrno::save();
    if !is_on() {
        return;
    }
    message::note_standard_error();
    LEDGER.kernel.adopt();
    if let Some(register) =
        OF_GLIBC.get("__register_atfork").or_else(|| OF_MUSL.get("pthread_atfork"))
    {
        // SAFETY: glibc's function has this signature, and musl's ignores the last argument.
        unsafe {
            transmute::<NonZeroUsize, Register>(register)(
                Some(before_fork),
                None,
                Some(in_child),
                null(),
            )
        };
    }
}

static FORKS: AtomicUsize = AtomicUsize::new(0);

/// A child's first reading costs twice as much as the fork, and a later one of its parent's a tenth. So a
/// process that forks often measures for its children, which can then end without a reading of their own.
extern "C" fn before_fork() {
    const OFTEN: usize = 8;
    if FORKS.fetch_add(1, Relaxed) >= OFTEN {
        let _errno = KeepErrno::save();
        LEDGER.measure_ahead();
    }
}

extern "C" fn in_child() {
    FORKS.store(0, Relaxed);
    LEDGER.kernel.adopt();
}

static IS_ON: OnceBool = OnceBool::new();

/// If not, every call goes straight on.
#[inline(never)]
pub fn is_on() -> bool {
    let find_out = || {
        let _errno = KeepErrno::save();
        !has_sanitizer()
            && !allocator::is_another_guard()
            && is_program_chosen(&Variables { reports: false })
    };
    IS_ON.get().unwrap_or_else(|| environment_is_ready() && IS_ON.get_or_init(find_out))
}

/// Whether [`is_on`] has said no for good. The wrappers then add no frame to a sanitizer's stack traces.
#[inline(always)]
pub fn is_off() -> bool {
    IS_ON.get() == Some(false)
}

/// Sets `errno` as a failed allocation does, and returns `result`.
#[cold]
pub fn out_of_memory<T>(result: T) -> T {
    set_errno(libc::ENOMEM);
    result
}
