//! The private anonymous memory that a program maps itself.
//!
//! A small writable mapping is an arena that a runtime is about to fill, and can be refused. A large
//! one is a reservation, of which most may never be written, and passes, except in PHP. Neither is
//! entered in the ledger's table of blocks.

use super::real::{self, Pointer};
use crate::check::{self, Call};
use crate::credit::Thread;
use crate::policy::Kind;
use crate::process;
use crate::sys::out_of_memory;
use core::ffi::c_int;
use libc::{MAP_FAILED, PROT_WRITE, off_t};
use oslimits::ledger::rule::HANDLER_RESERVE;

/// The reserve could not absorb a larger one. Python's arenas have 1 MiB, and PHP maps almost 4 MiB to
/// align one.
const LARGEST_ARENA: usize = HANDLER_RESERVE as usize;

/// With an `address`, the pages are mapped already, and the written ones need no room.
fn is_admitted(bytes: usize, address: Option<usize>) -> bool {
    let thread = Thread::current();
    thread.is_in_allocator()
        || thread.pays_unwatched(Kind::Mapping, bytes)
        || check::admits(Call { kind: Kind::Mapping, bytes, cost: bytes, address })
}

fn is_refused(bytes: usize, address: Option<usize>) -> bool {
    (1..=LARGEST_ARENA).contains(&bytes) && !is_admitted(bytes, address)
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
        return !is_admitted(bytes, None);
    }
    if has(libc::MAP_STACK | libc::MAP_GROWSDOWN | libc::MAP_NORESERVE) {
        return false;
    }
    if bytes > LARGEST_ARENA && !has(libc::MAP_FIXED) && process::is_php() {
        // PHP maps each large string or array by itself, so it counts whole, as a block from `malloc` does.
        return !is_admitted(bytes, None);
    }
    is_refused(bytes, has(libc::MAP_FIXED).then_some(at.addr()))
}

/// Defines functions that return `failure` with `ENOMEM` if the condition holds, and else call the real one.
macro_rules! refusing {
    ($(
        fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty = $failure:expr, if $is_refused:expr;
    )+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
            // SAFETY: these are the caller's arguments.
            if $is_refused { out_of_memory($failure) } else { unsafe { real::$name($($parameter),*) } }
        }
    )+};
}

refusing! {
    fn mmap(at: Pointer, bytes: usize, access: c_int, flags: c_int, file: c_int, offset: off_t) -> Pointer
        = MAP_FAILED, if is_mapping_refused(at, bytes, access, flags);

    fn mmap64(at: Pointer, bytes: usize, access: c_int, flags: c_int, file: c_int, offset: off_t) -> Pointer
        = MAP_FAILED, if is_mapping_refused(at, bytes, access, flags);

    // The last parameter is optional. On these processors it is passed as any other is.
    fn mremap(old: Pointer, old_bytes: usize, bytes: usize, flags: c_int, new: Pointer) -> Pointer
        = MAP_FAILED, if is_refused(bytes.saturating_sub(old_bytes), None);

    fn mprotect(at: Pointer, bytes: usize, access: c_int) -> c_int
        = -1, if access & PROT_WRITE != 0 && is_refused(bytes, Some(at.addr()));

    fn sbrk(change: isize) -> Pointer = MAP_FAILED, if is_refused(change.try_into().unwrap_or(0), None);
    fn brk(end: Pointer) -> c_int = -1, if is_refused(end.addr().saturating_sub(heap_end()), None);
}

fn heap_end() -> usize {
    // SAFETY: `sbrk(0)` changes nothing.
    unsafe { real::sbrk(0) }.addr()
}

/// It credits nothing, as the pages may be a file's.
#[unsafe(no_mangle)]
unsafe extern "C" fn munmap(at: Pointer, bytes: usize) -> c_int {
    Thread::current().note_release();
    // SAFETY: these are the caller's arguments.
    unsafe { real::munmap(at, bytes) }
}
