//! The last good limits on one resource.

use crate::base::{Record, words};
use crate::cache::{Fresh, LIMIT_NANOS, Stamp};
use crate::limits::Limits;

/// The list comes last, as usually only its start is in use and the rest is never touched.
#[repr(C)]
pub struct LastLimits {
    /// Their fingerprint, for as long as they count as current.
    were_read: Fresh<LIMIT_NANOS>,
    limits: Record<{ words::<Limits>() }>,
}

impl LastLimits {
    pub const fn new() -> Self {
        Self { limits: Record::empty(), were_read: Fresh::empty() }
    }

    pub fn forget(&self) {
        self.limits.clear();
    }

    /// Copies the last good limits to `limits`, or empties it. Returns their fingerprint.
    pub fn load(&self, limits: &mut Limits) -> Option<u64> {
        if self.limits.load_start::<_, { Limits::HEAD_WORDS }>(limits, Limits::spare) {
            return Some(limits.fingerprint());
        }
        limits.clear();
        None
    }

    /// When the limits with this fingerprint were read, if they still count as current.
    pub fn read_recently(&self, fingerprint: u64, now: Option<Stamp>) -> Option<Stamp> {
        let (recent, asked) = self.were_read.get_with_stamp(now)?;
        (recent == fingerprint).then_some(asked)
    }

    /// `known` is what [`load`](Self::load) returned.
    pub fn store(&self, limits: &Limits, known: Option<u64>, asked: Option<Stamp>) {
        let fingerprint = limits.fingerprint();
        // It is written only on a change, so that other threads can still load it while every read
        // is failing. A thread that could neither load it nor read the limits must not overwrite
        // it.
        if known != Some(fingerprint)
            && (known.is_some() || !limits.had_failures() || self.limits.is_empty())
        {
            self.limits.store_start(limits, limits.spare());
        }
        if !limits.had_failures() {
            self.were_read.set(asked, fingerprint);
        }
    }
}
