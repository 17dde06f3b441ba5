//! Change events

use crate::boundary::{Growable, shared_size, write_value};
use crate::status::*;
use core::ffi::c_int;
use oslimits::events::Events;
use oslimits::internal::KeepErrno;

/// The bits that oslimits_events_read() sets.
#[repr(C)]
pub enum oslimits_change {
    /// Physical memory, or a hard memory limit or a CPU quota on any level, has changed.
    OSLIMITS_CHANGE_LIMITS = 1,
    /// The processor count has changed.
    OSLIMITS_CHANGE_PROCESSOR_COUNT = 2,
    /// The process is in another cgroup.
    OSLIMITS_CHANGE_CGROUP = 4,
    /// Usage ran into a limit, or tasks were stalled on memory for a tenth of the time. Where
    /// MEMORY_PRESSURE_WATCH is set, the source that it names decides what a stall is.
    OSLIMITS_CHANGE_MEMORY_PRESSURE = 8,
    /// The kernel killed a process of the cgroup for lack of memory.
    OSLIMITS_CHANGE_OOM_KILL = 16,
    /// Usage passed memory.high on some level. OSLIMITS_CHANGE_MEMORY_PRESSURE is set too.
    /// Since 0.1.1.
    OSLIMITS_CHANGE_MEMORY_THROTTLED = 32,
}

/// A source of change events. Zero it and set `size`. One thread at a time may use it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oslimits_events {
    /// sizeof(oslimits_events).
    pub size: usize,
    /// Poll this for reading while the handle is open. Do not read or close it.
    pub descriptor: c_int,
    /// Private.
    pub is_open: u32,
    /// Private.
    pub state: [u64; 32],
}

// SAFETY: it is `repr(C)`, starts with its size and holds only integers.
unsafe impl Growable for oslimits_events {
    const FIRST_SIZE: usize = core::mem::offset_of!(Self, state) + size_of::<[u64; 32]>();
}

const _: () = assert!(
    size_of::<Events>() <= size_of::<[u64; 32]>() && align_of::<Events>() <= align_of::<u64>()
);

/// Not 1, so that a handle which was never zeroed is unlikely to pass for open.
const OPEN: u32 = 0x6f73_6c65;

/// References to single members. An older caller's struct may be shorter than ours, so a reference
/// to the whole struct would be unsound.
struct Handle<'a> {
    descriptor: &'a mut c_int,
    is_open: &'a mut u32,
    events: *mut Events,
}

/// # Safety
///
/// `events` is null, or as large as it says and not in use elsewhere.
unsafe fn handle<'a>(events: *mut oslimits_events, must_be_open: bool) -> Outcome<Handle<'a>> {
    // SAFETY: once its size is checked, it has these members.
    let handle = unsafe {
        shared_size(events)?;
        let (descriptor, is_open) = (&mut (*events).descriptor, &mut (*events).is_open);
        Handle { descriptor, is_open, events: (&raw mut (*events).state).cast() }
    };
    if (*handle.is_open == OPEN) == must_be_open {
        Ok(handle)
    } else {
        Err(OSLIMITS_ERROR_BAD_VALUE)
    }
}

/// Starts watching for changes, without a thread, and sets `events->descriptor`. The handle holds
/// up to five descriptors, all closed on exec. A forked child must open its own handle.
///
/// A write to a limit of any visible level makes the descriptor readable at once. A timer also
/// makes it readable every `interval_millis`, or every second if that is 0, to find the changes for
/// which the kernel has no event.
///
/// Returns OSLIMITS_ERROR_BAD_VALUE if the handle is already open, OSLIMITS_ERROR_SYSTEM if no
/// descriptor is left, and OSLIMITS_ERROR_UNSUPPORTED on systems other than Linux.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_events_open(
    events: *mut oslimits_events,
    interval_millis: u32,
) -> oslimits_status {
    // SAFETY: the pointer is null or as the header describes it, and an `Events` fits in `state`.
    status_of(|| unsafe {
        let handle = handle(events, false)?;
        let opened = Events::open(interval_millis)?;
        write_value(handle.descriptor, opened.descriptor());
        write_value(handle.is_open, OPEN);
        handle.events.write(opened);
        Ok(())
    })
}

/// Sets `changes` to the oslimits_change bits for what has changed since the last call, or to 0 if
/// nothing has. It does not block, and makes the descriptor unreadable again. After a change, the
/// queries give the new answers at once.
///
/// Returns OSLIMITS_ERROR_BAD_VALUE if the handle is not open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_events_read(
    events: *mut oslimits_events,
    changes: *mut u32,
) -> oslimits_status {
    use oslimits_change::*;
    status_of(|| {
        // SAFETY: each pointer is null or as the header describes it, and an open handle holds an `Events`.
        let (events, changes) = unsafe { (&mut *handle(events, true)?.events, changes.as_mut()) };
        let changes = changes.ok_or(OSLIMITS_ERROR_NULL_POINTER)?;
        let changed = events.read();
        let bits = [
            (changed.limits, OSLIMITS_CHANGE_LIMITS),
            (changed.processor_count, OSLIMITS_CHANGE_PROCESSOR_COUNT),
            (changed.cgroup, OSLIMITS_CHANGE_CGROUP),
            (changed.memory_pressure, OSLIMITS_CHANGE_MEMORY_PRESSURE),
            (changed.oom_kill, OSLIMITS_CHANGE_OOM_KILL),
            (changed.memory_throttled, OSLIMITS_CHANGE_MEMORY_THROTTLED),
        ];
        let set = bits.into_iter().map(|(is_set, bit)| if is_set { bit as u32 } else { 0 });
        write_value(changes, set.sum());
        Ok(())
    })
}

/// Closes the handle's descriptors, and sets `events->descriptor` to -1. The handle may be opened
/// again.
///
/// Returns OSLIMITS_ERROR_BAD_VALUE if the handle is not open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_events_close(events: *mut oslimits_events) -> oslimits_status {
    let _errno = KeepErrno::save();
    // SAFETY: the pointer is null or as the header describes it. An open handle holds an `Events`,
    // which is dropped once, as the handle is marked closed.
    status_of(|| unsafe {
        let handle = handle(events, true)?;
        (*handle.descriptor, *handle.is_open) = (-1, 0);
        handle.events.drop_in_place();
        Ok(())
    })
}
