//! The memory figures that the calls give, also once the program's [sandbox](crate::sandbox) is closed.

use crate::{memory, sandbox};
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub enum Bytes {
    Total,
    Free,
    Shared,
    Swap,
    FreeSwap,
}

/// Each figure plus 1 as it was before the sandbox closed, or 0 for `None`.
static KEPT: [AtomicU64; 5] = [const { AtomicU64::new(0) }; 5];

impl Bytes {
    #[inline(never)]
    pub fn get(self) -> Option<u64> {
        if sandbox::is_closed() {
            return KEPT.get(self as usize)?.load(Relaxed).checked_sub(1);
        }
        match self {
            Self::Total => memory::total(),
            Self::Free => memory::free(),
            Self::Shared => Some(memory::shared()),
            Self::Swap => Some(memory::swap()[0]),
            Self::FreeSwap => Some(memory::swap()[1]),
        }
    }
}

/// Reads everything that a call may have to answer from memory.
#[inline(never)]
pub fn keep_all() {
    use Bytes::*;
    let is_limited = Total.get().is_some();
    for (figure, kept) in [Total, Free, Shared, Swap, FreeSwap].into_iter().zip(&KEPT) {
        let bytes = if is_limited { figure.get() } else { None };
        kept.store(bytes.map_or(0, |bytes| bytes.saturating_add(1)), Relaxed);
    }
    crate::fold::Fold::get();
    crate::load::averages();
}
