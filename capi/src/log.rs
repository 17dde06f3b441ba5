//! The log

use crate::boundary::{decode, encode, write_text};
use crate::options::LEVELS;
use crate::status::*;
use core::ffi::{c_char, c_int, c_void};
use oslimits::internal::{Record, Scratch, sanitizers, words};
use oslimits::log::{self, Level};

/// Receives one message of the log, on the thread that made the query. `level` is an
/// oslimits_log_level. `message` is UTF-8 without control characters or a line end, and is valid
/// only during the call.
pub type oslimits_log_callback =
    Option<unsafe extern "C" fn(context: *mut c_void, level: c_int, message: *const c_char)>;

/// The callback and its context. They are one record, so that no thread pairs a new callback with
/// an old context.
static RECEIVER: Record<{ words::<[usize; 2]>() }> = Record::empty();

/// Sends the log to `callback`, or for NULL to stderr. The log is off until
/// oslimits_log_level_set(), `log_level` in oslimits_options or -Xlog:os+container turns it on.
/// Warnings about bad variables go to the same place even while the log is off, with the level
/// OSLIMITS_LOG_INFO.
///
/// The callback may call the queries; those calls are not logged. It must not throw, and must be
/// safe to run wherever the program makes a query, such as in a signal handler. A query that is
/// under way on another thread may still call the previous callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_log_callback_set(
    callback: oslimits_log_callback,
    context: *mut c_void,
) {
    let receiver = [callback.map_or(0, |callback| callback as usize), context.expose_provenance()];
    sanitizers::release(&RECEIVER);
    // Two threads that store at once can leave a mixture of both values. Whichever sees that stores
    // again.
    RECEIVER.store(&receiver);
    while !RECEIVER.load(&mut [0usize; 2]) {
        RECEIVER.store(&receiver);
    }
    log::set_sink(callback.map(|_| forward as log::Sink));
}

/// Sets the log's level to an oslimits_log_level, and leaves the other overrides as they are. The
/// level holds until options that name a level are applied. OSLIMITS_LOG_UNSET restores the level
/// that the options or the environment give.
///
/// Returns OSLIMITS_ERROR_BAD_VALUE if `level` is outside its enum.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_log_level_set(level: c_int) -> oslimits_status {
    status_of(|| decode(&LEVELS, level).map(log::set_level))
}

fn forward(level: Level, message: &str) {
    let mut receiver = [0usize; 2];
    if !RECEIVER.load(&mut receiver) {
        return;
    }
    sanitizers::acquire(&RECEIVER);
    let [callback, context] = receiver.map(core::ptr::with_exposed_provenance_mut::<c_void>);
    let level = encode(&LEVELS, Some(level));
    let Ok(mut text) = Scratch::<[c_char; 512]>::claim() else { return };
    // SAFETY: a whole record holds null or a callback, with the context that it was given for.
    // `text` has the size that is passed.
    unsafe {
        write_text(text.as_mut_ptr(), text.len(), &message);
        if let Some(callback) = core::mem::transmute::<*mut c_void, oslimits_log_callback>(callback)
        {
            sanitizers::mark_arguments(3);
            callback(context, level, text.as_ptr());
        }
    }
}
