//! Buffers that are too large for a small stack, without an allocator or a lock.
//!
//! A thread claims a static slot by setting its bit, so a signal handler simply gets another. Slots
//! that `fork` or `longjmp` leaves claimed are lost, and when none is free a page is mapped instead.

use super::{map_page, sanitizers, unmap_page};
use crate::base::{Error, Result};
use bytemuck::Pod;
use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;
use core::sync::atomic::{AtomicU64, Ordering};

pub(super) const SLOT_SIZE: usize = 4096;
/// A query holds about four at once, so this serves 64 threads that are all inside one. Slots
/// that were never claimed take no memory.
const SLOTS: usize = 256;

#[repr(C, align(64))]
struct Slot(UnsafeCell<[u8; SLOT_SIZE]>);

// SAFETY: only the thread that has set a slot's bit in `CLAIMED` touches its bytes.
unsafe impl Sync for Slot {}

static POOL: [Slot; SLOTS] = [const { Slot(UnsafeCell::new([0; SLOT_SIZE])) }; SLOTS];
static CLAIMED: [AtomicU64; SLOTS / 64] = [const { AtomicU64::new(0) }; SLOTS / 64];

/// A `T` of up to 4 KiB that is not on the stack. It starts with whatever its last user left.
#[derive(Debug)]
pub struct Scratch<T: Pod>(NonNull<T>);

impl<T: Pod> Scratch<T> {
    /// # Errors
    ///
    /// If every slot is in use, and the system has no page left.
    #[inline]
    pub fn claim() -> Result<Self> {
        const { assert!(size_of::<T>() <= SLOT_SIZE && align_of::<T>() <= align_of::<Slot>()) };
        claim().map(|bytes| Self(bytes.cast())).ok_or(Error::Os(libc::ENOMEM))
    }
}

/// Takes the lowest free slot, which is the likeliest to be in the CPU's cache.
#[inline(never)]
fn claim() -> Option<NonNull<u8>> {
    let set_lowest_clear_bit = |bits: u64| Some(bits | bits.checked_add(1)?);
    let slot = CLAIMED.iter().enumerate().find_map(|(word, bits)| {
        let before = bits.fetch_update(Ordering::Acquire, Ordering::Relaxed, set_lowest_clear_bit);
        POOL.get(64 * word + before.ok()?.trailing_ones() as usize)
    });
    let bytes = slot.map_or_else(map_page, |slot| NonNull::new(slot.0.get().cast()));
    bytes.inspect(|bytes| sanitizers::acquire(bytes.as_ptr()))
}

/// # Safety
///
/// `bytes` came from `claim`, and is not used again.
#[inline(never)]
unsafe fn release(bytes: NonNull<u8>) {
    sanitizers::release(bytes.as_ptr());
    let index = bytes.addr().get().wrapping_sub(POOL.as_ptr().addr()) / SLOT_SIZE;
    match CLAIMED.get(index / 64) {
        Some(bits) => drop(bits.fetch_and(!(1 << (index % 64)), Ordering::Release)),
        // SAFETY: it lies outside the pool, so `claim` mapped it.
        None => unsafe { unmap_page(bytes) },
    }
}

impl<T: Pod> Drop for Scratch<T> {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `claim`, and no reference outlives `self`.
        unsafe { release(self.0.cast()) }
    }
}

impl<T: Pod> Deref for Scratch<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the bytes are ours, initialised, aligned and enough, and any bytes are a valid `T`.
        unsafe { self.0.as_ref() }
    }
}

impl<T: Pod> DerefMut for Scratch<T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`; and a `T` has no padding, so the bytes stay initialised.
        unsafe { self.0.as_mut() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_buffers_than_slots_are_all_distinct() {
        for _ in 0..2 {
            let claim = |number| {
                let mut buffer = Scratch::<[u32; SLOT_SIZE / 4]>::claim().unwrap();
                buffer.fill(number);
                (number, buffer)
            };
            let held: Vec<_> = (0..2 * SLOTS as u32).map(claim).collect();
            assert!(held.iter().all(|(number, buffer)| buffer.iter().all(|word| word == number)));
        }
    }
}
