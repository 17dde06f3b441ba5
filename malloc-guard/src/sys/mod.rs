//! The real allocator, standard error, and whether the guard acts in this program.

pub mod allocator;
pub mod message;

use once_cell::race::OnceBool;
use oslimits::internal::{KeepErrno, Variables, environment_is_ready};
use oslimits_interpose::{has_sanitizer, is_program_chosen, set_errno};

static IS_ON: OnceBool = OnceBool::new();

/// Whether the guard acts in this program. It is first asked at load, or by an allocation before that.
#[inline(never)]
pub fn is_on() -> bool {
    let find_out = || {
        let _errno = KeepErrno::save();
        message::note_standard_error();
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
