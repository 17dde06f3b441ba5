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

/// Whether there is room for `bytes`, asked before the allocator is called, which may write them at once.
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

/// Whether the block may have to be counted when it is freed or resized.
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
    } else {
        // SAFETY: by the contract of `take_back`.
        Thread::current().credit_small(unsafe { size_of_small(block) });
    }
}

/// What a watched thread pays and is credited for a small block. It has the contract of [`take_back`].
unsafe fn size_of_small(block: Pointer) -> usize {
    // SAFETY: by this function's contract.
    if block.is_null() { 0 } else { unsafe { allocator::size_of(block) }.unwrap_or(0) }
}

/// Moves a large block's entry to its new address. If another thread has got the old address by now, it
/// is that thread's entry which goes, and its block is no longer counted as unwritten.
#[cold]
#[inline(never)]
pub fn follow(block: Pointer, moved: Pointer, bytes: usize) -> Pointer {
    if !moved.is_null() {
        track(moved, bytes, LEDGER.blocks.find(block.addr()).map_or(0, Tracked::remove));
    }
    moved
}

/// Has `reallocate` give the block a size of `bytes`. The added bytes are asked for first, as a block
/// that has moved cannot be put back. A second copy is not counted, as the allocator may need none.
///
/// # Safety
///
/// `block` is null, or is the allocator's and not freed. `reallocate` does to it what `realloc` does.
#[inline(always)]
pub unsafe fn resize(
    block: Pointer,
    bytes: usize,
    reallocate: impl FnOnce() -> Pointer,
) -> Pointer {
    if block.is_null() {
        // SAFETY: by this function's contract, `reallocate` then makes a new block.
        return unsafe { hand_out(bytes, reallocate) };
    }
    let Some(tracked) = LEDGER.blocks.find(block.addr()) else {
        // SAFETY: by this function's contract.
        return unsafe { resize_untracked(block, bytes, reallocate) };
    };
    // The allocator's own size would not do: jemalloc rounds up by megabytes that are not written yet.
    let (old, new) = (tracked.bytes(), Tracked::rounded(bytes));
    if new > old && !admits_unseen(new - old) {
        return out_of_memory(null_mut());
    }
    // The entry goes first: once the block has moved, another thread can get its address.
    let (thread, written) = (Thread::current(), tracked.remove());
    let moved = thread.in_allocator(reallocate);
    if moved.is_null() && bytes > 0 {
        track(block, old, written);
    } else if bytes < LARGE && thread.is_watched() {
        thread.credit_large(old);
        // SAFETY: the block is null, or the allocator has just returned it.
        thread.pays_exactly(unsafe { size_of_small(moved) }, false);
    } else {
        track(moved, bytes, written);
        thread.credit_large(old.saturating_sub(bytes));
    }
    moved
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
            thread.pays_exactly(size_of_small(moved), false);
            thread.credit_small(old + added);
        }
        moved
    }
}
