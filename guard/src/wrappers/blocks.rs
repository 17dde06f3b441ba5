//! Large blocks, whose pages the heap guard keeps track of.
//!
//! The allocator finds a block first and the guard is asked afterwards, as only then is it known
//! which pages are new. That is too late where the allocator itself writes the block: `calloc` clears
//! it, and `realloc` copies into it. When that could reach the limit, this module does the writing.

use super::real::{self, Pointer};
use crate::request::{Request, whole_pages};
use crate::sys::thread::Thread;
use crate::sys::{allocator, out_of_memory};
use crate::{applicant, asked_sizes, large_blocks};
use core::ptr::{self, null_mut};
use core::slice;
use oslimits::heap_guard::{self, LARGE_BLOCK};
use oslimits::internal::page_size;
use rustix::mm::{self, Advice};

/// The reserve covers this much that is written unasked.
const HARMLESS: usize = 1 << 20;
/// Other threads and processes may be about to write as much, so a block gets this part of the headroom.
const SHARE: u64 = 4;

/// If not, the block is only charged. That also holds if the allocator could not tell `free` its size.
pub fn is_tracked(bytes: usize) -> bool {
    bytes >= LARGE_BLOCK
        && !Thread::current().is_inside()
        && !applicant::is_starting(bytes)
        && oslimits::memory_limit().is_some()
        // SAFETY: null is allowed.
        && unsafe { allocator::size_of(null_mut()) }.is_some()
}

#[inline(always)]
pub fn is_risky_to_write(bytes: usize) -> bool {
    bytes > HARMLESS && is_tracked(bytes) && bytes as u64 > oslimits::memory_headroom() / SHARE
}

/// Returns the block, or frees it and returns null.
///
/// # Safety
///
/// `block` is null, or is the allocator's, has `bytes`, and has not been handed out.
pub unsafe fn admit(block: Pointer, bytes: usize) -> Pointer {
    // SAFETY: by this function's contract.
    unsafe { admit_from(0, block, bytes) }
}

/// Like [`admit`], if the bytes before `offset` need no room.
unsafe fn admit_from(offset: usize, block: Pointer, bytes: usize) -> Pointer {
    if block.is_null() {
        return block;
    }
    let thread = Thread::current();
    // SAFETY: by this function's contract nobody else has the block, which is not used once it is freed.
    unsafe {
        let rest = slice::from_raw_parts(block.byte_add(offset).cast(), bytes - offset);
        if !thread.is_admitted(&Request::Block(rest)) {
            thread.inside(|| real::free(block));
            return out_of_memory(null_mut());
        }
    }
    large_blocks::note(block.addr());
    asked_sizes::note(block.addr(), bytes);
    block
}

/// Ends the guard's interest in any block, before the allocator gets it back.
///
/// # Safety
///
/// `block` is null, or is the allocator's and not freed.
#[inline(always)]
pub unsafe fn forget(block: Pointer) {
    #[cold]
    #[inline(never)]
    unsafe fn remove(block: Pointer) {
        // SAFETY: by the outer function's contract.
        let size = unsafe { allocator::size_of(block) }.unwrap_or(0);
        heap_guard::remove_block(block.addr()..block.addr() + size);
    }
    if large_blocks::may_include(block.addr()) {
        // SAFETY: by this function's contract.
        unsafe { remove(block) }
    }
}

/// `calloc` that asks first, and then writes only the pages that are not zeros already.
#[cold]
#[inline(never)]
pub fn allocate_zeros(bytes: usize) -> Pointer {
    // SAFETY: the block is null, or is new and has `bytes`.
    unsafe {
        let block = admit(Thread::current().inside(|| real::malloc(bytes)), bytes);
        if block.is_null() {
            return block;
        }
        let end = block.addr() + allocator::size_of(block).unwrap_or(0);
        let contents = slice::from_raw_parts_mut(block.cast::<u8>(), bytes);
        // A new mapping is all zeros, unless glibc was told to fill new blocks.
        let is_new = allocator::is_glibcs() && allocator::is_own_mapping(end);
        if !(is_new && contents.first() == Some(&0)) {
            let is_used = |piece: &&mut [u8]| piece.iter().fold(0, |all, byte| all | byte) != 0;
            contents.chunks_mut(page_size()).filter(is_used).for_each(|piece| piece.fill(0));
        }
        block
    }
}

/// Whether `realloc` to `bytes` adds enough to a block of `size` that it is for [`enlarge`].
#[inline(always)]
pub fn grows(block: Pointer, size: usize, bytes: usize) -> bool {
    (bytes > size || bytes >= asked_sizes::of(block.addr(), size) + LARGE_BLOCK)
        && is_tracked(bytes)
}

/// `realloc` of a block that [`grows`]. It asks first, as a block that has moved cannot be put back.
///
/// # Safety
///
/// `block` is the allocator's, is not freed, and has `size`.
#[inline(never)]
pub unsafe fn enlarge(block: Pointer, size: usize, bytes: usize) -> Pointer {
    let thread = Thread::current();
    // SAFETY: by this function's contract. The old block is not used once it may have moved.
    unsafe {
        let asked = asked_sizes::of(block.addr(), size);
        if bytes > size
            && is_risky_to_write(size)
            && !allocator::is_own_mapping(block.addr() + size)
        {
            return move_in_pieces(block, asked, size, bytes);
        }
        let added = bytes.saturating_sub(asked);
        if !thread.is_admitted(&Request::Bytes(added)) {
            return out_of_memory(null_mut());
        }
        forget(block);
        let new = thread.inside(|| real::realloc(block, bytes));
        asked_sizes::note(new.addr(), bytes);
        if !new.is_null() && added >= LARGE_BLOCK {
            heap_guard::commit(whole_pages(new.addr() + asked..new.addr() + bytes));
            large_blocks::note(new.addr());
        }
        new
    }
}

/// Gives each piece's old pages to the kernel once it is copied, so that the block never exists twice.
unsafe fn move_in_pieces(old: Pointer, asked: usize, size: usize, bytes: usize) -> Pointer {
    let thread = Thread::current();
    // SAFETY: both blocks are ours alone and have `size`, and only pages that lie wholly in the
    // copied part of the old one lose their contents.
    unsafe {
        let new = admit_from(asked, thread.inside(|| real::malloc(bytes)), bytes);
        if new.is_null() {
            return new;
        }
        forget(old);
        let mut kept_from = old.addr();
        for offset in (0..size).step_by(HARMLESS) {
            let length = HARMLESS.min(size - offset);
            ptr::copy_nonoverlapping(
                old.byte_add(offset).cast::<u8>(),
                new.byte_add(offset).cast(),
                length,
            );
            let pages = whole_pages(kept_from..old.addr() + offset + length);
            let _ = mm::madvise(old.with_addr(pages.start), pages.len(), Advice::LinuxDontNeed);
            kept_from = pages.end;
        }
        thread.inside(|| real::free(old));
        new
    }
}
