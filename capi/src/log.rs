use crate::boundary::write_text;
use crate::options::oslimits_log_level;
use core::ffi::{c_char, c_int, c_void};
use oslimits::internal::{Record, words};
use oslimits::log::{self, Level};

/// Receives one message of the log, on the thread that made the query. `level` is an
/// oslimits_log_level. `message` is UTF-8 without control characters or a line end, and is valid
/// only during the call.
pub type oslimits_log_callback =
    Option<unsafe extern "C" fn(context: *mut c_void, level: c_int, message: *const c_char)>;

/// The callback and its context, which must never be seen apart.
static RECEIVER: Record<{ words::<[usize; 2]>() }> = Record::empty();

/// Sends the log to `callback`, or for NULL to stderr. The log is off until `log_level` in
/// oslimits_options, or -Xlog:os+container, turns it on.
///
/// The callback may call the queries; those calls are not logged. It must not throw, and must be
/// as safe as the places that the queries are called from. A query that is under way on another
/// thread may still call the previous one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_log_callback_set(
    callback: oslimits_log_callback,
    context: *mut c_void,
) {
    let receiver = [callback.map_or(0, |callback| callback as usize), context.expose_provenance()];
    // Two threads that store at once can leave a mixture, which the later one to look repairs.
    RECEIVER.store(&receiver);
    while !RECEIVER.load(&mut [0usize; 2]) {
        RECEIVER.store(&receiver);
    }
    log::set_sink(callback.map(|_| forward as log::Sink));
}

fn forward(level: Level, message: &str) {
    let mut receiver = [0usize; 2];
    if !RECEIVER.load(&mut receiver) {
        return;
    }
    let [callback, context] = receiver.map(core::ptr::with_exposed_provenance_mut::<c_void>);
    let level = oslimits_log_level::OSLIMITS_LOG_OFF as c_int + level as c_int;
    let mut text = [0; 512];
    // SAFETY: a whole record holds null or a callback, with the context that it was given for.
    // `text` has the size that is passed.
    unsafe {
        write_text(text.as_mut_ptr(), text.len(), &message);
        if let Some(callback) = core::mem::transmute::<*mut c_void, oslimits_log_callback>(callback)
        {
            callback(context, level, text.as_ptr());
        }
    }
}
