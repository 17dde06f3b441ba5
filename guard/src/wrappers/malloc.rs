//! The `malloc` family. The C library's other functions that allocate, such as `strdup` and
//! `reallocarray`, call these.

use super::blocks;
use super::real::{self, Pointer};
use crate::request::Request;
use crate::sys::thread::Thread;
use crate::sys::{allocator, out_of_memory};
use core::ffi::c_int;
use core::ptr::null_mut;
use oslimits::heap_guard::LARGE_BLOCK;

/// About what an allocator adds to a block.
const OVERHEAD: usize = 16;

#[inline(always)]
fn is_paid_for(thread: &Thread, bytes: usize) -> bool {
    bytes < LARGE_BLOCK && thread.pays_from_credit(bytes + OVERHEAD)
}

/// A block of `bytes` from `find`, which calls the allocator, or null.
#[inline(always)]
fn allocate(bytes: usize, find: impl Fn() -> Pointer + Copy) -> Pointer {
    let thread = Thread::current();
    if is_paid_for(thread, bytes) { thread.inside(find) } else { ask_and_allocate(bytes, find) }
}

#[cold]
#[inline(never)]
fn ask_and_allocate(bytes: usize, find: impl Fn() -> Pointer) -> Pointer {
    let thread = Thread::current();
    if blocks::is_tracked(bytes) {
        // SAFETY: the block is null, or new and of this size.
        return unsafe { blocks::admit(thread.inside(find), bytes) };
    }
    if is_admitted(bytes) { thread.inside(find) } else { out_of_memory(null_mut()) }
}

fn is_admitted(bytes: usize) -> bool {
    Thread::current().is_admitted(&Request::Bytes(bytes.saturating_add(OVERHEAD)))
}

/// Defines each function, whose last parameter is its size.
macro_rules! allocating {
    ($($name:ident($($alignment:ident)?)),+) => {$(
        #[unsafe(no_mangle)]
        pub(super) unsafe extern "C" fn $name($($alignment: usize,)? bytes: usize) -> Pointer {
            // SAFETY: these are the caller's arguments.
            allocate(bytes, move || unsafe { real::$name($($alignment,)? bytes) })
        }
    )+};
}

allocating!(malloc(), valloc(), pvalloc(), aligned_alloc(alignment), memalign(alignment));

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(result: *mut Pointer, alignment: usize, bytes: usize) -> c_int {
    let status = core::cell::Cell::new(libc::ENOMEM);
    let block = allocate(bytes, || {
        let mut block = null_mut();
        // SAFETY: these are the caller's arguments, and `block` is writable.
        status.set(unsafe { real::posix_memalign(&raw mut block, alignment, bytes) });
        block
    });
    match status.get() {
        0 if block.is_null() && bytes > 0 => return libc::ENOMEM,
        // SAFETY: the caller gives a place for the result.
        0 => unsafe { result.write(block) },
        _ => {}
    }
    status.get()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn calloc(count: usize, size: usize) -> Pointer {
    // The allocator reports an overflow.
    let bytes = count.checked_mul(size).unwrap_or(0);
    if blocks::is_risky_to_write(bytes) {
        return blocks::allocate_zeros(bytes);
    }
    // SAFETY: these are the caller's arguments.
    allocate(bytes, move || unsafe { real::calloc(count, size) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(block: Pointer, bytes: usize) -> Pointer {
    // SAFETY: these are the caller's arguments, and the block is not used once it may have moved.
    unsafe {
        if block.is_null() {
            return allocate(bytes, move || real::realloc(null_mut(), bytes));
        }
        let thread = Thread::current();
        if !is_paid_for(thread, bytes) {
            let size = allocator::size_of(block).unwrap_or(0);
            if blocks::grows(block, size, bytes) {
                return blocks::enlarge(block, size, bytes);
            }
            // Programs count on being able to shrink a block.
            if bytes > size && !is_admitted(bytes) {
                return out_of_memory(null_mut());
            }
        }
        blocks::forget(block);
        thread.inside(|| real::realloc(block, bytes))
    }
}

#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn free(block: Pointer) {
    // SAFETY: this is the caller's argument.
    unsafe {
        blocks::forget(block);
        real::free(block);
    }
}
