//! The function that receives the log's lines, held so that any thread can replace it.

use crate::base::log_level::Sink;
use core::sync::atomic::{AtomicPtr, Ordering};

static SINK: AtomicPtr<()> = AtomicPtr::new(core::ptr::null_mut());

pub fn set_log_sink(sink: Option<Sink>) {
    SINK.store(sink.map_or(core::ptr::null_mut(), |sink| sink as *mut ()), Ordering::Release);
}

pub fn log_sink() -> Option<Sink> {
    // SAFETY: only null or a `Sink` is ever stored, and null is how `None` is represented.
    unsafe { core::mem::transmute::<*mut (), Option<Sink>>(SINK.load(Ordering::Acquire)) }
}
