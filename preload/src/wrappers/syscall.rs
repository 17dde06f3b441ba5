//! `syscall` and `prctl`, by which programs reach masks without libc's functions, and install
//! seccomp filters.

use super::affinity;
use crate::fold::Fold;
use crate::memory::Bytes;
use crate::{load, sandbox, sys};
use core::ffi::{c_int, c_long, c_uint};
use core::slice;
use oslimits::internal::KeepErrno;

wrap! {
    // Like libc's, these take as many arguments as any call has, whether or not the caller gave them.
    // Our own calls of `syscall` come here too.
    fn syscall(call: c_long, a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> c_long
    as (c_long, ...) = |real| match call {
        libc::SYS_sched_getaffinity if d != sys::asks_for_the_real(c as *mut u8) => {
            let written = real(call, a, b, c);
            if written > 0 {
                affinity::show(slice::from_raw_parts_mut(c as *mut u8, written as usize));
            }
            written
        }
        libc::SYS_sched_setaffinity => set_affinity(real, a, b, c),
        libc::SYS_getcpu => affinity::show_running(a as _, real(call, a, b, c) as c_int).into(),
        libc::SYS_seccomp if a as u32 <= libc::SECCOMP_SET_MODE_FILTER => {
            confine(a as u32 == libc::SECCOMP_SET_MODE_FILTER, c, &|| real(call, a, b, c))
        }
        libc::SYS_prctl if a as c_int == libc::PR_SET_SECCOMP => {
            confine(b == FILTER_MODE, c, &|| real(call, a, b, c, d, e))
        }
        _ => real(call, a, b, c, d, e, f),
    };

    fn prctl(option: c_int, a: usize, b: usize, c: usize, d: usize) -> c_int
    as (c_int, ...) = |real| match option {
        libc::PR_SET_SECCOMP => confine(a == FILTER_MODE, b, &|| real(option, a, b, c, d).into()) as c_int,
        _ => real(option, a, b, c, d),
    };

    fn getcpu(cpu: *mut c_uint, node: *mut c_uint) -> c_int
        = |real| affinity::show_running(cpu, real(cpu, node)),
        else syscall(libc::SYS_getcpu, cpu as _, node as _, 0, 0, 0, 0) as c_int;
}

const FILTER_MODE: usize = libc::SECCOMP_MODE_FILTER as usize;

/// # Safety
///
/// `real` must be libc's `syscall`, and the others the arguments of a `sched_setaffinity`.
#[inline(never)]
unsafe fn set_affinity(
    real: unsafe extern "C" fn(c_long, ...) -> c_long,
    id: usize,
    size: usize,
    mask: usize,
) -> c_long {
    let (get, size) = (affinity::of_task(id as libc::pid_t), size as u32 as usize);
    // SAFETY: the caller vouches for the mask, and `write` for any that takes its place.
    unsafe {
        let set =
            |size: usize, mask: *mut u8| real(libc::SYS_sched_setaffinity, id, size, mask) as _;
        affinity::write(size, mask as *mut u8, Some(&get), &set).into()
    }
}

/// Calls `install`, which starts seccomp's strict mode or adds a filter. It closes the sandbox if need be.
///
/// # Safety
///
/// If `is_filter`, `program` must be the address that `install` gives to the kernel.
#[inline(never)]
unsafe fn confine(is_filter: bool, program: usize, install: &dyn Fn() -> c_long) -> c_long {
    // Libraries pass a null filter to ask whether the kernel has filters.
    if is_filter && program == 0 {
        return install();
    }
    // If the sandbox stays closed, the calls go on answering with these last readings.
    Bytes::keep_all();
    Fold::get();
    load::averages();
    sandbox::close();
    let result = install();
    let _errno = KeepErrno::save();
    // SAFETY: the program is read only after the kernel has done so.
    let filter = || unsafe {
        let program = &*(program as *const libc::sock_fprog);
        slice::from_raw_parts(program.filter, program.len.into())
    };
    if result < 0 || is_filter && sandbox::is_harmless(filter()) {
        sandbox::reopen();
    }
    result
}
