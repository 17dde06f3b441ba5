//! The cache in front of a reader.

use crate::base::Result;
use crate::cache::{Fresh, LIMIT_NANOS, Stamp, USAGE_NANOS};
use crate::reader::Reader;
use crate::sys::Clock;

/// An answer that is read again only when it has expired.
pub struct Cached<const LIFETIME_NANOS: u64>(pub(super) Fresh<LIFETIME_NANOS>);

/// For an answer that rests on limits alone.
pub type CachedLimit = Cached<LIMIT_NANOS>;
/// For an answer that rests on usage too.
pub type CachedUsage = Cached<USAGE_NANOS>;

impl<const LIFETIME_NANOS: u64> Cached<LIFETIME_NANOS> {
    const IS_OF_USAGE: bool = LIFETIME_NANOS == USAGE_NANOS;
    /// The coarse clock is cheaper, but its tick is longer than a usage figure's life.
    const CLOCK: Clock = if Self::IS_OF_USAGE { Clock::Fine } else { Clock::Coarse };

    /// One that has no answer yet.
    pub const fn empty() -> Self {
        Self(Fresh::empty())
    }

    /// The answer, from `read` if need be. If that fails it is the last one, or 0.
    #[inline]
    pub fn get(&self, read: fn(&Reader) -> Result<u64>) -> u64 {
        let now = Stamp::now(Self::CLOCK);
        self.0.get(now).unwrap_or_else(|| self.refresh(now, read))
    }

    #[cold]
    #[inline(never)]
    fn refresh(&self, now: Option<Stamp>, read: fn(&Reader) -> Result<u64>) -> u64 {
        let mut reader = Reader::own_at(now);
        reader.keep_files();
        if Self::IS_OF_USAGE {
            reader.trust_recent_limits();
        }
        // An answer from before the environment was set up matches only the reader's own stamp.
        let asked = reader.asked;
        let answer =
            self.0.get(asked).or_else(|| read(&reader).ok().inspect(|&it| self.0.set(asked, it)));
        answer.or_else(|| self.0.last()).unwrap_or(0)
    }
}
