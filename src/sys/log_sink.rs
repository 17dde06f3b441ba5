//! The function that receives the log's lines, held so that any thread can replace it.

use crate::base::log_level::Sink;
use core::sync::atomic::{AtomicPtr, Ordering};

pub struct AtomicSink(AtomicPtr<()>);

impl AtomicSink {
    pub const fn unset() -> Self {
        Self(AtomicPtr::new(core::ptr::null_mut()))
    }

    pub fn set(&self, sink: Option<Sink>) {
        self.0.store(sink.map_or(core::ptr::null_mut(), |sink| sink as *mut ()), Ordering::Release);
    }

    pub fn get(&self) -> Option<Sink> {
        // SAFETY: `set` stores only null or a `Sink`, and null is how `None` is represented.
        unsafe { core::mem::transmute::<*mut (), Option<Sink>>(self.0.load(Ordering::Acquire)) }
    }
}
