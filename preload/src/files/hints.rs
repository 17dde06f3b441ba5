//! Which descriptors may hold views, so that calls on all others cost no system call of ours.
//!
//! These are only hints, which are checked with the kernel before anything is done. The program can
//! close a descriptor unseen, and the child of a `vfork` shares them but has descriptors of its own.

use crate::bits::Bits;
use crate::sys;
use core::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use rustix::fd::RawFd;

/// The kernel's default ceiling on descriptors.
const MAX_DESCRIPTORS: usize = 1 << 20;
/// A view's text counts as fresh for as long as the core caches a figure of usage.
const FRESH_MICROS: u64 = 1000;

pub type Descriptors = Bits<{ MAX_DESCRIPTORS / 32 }>;

/// Most programs open no view, and with this flag they never touch the pages of the sets below.
static ANY: AtomicBool = AtomicBool::new(false);
static VIEWS: Descriptors = Bits::empty();
/// The views that have not been read since they were opened or rewound.
static UNREAD: Descriptors = Bits::empty();
/// The last view to be opened or rewound: the uptime times [`MAX_DESCRIPTORS`], plus the descriptor.
static FRESHEST: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
pub fn any_view_was_opened() -> bool {
    ANY.load(Relaxed)
}

#[inline(always)]
pub fn may_be_a_view(file: RawFd) -> bool {
    any_view_was_opened() && VIEWS.contains(file as usize)
}

#[inline(always)]
pub fn any_is_unread() -> bool {
    any_view_was_opened() && !UNREAD.is_empty()
}

pub fn is_unread(file: RawFd) -> bool {
    UNREAD.contains(file as usize)
}

/// Tells whether it was unread.
pub fn note_read(file: RawFd) -> bool {
    UNREAD.remove(file as usize)
}

#[inline(never)]
pub fn note_view(file: RawFd) {
    ANY.store(true, Relaxed);
    VIEWS.insert(file as usize);
    UNREAD.insert(file as usize);
}

pub fn correct(file: RawFd, is_view: bool) {
    if !is_view {
        VIEWS.remove(file as usize);
        note_read(file);
    } else if !may_be_a_view(file) {
        note_view(file);
    }
}

/// Notes which view, if any, has just been written and need not be again for its first read.
pub fn note_fresh(file: Option<RawFd>) {
    FRESHEST.store(file.map_or(0, stamp), Relaxed);
}

/// Notes that the view is being read, and tells whether it was written just before.
pub fn take_fresh(file: RawFd) -> bool {
    note_read(file) && {
        let age = stamp(file).wrapping_sub(FRESHEST.load(Relaxed));
        age.is_multiple_of(MAX_DESCRIPTORS as u64) && age / (MAX_DESCRIPTORS as u64) < FRESH_MICROS
    }
}

fn stamp(file: RawFd) -> u64 {
    sys::uptime().unwrap_or(0).wrapping_mul(MAX_DESCRIPTORS as u64).wrapping_add(file as u64)
}
