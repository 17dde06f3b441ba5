//! A log of each file read and each decision. It is off until [`set_level`],
//! [`Overrides::log_level`](crate::Overrides::log_level) or `-Xlog:os+container` turns it on.

pub use crate::base::log_level::{Level, Sink};

use crate::base::text::Truncation;
use crate::sys::{self, Clock, Scratch};
use core::fmt::{self, Write};
use core::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};
use once_cell::race::OnceNonZeroUsize;

/// Sends the log, and warnings of bad variables, to `sink`, or with `None` to standard error.
///
/// The sink may call the queries; those calls are not logged. It must be as safe as
/// the places that the queries are called from, such as a signal handler.
pub fn set_sink(sink: Option<Sink>) {
    sys::set_log_sink(sink);
}

/// Sets the level and nothing else, or with `None` leaves it to the options again. It holds until
/// options that name a level are applied.
pub fn set_level(level: Option<Level>) {
    BY_CALL.set(level);
}

/// The level that one source asks for, plus 1. It is 0 if the source asks for none.
pub(crate) struct Request(AtomicU8);

static BY_CALL: Request = Request(AtomicU8::new(0));
pub(crate) static BY_OPTIONS: Request = Request(AtomicU8::new(0));
pub(crate) static BY_ENVIRONMENT: Request = Request(AtomicU8::new(0));

impl Request {
    pub fn set(&self, level: Option<Level>) {
        self.0.store(level.map_or(0, |level| 1 + level as u8), Relaxed);
    }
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
    let strongest_first = [&BY_CALL, &BY_OPTIONS, &BY_ENVIRONMENT];
    let mut requests = strongest_first.iter().map(|request| request.0.load(Relaxed));
    requests.find(|&request| request != 0).is_some_and(|request| request > level as u8)
}

#[cold]
pub(crate) fn write(level: Level, message: fmt::Arguments) {
    let (millis, name) = (millis_since_first_line(), level.name());
    let (seconds, millis) = (millis / 1000, millis % 1000);
    deliver(level, format_args!("[{seconds}.{millis:03}s][{name}][os,container] "), message);
}

/// Tells the user of a mistake, even while the log is off.
#[cold]
#[doc(hidden)]
pub fn warn(message: fmt::Arguments) {
    deliver(Level::Info, format_args!("oslimits: "), message);
}

/// Only standard error gets the prefix.
fn deliver(level: Level, prefix: fmt::Arguments, message: fmt::Arguments) {
    let Ok(bytes) = Scratch::claim() else { return };
    let mut line = Line { bytes, text: Truncation::new(Line::SIZE - Line::CUT.len() - 1) };
    match sys::log_sink() {
        Some(sink) => unless_nested(|| sink(level, line.finish(message, ""))),
        None => {
            let _ = line.write_fmt(prefix);
            // There is nowhere left to report a failure.
            let _ = sys::write_all(2, line.finish(message, "\n").as_bytes());
        }
    }
}

/// One line of output, cut short with `...` so that a single `write` delivers it.
struct Line {
    bytes: Scratch<[u8; Self::SIZE]>,
    text: Truncation,
}

impl Line {
    const SIZE: usize = 512;
    const CUT: &str = "...";

    fn finish(&mut self, message: fmt::Arguments, end: &str) -> &str {
        let _ = self.write_fmt(message);
        let cut = if self.text.has_cut() { Self::CUT } else { "" };
        let len = self.put(self.text.kept, cut.as_bytes());
        let len = self.put(len, end.as_bytes());
        self.bytes.get(..len).and_then(|text| str::from_utf8(text).ok()).unwrap_or_default()
    }

    /// Returns where the bytes end.
    fn put(&mut self, start: usize, bytes: &[u8]) -> usize {
        self.bytes.iter_mut().skip(start).zip(bytes).for_each(|(to, from)| *to = *from);
        start + bytes.len()
    }
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let (start, part) = self.text.fit(text.as_bytes());
        self.put(start, part);
        if self.text.has_cut() { Err(fmt::Error) } else { Ok(()) }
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
