//! The `OSLIMITS_*` variables.

use super::{Overrides, layer, parse_size, root};
use crate::sys;
use crate::text::{Escaped, Line};
use core::fmt::Display;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use once_cell::race::OnceBool;

/// Reads the variables if that is still to do, and tells whether it is done. It is not while
/// the C library has yet to set up the environment.
pub fn read_environment() -> bool {
    static READ: OnceBool = OnceBool::new();
    // Threads that race here all store the same values.
    READ.get_or_try_init(|| sys::environment_is_ready().then(read).ok_or(())).is_ok()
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
    layer::ENVIRONMENT.store(&overrides);
    true
}

/// Reads our variables by the rules that they all share.
pub struct Variables {
    /// Whether to print warnings. Of threads that read the same variables, only one should.
    pub reports: bool,
}

impl Variables {
    /// Passes `take` the variable's value without surrounding white space, and a function that
    /// warns of a bad one. An empty variable is unset, and so is any in a set-uid program.
    pub fn take(&self, name: &str, take: impl FnOnce(&[u8], &dyn Fn(&dyn Display))) {
        sys::with_variable(name, |value| {
            let value = value.trim_ascii();
            if !value.is_empty() && !sys::is_set_uid() {
                take(value, &|reason| self.warn(name, value, reason));
            }
        });
    }

    #[cold]
    fn warn(&self, name: &str, value: &[u8], reason: &dyn Display) {
        let shown = value.get(..64).unwrap_or(value);
        let (shown, cut) = (Escaped(shown), if shown.len() < value.len() { "..." } else { "" });
        if self.reports {
            let mut line = Line::new();
            line.format(format_args!("oslimits: ignoring {name}='{shown}{cut}': {reason}"));
            line.print_to_stderr();
        }
    }
}
