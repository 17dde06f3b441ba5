//! Everything that overrides what is detected.

mod environment;
pub(crate) mod hotspot;
mod layer;
mod root;
mod size;
mod words;

pub use environment::Variables;
pub(crate) use environment::{heap_variables, ignore_environment, read_environment};
pub use hotspot::OptionError;
pub use layer::Settings;
pub use root::RootError;
pub(crate) use root::{open_root, set_root};
pub use size::{SizeError, parse_size};
pub use words::{lists_program, parse_switch};

use crate::log::Level;
use hotspot::{Launcher, Problem, Word, Words};

/// Settings that override what is detected. `None` leaves a setting to the environment.
///
/// A value of this type is inert until it is [applied](Self::apply).
///
/// ```
/// let mut overrides = oslimits::Overrides::default();
/// overrides.parse("-Xmx1g -XX:ActiveProcessorCount=3 -jar app.jar")?;
/// overrides.apply();
/// assert_eq!(oslimits::active_processor_count(), 3);
/// # Ok::<(), oslimits::OptionError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Overrides {
    /// `-XX:ActiveProcessorCount`: above 0 it is the count, whatever else is set. Otherwise
    /// the count is detected, even if a variable names one.
    pub active_processor_count: Option<i32>,
    /// `-XX:+UseContainerSupport`, on by default. Off, the answers are the host's
    /// memory and the affinity mask.
    pub use_container_support: Option<bool>,
    /// `-XX:+UseContainerCpuShares`, off by default. On, CPU shares cap the count
    /// where there is no quota.
    pub use_container_cpu_shares: Option<bool>,
    /// `-XX:+PreferContainerQuotaForCPUCount`, on by default. Off, CPU shares that count do so
    /// beside a quota too, and the lesser is the count.
    pub prefer_container_quota: Option<bool>,
    /// One more hard memory limit in bytes, as `OSLIMITS_MEMORY_LIMIT` sets.
    /// `u64::MAX` cancels the variable's, and 0 is the same as `None`.
    pub memory_limit: Option<u64>,
    /// `-Xlog:os+container`, off by default.
    pub log_level: Option<Level>,
}

impl Overrides {
    /// Takes our options from a HotSpot command line, up to `-jar FILE`, and skips all others.
    /// The last occurrence wins. White space separates, and single or double quotes group.
    ///
    /// # Errors
    ///
    /// If one of our options is malformed, or a quote is not closed. `self` is then unchanged.
    pub fn parse<'a>(
        &mut self,
        options: &'a (impl AsRef<[u8]> + ?Sized),
    ) -> Result<(), OptionError<'a>> {
        self.take_all(&mut hotspot::split(options.as_ref()))
    }

    /// Like [`parse`](Self::parse), for arguments that are already split. Quotes mean nothing.
    ///
    /// # Errors
    ///
    /// If one of our options is malformed. `self` is then unchanged.
    pub fn parse_arguments<'a>(
        &mut self,
        arguments: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<(), OptionError<'a>> {
        self.take_all(&mut arguments.into_iter().map(|word| Ok(Word::argument(word))))
    }

    fn take_all<'a>(&mut self, words: Words<'a, '_>) -> Result<(), OptionError<'a>> {
        let mut updated = *self;
        hotspot::take_each(words, Launcher::new(false), &mut |word| updated.take(word))?;
        *self = updated;
        Ok(())
    }

    pub(crate) fn take(&mut self, word: &Word) -> Result<(), Problem> {
        if let Some(value) = word.value_of("ActiveProcessorCount") {
            self.active_processor_count = Some(hotspot::int(value?)?);
        } else if let Some(on) = word.switch("UseContainerSupport") {
            self.use_container_support = Some(on?);
        } else if let Some(on) = word.switch("UseContainerCpuShares") {
            self.use_container_cpu_shares = Some(on?);
        } else if let Some(on) = word.switch("PreferContainerQuotaForCPUCount") {
            self.prefer_container_quota = Some(on?);
        } else if let Some(level) = word.container_log_level() {
            self.log_level = Some(level?);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
