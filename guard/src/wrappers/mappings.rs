//! The private anonymous memory that a program maps itself.
//!
//! A small writable mapping is an arena that a runtime is about to fill, and can be refused. A large
//! one is a reservation, of which most may never be written, and passes. Neither is remembered, so
//! `munmap` needs no wrapper.

use super::real::{self, Pointer};
use crate::request::Request;
use crate::sys::out_of_memory;
use crate::sys::thread::Thread;
use core::ffi::c_int;
use libc::{MAP_FAILED, PROT_WRITE, off_t};

/// What a thread that was refused may still use, so a larger step could not be stopped in time.
/// Python's arenas have 1 MiB, and PHP maps almost 4 MiB to align one.
const LARGEST_ARENA: usize = 4 << 20;

fn is_refused(request: &Request) -> bool {
    (1..=LARGEST_ARENA).contains(&request.bytes()) && !Thread::current().is_admitted(request)
}

fn pages(at: Pointer, bytes: usize) -> Request<'static> {
    Request::Pages(at.addr()..at.addr().saturating_add(bytes))
}

fn is_mapping_refused(at: Pointer, bytes: usize, access: c_int, flags: c_int) -> bool {
    let has = |any: c_int| flags & any != 0;
    // Huge pages come from a pool of their own.
    if access & PROT_WRITE == 0
        || flags & libc::MAP_TYPE != libc::MAP_PRIVATE
        || !has(libc::MAP_ANONYMOUS)
        || has(libc::MAP_HUGETLB)
    {
        return false;
    }
    if has(libc::MAP_POPULATE | libc::MAP_LOCKED) && !has(libc::MAP_FIXED | libc::MAP_NONBLOCK) {
        // The kernel writes all of it at once.
        return !Thread::current().is_admitted(&Request::Mapping(bytes));
    }
    !has(libc::MAP_STACK | libc::MAP_GROWSDOWN | libc::MAP_NORESERVE)
        && is_refused(&if has(libc::MAP_FIXED) {
            pages(at, bytes)
        } else {
            Request::Mapping(bytes)
        })
}

/// On a 64-bit machine the two are the same.
macro_rules! mapping {
    ($($name:ident),+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            at: Pointer, bytes: usize, access: c_int, flags: c_int, file: c_int, offset: off_t,
        ) -> Pointer {
            if is_mapping_refused(at, bytes, access, flags) {
                return out_of_memory(MAP_FAILED);
            }
            // SAFETY: these are the caller's arguments.
            unsafe { real::mmap(at, bytes, access, flags, file, offset) }
        }
    )+};
}

mapping!(mmap, mmap64);

/// The last parameter is optional. On these processors it is passed as any other is.
#[unsafe(no_mangle)]
unsafe extern "C" fn mremap(
    old: Pointer,
    old_bytes: usize,
    bytes: usize,
    flags: c_int,
    new: Pointer,
) -> Pointer {
    if is_refused(&Request::Mapping(bytes.saturating_sub(old_bytes))) {
        return out_of_memory(MAP_FAILED);
    }
    // SAFETY: these are the caller's arguments.
    unsafe { real::mremap(old, old_bytes, bytes, flags, new) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mprotect(at: Pointer, bytes: usize, access: c_int) -> c_int {
    if access & PROT_WRITE != 0 && is_refused(&pages(at, bytes)) {
        return out_of_memory(-1);
    }
    // SAFETY: these are the caller's arguments.
    unsafe { real::mprotect(at, bytes, access) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sbrk(change: isize) -> Pointer {
    if is_refused(&Request::Mapping(change.try_into().unwrap_or(0))) {
        return out_of_memory(MAP_FAILED);
    }
    // SAFETY: this is the caller's argument.
    unsafe { real::sbrk(change) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn brk(end: Pointer) -> c_int {
    // SAFETY: the first call only tells the present end, and the second gets the caller's argument.
    unsafe {
        if is_refused(&Request::Mapping(end.addr().saturating_sub(real::sbrk(0).addr()))) {
            return out_of_memory(-1);
        }
        real::brk(end)
    }
}
