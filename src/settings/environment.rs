//! The `OSLIMITS_*` variables.

use super::{Overrides, layer, parse_size, parse_switch, root};
use crate::base::text::Escaped;
use crate::log;
use crate::sys;
use core::fmt::Display;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU64};
use once_cell::race::OnceBool;

/// 0 is unset.
static HEAP_CAP: AtomicU64 = AtomicU64::new(0);
static HEAP_SIZING: OnceBool = OnceBool::new();
static ARE_IGNORED: AtomicBool = AtomicBool::new(false);

/// `OSLIMITS_HEAP_CAP` and `OSLIMITS_HEAP_SIZING`.
pub fn heap_variables() -> (Option<u64>, Option<bool>) {
    let _scope = sys::CallScope::enter();
    read_environment();
    if ARE_IGNORED.load(Relaxed) {
        return (None, None);
    }
    (Some(HEAP_CAP.load(Relaxed)).filter(|&cap| cap > 0), HEAP_SIZING.get())
}

/// From now on the variables are not read, and any that were read are forgotten. Tells whether that
/// changes the root.
pub fn ignore_environment() -> bool {
    ARE_IGNORED.swap(true, SeqCst);
    layer::ENVIRONMENT.store(&Overrides::default());
    root::clear_environment_root()
}

/// Reads the variables, unless that has been done. Returns false while the C library has yet to set
/// up the environment.
pub fn read_environment() -> bool {
    static READ: OnceBool = OnceBool::new();
    // Threads that race here all store the same values.
    ARE_IGNORED.load(Relaxed)
        || READ.get_or_try_init(|| sys::environment_is_ready().then(read).ok_or(())).is_ok()
}

#[cold]
#[inline(never)]
fn read() -> bool {
    static HAS_REPORTER: AtomicBool = AtomicBool::new(false);
    let variables = Variables { reports: !HAS_REPORTER.swap(true, Relaxed) };

    let mut overrides = Overrides::default();
    variables.take("OSLIMITS_OPTIONS", |value, refuse| {
        overrides.parse(value).unwrap_or_else(|error| refuse(&error));
    });
    variables.take("OSLIMITS_ACTIVE_PROCESSOR_COUNT", |value, refuse| {
        // Plain decimal: in HotSpot's syntax, Kubernetes's `1500m` would be 1.5 billion CPUs.
        match str::from_utf8(value).ok().and_then(|value| value.parse().ok()) {
            Some(count) => overrides.active_processor_count = Some(count),
            None => refuse(&"expected a whole number of CPUs, such as 4"),
        }
    });
    variables.take("OSLIMITS_MEMORY_LIMIT", |value, refuse| match parse_size(value) {
        Ok(limit) => overrides.memory_limit = Some(limit),
        Err(error) => refuse(&error),
    });
    variables.take("OSLIMITS_ROOT", |value, refuse| {
        root::set_environment_root(value).unwrap_or_else(|error| refuse(&error));
    });
    variables.take("OSLIMITS_HEAP_CAP", |value, refuse| match parse_size(value) {
        Ok(cap) if cap < 2 << 20 => refuse(&"the cap must be at least 2 MiB"),
        Ok(cap) => HEAP_CAP.store(cap, Relaxed),
        Err(error) => refuse(&error),
    });
    if let Some(is_on) = variables.switch("OSLIMITS_HEAP_SIZING") {
        let _ = HEAP_SIZING.set(is_on);
    }
    layer::ENVIRONMENT.store(&overrides);
    // Another thread may have called `ignore_environment` while we were reading.
    if ARE_IGNORED.fetch_or(false, SeqCst) {
        ignore_environment();
    }
    true
}

/// Warns of a bad value, given the reason.
type Refuse<'a> = &'a dyn Fn(&dyn Display);

/// Reads our variables by the rules that they all share.
pub struct Variables {
    /// Whether to print warnings. Of threads that read the same variables, only one should.
    pub reports: bool,
}

impl Variables {
    /// Passes `take` the variable's value without surrounding white space, and a function that
    /// warns of a bad one. An empty variable is unset, and so is any in a set-uid program.
    pub fn take(&self, name: &str, mut take: impl FnMut(&[u8], Refuse)) {
        self.look_up(name, &mut take);
    }

    /// A variable that is `on` or `off`, or says so in other usual words.
    pub fn switch(&self, name: &str) -> Option<bool> {
        let mut is_on = None;
        self.take(name, |value, refuse| {
            is_on = parse_switch(value);
            if is_on.is_none() {
                refuse(&"expected on or off");
            }
        });
        is_on
    }

    #[inline(never)]
    fn look_up(&self, name: &str, take: &mut dyn FnMut(&[u8], Refuse)) {
        sys::with_variable(name, |value| {
            let value = value.trim_ascii();
            if !value.is_empty() && !sys::is_set_uid() {
                take(value, &|reason| self.warn(name, value, reason));
            }
        });
    }

    #[cold]
    fn warn(&self, name: &str, value: &[u8], reason: &dyn Display) {
        // `OSLIMITS_OPTIONS` may hold a whole command line with passwords, so it is not shown. The
        // reason names the bad option.
        let most = if name == "OSLIMITS_OPTIONS" { 0 } else { 64 };
        let shown = value.get(..most).unwrap_or(value);
        let (shown, cut) = (Escaped(shown), if shown.len() < value.len() { "..." } else { "" });
        if self.reports {
            log::warn(format_args!("ignoring {name}='{shown}{cut}': {reason}"));
        }
    }
}
