//! A lock for the heap guard's slow path, which stays usable in the child of a threaded `fork`.
//!
//! The lock names its holder's process. So a child sees that the holder is not one of its own
//! threads, takes the lock over, and repairs what the holder was in the middle of.

use super::{own_threads, process_id, thread_key};
use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

pub trait Recover {
    /// Makes the value whole again, wherever a change of it was cut short.
    fn recover(&mut self);
}

/// The low bits of a holder tell its thread, and the others its process.
const THREAD_BITS: u32 = 40;

pub struct Lock<T> {
    /// 0 if there is none.
    holder: AtomicU64,
    /// 1 if a thread may be asleep, waiting.
    is_wanted: AtomicU32,
    value: UnsafeCell<T>,
}

// SAFETY: only the holder reaches the value.
unsafe impl<T: Send> Sync for Lock<T> {}

pub struct Held<'a, T: Recover>(&'a Lock<T>, PhantomData<*mut T>);

impl<T: Recover> Lock<T> {
    pub const fn new(value: T) -> Self {
        let value = UnsafeCell::new(value);
        Self { holder: AtomicU64::new(0), is_wanted: AtomicU32::new(0), value }
    }

    /// `None` if the calling thread holds it already, and so is now in a signal handler.
    pub fn lock(&self) -> Option<Held<'_, T>> {
        // Two threads' keys differ by more than the 128 bytes that are shifted out.
        let thread = (thread_key() as u64 >> 7) % (1 << THREAD_BITS);
        let us = u64::from(process_id()) << THREAD_BITS | thread;
        let (mut expected, mut has_waited) = (0, false);
        while let Err(holder) = self.holder.compare_exchange(expected, us, SeqCst, SeqCst) {
            if holder == us {
                return None;
            }
            expected = if holder >> THREAD_BITS == us >> THREAD_BITS { 0 } else { holder };
            if holder != 0 && expected == 0 {
                has_waited = true;
                self.is_wanted.store(1, SeqCst);
                if self.holder.load(SeqCst) != 0 {
                    own_threads::wait(&self.is_wanted, 1);
                }
            }
        }
        if has_waited {
            // Only one thread was woken, so it must wake the next.
            self.is_wanted.store(1, SeqCst);
        }
        let mut held = Held(self, PhantomData);
        if expected != 0 {
            held.recover();
        }
        Some(held)
    }
}

impl<T: Recover> Drop for Held<'_, T> {
    fn drop(&mut self) {
        self.0.holder.store(0, SeqCst);
        if self.0.is_wanted.swap(0, SeqCst) == 1 {
            own_threads::wake_one(&self.0.is_wanted);
        }
    }
}

impl<T: Recover> Deref for Held<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this thread holds the lock, and there is no other `Held` of it in this process.
        unsafe { &*self.0.value.get() }
    }
}

impl<T: Recover> DerefMut for Held<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.0.value.get() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Recover for [u64; 2] {
        fn recover(&mut self) {
            self[1] = self[0];
        }
    }

    #[test]
    fn threads_exclude_each_other_and_none_is_left_asleep() {
        let lock = Lock::new([0u64; 2]);
        let count = || {
            for round in 0..5000 {
                let mut held = lock.lock().unwrap();
                let before = held[0];
                if round % 500 == 0 {
                    std::thread::yield_now();
                }
                held[0] = before + 1;
            }
        };
        std::thread::scope(|scope| (0..16).for_each(|_| drop(scope.spawn(count))));
        assert_eq!(lock.lock().unwrap()[0], 16 * 5000);
    }

    #[test]
    fn its_holder_is_told_so_and_does_not_wait() {
        let lock = Lock::new([0u64; 2]);
        let held = lock.lock();
        assert!(held.is_some() && lock.lock().is_none());
    }

    #[test]
    fn a_holder_from_another_process_is_replaced_and_its_work_repaired() {
        let lock = Lock::new([7u64, 6]);
        lock.holder.store(u64::from(process_id() + 1) << THREAD_BITS | 1, SeqCst);
        assert_eq!(*lock.lock().unwrap(), [7, 7]);
    }
}
