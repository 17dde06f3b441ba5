//! Counting the allocator's blocks as they are handed out, resized and freed.

use super::real::{self, Pointer};
use crate::check::{self, Call};
use crate::credit::{LARGE, LEDGER, Thread};
use crate::policy::Kind;
use crate::sys::{allocator, out_of_memory};
use core::ptr::null_mut;
use oslimits::ledger::Tracked;

/// Returns the block that `find` gets from the allocator, or frees it and returns null. The block is found
/// first, as only its address tells which of its pages are new.
///
/// # Safety
///
/// `find` returns null, or a new block of the allocator's that has `bytes`.
#[inline(always)]
pub unsafe fn hand_out(bytes: usize, find: impl FnOnce() -> Pointer) -> Pointer {
    let block = Thread::current().in_allocator(find);
    if Thread::current().pays_unwatched(Kind::Block, bytes) {
        track(block, bytes, 0);
        return block;
    }
    // SAFETY: by this function's contract.
    unsafe { ask_and_hand_out(block, bytes) }
}

#[inline(never)]
unsafe fn ask_and_hand_out(block: Pointer, bytes: usize) -> Pointer {
    if block.is_null() {
        return block;
    }
    // SAFETY: by the contract of `hand_out`. The block is not used once it is freed.
    unsafe {
        let is_exact = Thread::current().is_watched() && bytes < LARGE;
        let cost = if is_exact { allocator::size_of(block).unwrap_or(bytes) } else { bytes };
        if !check::admits(Call { kind: Kind::Block, bytes, cost, address: Some(block.addr()) }) {
            real::free(block);
            return out_of_memory(null_mut());
        }
    }
    track(block, bytes, 0);
    block
}

/// Whether there is room for `bytes` that the allocator has yet to find, and may write at once.
#[inline(always)]
pub fn admits_unseen(bytes: usize) -> bool {
    Thread::current().pays_unwatched(Kind::Block, bytes)
        || check::admits(Call { kind: Kind::Block, bytes, cost: bytes, address: None })
}

#[inline(always)]
pub fn track(block: Pointer, bytes: usize, written: usize) {
    if bytes >= LARGE && !block.is_null() {
        LEDGER.blocks.add(block.addr(), bytes, written);
    }
}

/// If not, the block can be freed or resized without [`take_back`].
#[inline(always)]
pub fn may_matter(block: Pointer) -> bool {
    Thread::current().is_watched() | LEDGER.blocks.may_have(block.addr())
}

/// Credits a block to the thread, before the allocator gets it back.
///
/// # Safety
///
/// `block` is null, or is the allocator's and not freed.
#[inline(always)]
pub unsafe fn take_back(block: Pointer) {
    let (thread, tracked) = (Thread::current(), LEDGER.blocks.find(block.addr()));
    if let Some(tracked) = tracked {
        tracked.remove();
        thread.credit_large(tracked.bytes());
    }
    if thread.is_watched() {
        // SAFETY: by this function's contract.
        unsafe { take_back_watched(block, tracked.is_some()) }
    }
}

#[cold]
#[inline(never)]
unsafe fn take_back_watched(block: Pointer, is_large: bool) {
    if is_large {
        Thread::current().note_release();
    } else if !block.is_null() {
        // SAFETY: by the contract of `take_back`.
        Thread::current().credit_small(unsafe { allocator::size_of(block) }.unwrap_or(0));
    }
}

/// For a large block that has moved without changing its size. If another thread has got the old address
/// by now, that thread's promise is lost.
#[cold]
#[inline(never)]
pub fn follow(block: Pointer, moved: Pointer, bytes: usize) -> Pointer {
    if !moved.is_null() {
        track(moved, bytes, LEDGER.blocks.find(block.addr()).map_or(0, Tracked::remove));
    }
    moved
}

/// Has `reallocate` give the block a size of `bytes`. The added bytes are asked for first, as a block
/// that has moved cannot be put back. At best the allocator needs no second copy, so none is counted.
///
/// # Safety
///
/// `block` is the allocator's and not freed, and `reallocate` does to it what `realloc` does.
#[inline(always)]
pub unsafe fn resize(
    block: Pointer,
    bytes: usize,
    reallocate: impl FnOnce() -> Pointer,
) -> Pointer {
    let Some(tracked) = LEDGER.blocks.find(block.addr()) else {
        // SAFETY: by this function's contract.
        return unsafe { resize_untracked(block, bytes, reallocate) };
    };
    // The allocator's own size would not do: jemalloc rounds up by megabytes that are not written yet.
    let (old, new) = (tracked.bytes(), Tracked::rounded(bytes));
    if new > old && !admits_unseen(new - old) {
        return out_of_memory(null_mut());
    }
    // Once the block has moved, another thread can get its address.
    let (thread, written) = (Thread::current(), tracked.remove());
    let moved = thread.in_allocator(reallocate);
    if moved.is_null() && bytes > 0 {
        track(block, old, written);
    } else if bytes < LARGE && thread.is_watched() {
        thread.credit_large(old);
        // SAFETY: the block is null, or the allocator has just returned it.
        unsafe { pay_for_small(moved) };
    } else {
        track(moved, bytes, written);
        thread.credit_large(old.saturating_sub(bytes));
    }
    moved
}

/// Has a watched thread pay exactly what `free` will credit, for a block that may not be refused.
///
/// # Safety
///
/// `block` is null, or is the allocator's and not freed.
unsafe fn pay_for_small(block: Pointer) {
    if !block.is_null() {
        // SAFETY: by this function's contract.
        Thread::current().pays_exactly(unsafe { allocator::size_of(block) }.unwrap_or(0), false);
    }
}

unsafe fn resize_untracked(
    block: Pointer,
    bytes: usize,
    reallocate: impl FnOnce() -> Pointer,
) -> Pointer {
    // SAFETY: by the contract of `resize`. The old block is not used once it may have moved.
    unsafe {
        // Without the size, a block that shrinks could be refused, and programs count on shrinking.
        let Some(old) = allocator::size_of(block) else { return reallocate() };
        let added = bytes.saturating_sub(old);
        if added > 0 && !admits_unseen(added) {
            return out_of_memory(null_mut());
        }
        let thread = Thread::current();
        let moved = thread.in_allocator(reallocate);
        track(moved, bytes, 0);
        if thread.is_watched() && bytes < LARGE && (bytes == 0 || !moved.is_null()) {
            pay_for_small(moved);
            thread.credit_small(old + added);
        }
        moved
    }
}
