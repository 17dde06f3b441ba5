//! The `malloc` family. The C library's other functions that allocate, and C++'s `new`, call these.
//!
//! Each has a usual path that ends in a jump to the real function, and keeps the rest out of line.

use super::blocks;
use super::real::{self, Pointer};
use crate::credit::{LARGE, LEDGER, Thread};
use crate::process;
use crate::sys::{self, out_of_memory};
use core::ffi::c_int;
use core::ptr::null_mut;

/// Defines each function, whose last parameter is its size.
macro_rules! allocating {
    ($($name:ident($($alignment:ident)?)),+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($alignment: usize,)? bytes: usize) -> Pointer {
            #[inline(never)]
            unsafe extern "C" fn counted($($alignment: usize,)? bytes: usize) -> Pointer {
                // SAFETY: these are the caller's arguments, and the block is new.
                unsafe { blocks::hand_out(bytes, || real::$name($($alignment,)? bytes)) }
            }
            let is_paid = Thread::current().pays_quickly(bytes) || sys::is_off();
            // SAFETY: these are the caller's arguments.
            unsafe { if is_paid { real::$name($($alignment,)? bytes) } else { counted($($alignment,)? bytes) } }
        }
    )+};
}

allocating!(malloc(), valloc(), pvalloc(), aligned_alloc(alignment), memalign(alignment));

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(result: *mut Pointer, alignment: usize, bytes: usize) -> c_int {
    #[inline(never)]
    unsafe extern "C" fn counted(result: *mut Pointer, alignment: usize, bytes: usize) -> c_int {
        let (mut found, mut status) = (null_mut(), 0);
        // SAFETY: these are the caller's arguments, `found` is writable, and the block is new.
        unsafe {
            let block = blocks::hand_out(bytes, || {
                status = real::posix_memalign(&raw mut found, alignment, bytes);
                if status == 0 { found } else { null_mut() }
            });
            match status {
                0 if block != found => return libc::ENOMEM,
                0 => result.write(block),
                _ => {}
            }
        }
        status
    }
    // SAFETY: these are the caller's arguments.
    unsafe {
        match Thread::current().pays_quickly(bytes) || sys::is_off() {
            true => real::posix_memalign(result, alignment, bytes),
            false => counted(result, alignment, bytes),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn calloc(count: usize, size: usize) -> Pointer {
    #[inline(never)]
    unsafe extern "C" fn counted(count: usize, size: usize, bytes: usize) -> Pointer {
        if process::is_starting_threads() {
            process::read_before_threads();
        }
        // SAFETY: these are the caller's arguments, and the block is new.
        unsafe {
            if bytes < LARGE {
                return blocks::hand_out(bytes, || real::calloc(count, size));
            }
            // The allocator may clear the block, so asking afterwards would be too late.
            if !blocks::admits_unseen(bytes) {
                return out_of_memory(null_mut());
            }
            let block = Thread::current().in_allocator(|| real::calloc(count, size));
            blocks::track(block, bytes, 0);
            block
        }
    }
    // A product that overflows is left for the allocator to refuse.
    let bytes = count.checked_mul(size).unwrap_or(0);
    let is_paid =
        !process::is_starting_threads() && Thread::current().pays_quickly(bytes) || sys::is_off();
    // SAFETY: these are the caller's arguments.
    unsafe { if is_paid { real::calloc(count, size) } else { counted(count, size, bytes) } }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn realloc(block: Pointer, bytes: usize) -> Pointer {
    #[inline(never)]
    unsafe extern "C" fn counted(block: Pointer, bytes: usize) -> Pointer {
        // SAFETY: these are the caller's arguments.
        unsafe { blocks::resize(block, bytes, || real::realloc(block, bytes)) }
    }
    /// For a large block whose count of pages stays the same, as when a string grows by a few bytes.
    #[inline(never)]
    unsafe extern "C" fn on_as_many_pages(block: Pointer, bytes: usize) -> Pointer {
        // SAFETY: these are the caller's arguments.
        let moved = unsafe { real::realloc(block, bytes) };
        if moved == block { moved } else { blocks::follow(block, moved, bytes) }
    }
    // SAFETY: these are the caller's arguments.
    unsafe {
        if bytes >= LARGE && LEDGER.blocks.has(block.addr(), bytes) {
            return on_as_many_pages(block, bytes);
        }
        let is_paid = bytes < LARGE
            && !blocks::may_matter(block)
            && Thread::current().pays_to_resize(block.addr(), bytes);
        if is_paid || sys::is_off() { real::realloc(block, bytes) } else { counted(block, bytes) }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn free(block: Pointer) {
    #[inline(never)]
    unsafe extern "C" fn counted(block: Pointer) {
        // SAFETY: this is the caller's argument.
        unsafe {
            blocks::take_back(block);
            real::free(block);
        }
    }
    // SAFETY: this is the caller's argument.
    unsafe { if blocks::may_matter(block) { counted(block) } else { real::free(block) } }
}
