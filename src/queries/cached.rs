//! The cache in front of a reader.

use crate::base::Result;
use crate::cache::{Fresh, LIMIT_NANOS, Stamp, USAGE_NANOS};
use crate::reader::{Question, Reader};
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

    /// Has no answer yet.
    pub const fn empty() -> Self {
        Self(Fresh::empty())
    }

    /// The answer, from `read` if need be. If that fails it is the last one, or 0.
    #[inline]
    pub fn get(&self, read: fn(&Reader) -> Result<u64>) -> u64 {
        self.0.get(Stamp::now(Self::CLOCK)).unwrap_or_else(|| self.refresh(read))
    }

    #[cold]
    #[inline(never)]
    fn refresh(&self, read: fn(&Reader) -> Result<u64>) -> u64 {
        let reader = Reader::new(Question::Query(Self::CLOCK));
        let store = |&answer: &u64| {
            let stamp =
                if Self::IS_OF_USAGE { reader.asked } else { reader.limits_were_read.get() };
            self.0.set(stamp, answer);
        };
        // Look again with the reader's stamp, as only that matches an answer from before the
        // environment was set up.
        let answer = self.0.get(reader.asked).or_else(|| read(&reader).ok().inspect(store));
        answer.or_else(|| self.0.last()).unwrap_or(0)
    }
}
