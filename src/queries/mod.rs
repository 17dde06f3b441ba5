//! The public queries: the rules of [`limits`](crate::limits), behind the cache.

pub(crate) mod for_preload;
pub(crate) mod for_sizing;
mod memory;
mod processors;
mod subject;
mod tracker;

pub use memory::{available_memory, available_memory_with_cache, memory_limit, physical_memory};
pub use processors::active_processor_count;
pub(crate) use subject::Subject;

use crate::cache::{self, Stamp};
use crate::limits::Host;
use crate::options::{self, RootError, Settings};
use crate::probe::Probe;
use crate::sys::{Clock, KeepErrno};

/// The lifetime of usage figures.
const USAGE_NANOS: u64 = 1_000_000;
/// The lifetime of limits. A usage figure may outlive the limits that it was worked out
/// from, and together they stay within the 20 ms promised.
const LIMIT_NANOS: u64 = 20_000_000 - USAGE_NANOS;

/// Makes the next query read the kernel again.
///
/// Without it, limits are at most 20 ms and a clock tick old, and usage at most 1 ms.
pub fn refresh() {
    cache::expire_all();
}

/// The whole machine's figures, whatever the limits and overrides. They are not cached.
pub fn host() -> Host {
    let _errno = KeepErrno::save();
    options::read_environment();
    Host::read(&Probe::own(options::open_root()))
}

/// Reads `proc/` and `sys/` under `directory` from now on, as `OSLIMITS_ROOT` does, or with
/// `None` stops doing so. Queries may run meanwhile, but not another call of this function.
///
/// # Errors
///
/// If `directory` is not one, or is too long. Nothing changes then.
pub fn set_root(directory: Option<&[u8]>) -> Result<(), RootError> {
    let _errno = KeepErrno::save();
    options::set_root(directory)?;
    // What was good in one tree is no fallback in another.
    memory::forget();
    processors::forget();
    refresh();
    Ok(())
}

/// The start of a query that missed the cache.
struct Miss {
    settings: Settings,
    environment_was_read: bool,
    _errno: KeepErrno,
}

impl Miss {
    /// Returns it with the query's stamp, which must be older than the settings.
    fn begin(clock: Clock) -> (Self, Option<Stamp>) {
        let _errno = KeepErrno::save();
        let environment_was_read = options::read_environment();
        let stamp = Stamp::now(clock);
        let miss = Self { settings: Settings::current(), environment_was_read, _errno };
        let stamp = miss.qualify(stamp);
        (miss, stamp)
    }

    /// An answer given before the variables can be read must not be served once they can.
    fn qualify(&self, stamp: Option<Stamp>) -> Option<Stamp> {
        stamp.map(|stamp| if self.environment_was_read { stamp } else { stamp.provisional() })
    }

    fn probe(&self) -> Probe {
        Probe::own(options::open_root())
    }
}
