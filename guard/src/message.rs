//! The line that names the cause of a refusal, as the program's own message will not.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use oslimits::internal::text::Size;
use oslimits::{heap_guard, internal, log};

#[cold]
#[inline(never)]
pub fn explain_first_refusal(bytes: usize) {
    // A forked child has a first refusal of its own.
    static TOLD: AtomicU32 = AtomicU32::new(0);
    let process = internal::process_id();
    if TOLD.swap(process, Relaxed) == process {
        return;
    }
    let (limit, [headroom, unwritten]) =
        (oslimits::physical_memory(), heap_guard::headroom_and_promised());
    let [request, used, unwritten, limit] =
        [bytes as u64, limit.saturating_sub(headroom), unwritten, limit].map(Size);
    log::warn(format_args!(
        "refused {request} to process {process}: {used} in use, \
         {unwritten} allocated and not yet written, limit {limit}"
    ));
}
