//! The real allocator, each thread's state, and standard error.

pub mod allocator;
pub mod message;
mod thread;

use crate::check::LEDGER;
use core::ffi::{c_int, c_void};
use core::mem::transmute;
use core::num::NonZeroUsize;
use core::ptr::null;
use once_cell::race::OnceBool;
use oslimits::internal::{KeepErrno, Variables, environment_is_ready};
use oslimits_interpose::{Next, has_sanitizer, is_program_chosen, set_errno};

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = at_load;

extern "C" fn at_load() {
    extern "C" fn adopt() {
        LEDGER.kernel.adopt();
    }
    type Handler = Option<extern "C" fn()>;
    type Register = extern "C" fn(Handler, Handler, Handler, *const c_void) -> c_int;
    static OF_GLIBC: Next = Next::new();
    static OF_MUSL: Next = Next::new();
    let _errno = KeepErrno::save();
    if !is_on() {
        return;
    }
    message::note_standard_error();
    adopt();
    if let Some(register) = OF_GLIBC.get("__register_atfork").or_else(|| OF_MUSL.get("pthread_atfork")) {
        // SAFETY: glibc's function has this signature, and musl's ignores the last argument.
        unsafe { transmute::<NonZeroUsize, Register>(register)(None, None, Some(adopt), null()) };
    }
}

/// If not, every call goes straight on.
#[inline(always)]
pub fn is_on() -> bool {
    static ANSWER: OnceBool = OnceBool::new();
    #[cold]
    #[inline(never)]
    fn find_out() -> bool {
        let _errno = KeepErrno::save();
        let is_on = || {
            !has_sanitizer() && !allocator::is_another_guard() && is_program_chosen(&Variables { reports: false })
        };
        environment_is_ready() && ANSWER.get_or_init(is_on)
    }
    ANSWER.get().unwrap_or_else(find_out)
}

/// Sets `errno` as a failed allocation does, and returns `result`.
#[cold]
pub fn out_of_memory<T>(result: T) -> T {
    set_errno(libc::ENOMEM);
    result
}
