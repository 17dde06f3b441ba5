//! `OSLIMITS_PRELOAD_PROGRAMS`, which names the only programs to act in.

use core::ffi::{CStr, c_char};
use oslimits::internal::{Scratch, Variables, lists_program};
use rustix::fs;

/// Whether the variable is unset, or names this program.
pub fn is_program_chosen(variables: &Variables) -> bool {
    let mut is_chosen = true;
    variables.take("OSLIMITS_PRELOAD_PROGRAMS", |list, _| {
        is_chosen = any_program_path(|path| lists_program(list, path));
    });
    is_chosen
}

/// Whether `matches` the path that the program was started by, or the executable behind that.
/// They differ for a script and for a symbolic link.
fn any_program_path(matches: impl Fn(&[u8]) -> bool) -> bool {
    // SAFETY: the entry is null, or a C string that lasts as long as the process.
    let started_by = unsafe {
        let path = libc::getauxval(libc::AT_EXECFN) as *const c_char;
        (!path.is_null()).then(|| CStr::from_ptr(path))
    };
    started_by.is_some_and(|path| matches(path.to_bytes()))
        || Scratch::<[u8; libc::PATH_MAX as usize]>::claim().is_ok_and(|mut buffer| {
            let length = fs::readlinkat_raw(fs::CWD, c"/proc/self/exe", &mut buffer[..]);
            length.ok().and_then(|length| buffer.get(..length)).is_some_and(matches)
        })
}
