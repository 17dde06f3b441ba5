//! A log of each file read and each decision. It is off until
//! [`Overrides::log_level`](crate::Overrides::log_level) or `-Xlog:os+container` turns it on.

use crate::options;
use crate::sys::{self, Clock, Hook};
use crate::text::Line;
use core::fmt;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use once_cell::race::OnceNonZeroUsize;

/// How much is logged. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Nothing.
    Off,
    /// Where the cgroup was found, and reads that failed.
    Info,
    /// Each answer, and why.
    Debug,
    /// Each file read.
    Trace,
}

impl Level {
    pub(crate) const ALL: [Self; 4] = [Self::Off, Self::Info, Self::Debug, Self::Trace];

    /// The level's name in `-Xlog`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Info => "info",
            Self::Debug => "debug",
            Self::Trace => "trace",
        }
    }
}

/// Receives each message, without a line end, on the thread that made the query.
pub type Sink = fn(Level, &str);

static SINK: Hook = Hook::unset();

/// Sends the log to `sink`, or with `None` to standard error.
///
/// The sink may call the queries; those calls are not logged. It must be as safe as
/// the places that the queries are called from, such as a signal handler.
pub fn set_sink(sink: Option<Sink>) {
    SINK.set(sink);
}

macro_rules! log {
    ($level:ident, $($message:tt)*) => {
        if $crate::log::is_on($crate::log::Level::$level) {
            $crate::log::write($crate::log::Level::$level, format_args!($($message)*));
        }
    };
}
pub(crate) use log;

#[inline(never)]
pub(crate) fn is_on(level: Level) -> bool {
    level <= options::log_level()
}

#[cold]
#[inline(never)]
pub(crate) fn write(level: Level, message: fmt::Arguments) {
    let mut line = Line::new();
    match SINK.get() {
        Some(sink) => unless_nested(|| sink(level, line.format(message).as_str())),
        None => {
            let (millis, level) = (millis_since_first_line(), level.name());
            let (seconds, millis) = (millis / 1000, millis % 1000);
            line.format(format_args!("[{seconds}.{millis:03}s][{level}][os,container] {message}"))
                .print_to_stderr();
        }
    }
}

/// Runs `call` unless this thread is already inside it, which would recurse without end.
/// `no_std` has no thread-local storage, so the threads inside are listed by id.
fn unless_nested(call: impl FnOnce()) {
    static INSIDE: [AtomicU32; 64] = [const { AtomicU32::new(0) }; 64];
    struct Leave(&'static AtomicU32);
    impl Drop for Leave {
        fn drop(&mut self) {
            self.0.store(0, Relaxed);
        }
    }

    let thread = sys::thread_id();
    if INSIDE.iter().any(|slot| slot.load(Relaxed) == thread) {
        return;
    }
    let free =
        INSIDE.iter().find(|slot| slot.compare_exchange(0, thread, Relaxed, Relaxed).is_ok());
    if let Some(_leave) = free.map(Leave) {
        call();
    }
}

fn millis_since_first_line() -> usize {
    static FIRST: OnceNonZeroUsize = OnceNonZeroUsize::new();
    let now = (sys::now(Clock::Fine).unwrap_or(0) / 1_000_000) as usize;
    let now = core::num::NonZeroUsize::MIN.saturating_add(now);
    now.get().saturating_sub(FIRST.get_or_init(|| now).get())
}
