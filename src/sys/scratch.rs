//! Buffers that are too large for a small stack, without an allocator or a lock.
//!
//! A thread claims a slot by setting its bit, so a signal handler simply gets another. Slots that
//! `fork` or `longjmp` leaves claimed are lost, and when none is free a page is mapped instead.
//!
//! Slots come in banks. The first is static. Few programs need another, so each of those is mapped
//! when it is first needed, and then stays.

use super::{map, sanitizers, unmap};
use crate::base::{Error, Result};
use bytemuck::Pod;
use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};
use core::ptr::{NonNull, null_mut};
use core::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

const SLOT_SIZE: usize = 4096;
/// A query holds about four slots at once, so a bank serves 16 threads that are all inside one.
const BANK_SIZE: usize = u64::BITS as usize * SLOT_SIZE;

#[repr(C, align(64))]
struct Slots(UnsafeCell<[u8; BANK_SIZE]>);

// SAFETY: only the thread that has set a slot's bit touches its bytes.
unsafe impl Sync for Slots {}

struct Bank {
    claimed: AtomicU64,
    /// Null until the bank is needed.
    slots: AtomicPtr<u8>,
}

static FIRST_SLOTS: Slots = Slots(UnsafeCell::new([0; BANK_SIZE]));
static BANKS: [Bank; 4] =
    [const { Bank { claimed: AtomicU64::new(0), slots: AtomicPtr::new(null_mut()) } }; 4];

impl Bank {
    /// Takes the lowest free slot, which is the likeliest to be in the CPU's cache.
    fn claim(&self, is_first: bool) -> Option<NonNull<u8>> {
        let slots =
            NonNull::new(self.slots.load(Ordering::Acquire)).or_else(|| self.open(is_first))?;
        let set_lowest_clear_bit = |bits: u64| Some(bits | bits.checked_add(1)?);
        let before =
            self.claimed.fetch_update(Ordering::Acquire, Ordering::Relaxed, set_lowest_clear_bit);
        // SAFETY: a bit was clear, and the bank has a slot for each bit.
        Some(unsafe { slots.add(before.ok()?.trailing_ones() as usize * SLOT_SIZE) })
    }

    #[cold]
    fn open(&self, is_first: bool) -> Option<NonNull<u8>> {
        let ours =
            if is_first { NonNull::new(FIRST_SLOTS.0.get().cast()) } else { map(BANK_SIZE) }?;
        match self.slots.compare_exchange(
            null_mut(),
            ours.as_ptr(),
            Ordering::AcqRel,
            Ordering::Acquire,
        ) {
            Err(theirs) if !is_first => {
                // SAFETY: another thread was quicker, so nobody has seen this mapping.
                unsafe { unmap(ours, BANK_SIZE) };
                NonNull::new(theirs)
            }
            Ok(_) | Err(_) => Some(ours),
        }
    }

    /// Frees the slot at `bytes`, if it is one of this bank's.
    fn release(&self, bytes: NonNull<u8>) -> bool {
        let slots = self.slots.load(Ordering::Relaxed);
        let offset = bytes.addr().get().wrapping_sub(slots.addr());
        let is_ours = !slots.is_null() && offset < BANK_SIZE;
        if is_ours {
            self.claimed.fetch_and(!(1 << (offset / SLOT_SIZE)), Ordering::Release);
        }
        is_ours
    }
}

/// A `T` of up to 4 KiB that is not on the stack. It starts with whatever its last user left.
#[derive(Debug)]
pub struct Scratch<T: Pod>(NonNull<T>);

impl<T: Pod> Scratch<T> {
    /// # Errors
    ///
    /// If every slot is in use, and the system has no page left.
    #[inline]
    pub fn claim() -> Result<Self> {
        const { assert!(size_of::<T>() <= SLOT_SIZE && align_of::<T>() <= align_of::<Slots>()) };
        claim().map(|bytes| Self(bytes.cast())).ok_or(Error::Os(libc::ENOMEM))
    }
}

#[inline(never)]
fn claim() -> Option<NonNull<u8>> {
    let slot = BANKS.iter().enumerate().find_map(|(index, bank)| bank.claim(index == 0));
    let bytes = slot.or_else(|| map(SLOT_SIZE));
    bytes.inspect(|bytes| sanitizers::acquire(bytes.as_ptr()))
}

/// # Safety
///
/// `bytes` came from `claim`, and is not used again.
#[inline(never)]
unsafe fn release(bytes: NonNull<u8>) {
    sanitizers::release(bytes.as_ptr());
    if !BANKS.iter().any(|bank| bank.release(bytes)) {
        // SAFETY: it lies in no bank, so `claim` mapped it.
        unsafe { unmap(bytes, SLOT_SIZE) }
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
            let held: Vec<_> = (0..2 * BANKS.len() as u32 * u64::BITS).map(claim).collect();
            assert!(held.iter().all(|(number, buffer)| buffer.iter().all(|word| word == number)));
        }
    }
}
