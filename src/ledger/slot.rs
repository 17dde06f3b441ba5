//! One promised range of addresses, in atomic words.

use super::kernel::Pages;
use crate::base::atomic::{AtomicU64, Ordering::Relaxed};
use core::ops::Range;

/// Ranges are kept in units of the smallest page.
pub const UNIT_BITS: u32 = 12;
/// This leaves 36 bits for the start, which cover 48-bit addresses. The kernel gives out no higher
/// address unless the program asks for one.
const LENGTH_BITS: u32 = 28;
const LONGEST: u64 = (1 << LENGTH_BITS) - 1;

/// A range of units in one word, so that it changes in one step. 0 is no range.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Span(pub u64);

impl Span {
    pub const NONE: Self = Self(0);

    /// A range that is too long is cut short, and one that is too high is none.
    #[inline(always)]
    pub fn new(start: u64, length: u64) -> Self {
        let is_valid = length > 0 && start >> (u64::BITS - LENGTH_BITS) == 0;
        Self(if is_valid { start << LENGTH_BITS | length.min(LONGEST) } else { 0 })
    }

    #[inline(always)]
    pub fn start(self) -> u64 {
        self.0 >> LENGTH_BITS
    }

    #[inline(always)]
    pub fn length(self) -> u64 {
        self.0 & LONGEST
    }

    pub fn end(self) -> u64 {
        self.start() + self.length()
    }

    fn addresses(self) -> Range<usize> {
        (self.start() << UNIT_BITS) as usize..(self.end() << UNIT_BITS) as usize
    }
}

pub struct Slot {
    pub span: AtomicU64,
    /// How many of its units were found written. After a race it may be another range's figure. That
    /// can hide a promise or cause a needless count, but no refusal rests on it.
    pub written: AtomicU64,
}

impl Slot {
    pub const fn empty() -> Self {
        Self { span: AtomicU64::new(0), written: AtomicU64::new(0) }
    }

    #[inline(always)]
    pub fn get(&self) -> Span {
        Span(self.span.load(Relaxed))
    }

    /// Of two threads that do this at once, one loses its promise.
    #[inline(always)]
    pub fn set(&self, span: Span, written: u64) {
        self.written.store(written, Relaxed);
        self.span.store(span.0, Relaxed);
    }

    /// Changes the range, unless another thread has.
    pub fn replace(&self, old: Span, new: Span) -> bool {
        self.span.compare_exchange(old.0, new.0, Relaxed, Relaxed).is_ok()
    }

    /// The most bytes that can be unwritten.
    pub fn bound(&self) -> u64 {
        self.get().length().saturating_sub(self.written.load(Relaxed)) << UNIT_BITS
    }

    /// The bytes that are certainly unwritten. It also brings the bound up to date.
    pub fn count(&self, pages: &mut dyn Pages) -> u64 {
        let span = self.get();
        if self.bound() == 0 {
            return 0;
        }
        let [at_least, at_most] = pages.count_unwritten(span.addresses());
        // If the range was given up meanwhile, its pages may have been returned to the kernel.
        if self.get() != span {
            return 0;
        }
        self.written.store(span.length().saturating_sub(at_most >> UNIT_BITS), Relaxed);
        at_least
    }
}

/// The slot with the fewest unwritten bytes, which is the best one to reuse.
pub fn cheapest(slots: &[Slot]) -> Option<&Slot> {
    slots.iter().min_by_key(|slot| slot.bound())
}
