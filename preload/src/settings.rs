//! The `OSLIMITS_PRELOAD_*` variables.

use core::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};
use oslimits::internal::{KeepErrno, Variables, environment_is_ready};
use oslimits_interpose::{is_a_later_copy, is_program_chosen};

#[derive(Clone, Copy)]
#[allow(clippy::enum_variant_names, reason = "they are named as their variables are")]
pub enum Switch {
    CpuViews = 1,
    MemoryViews = 2,
    FileViews = 4,
}

/// Each switch with its variable. All are on by default.
const SWITCHES: [(Switch, &str); 3] = [
    (Switch::CpuViews, "OSLIMITS_PRELOAD_CPU_VIEWS"),
    (Switch::MemoryViews, "OSLIMITS_PRELOAD_MEMORY_VIEWS"),
    (Switch::FileViews, "OSLIMITS_PRELOAD_FILE_VIEWS"),
];

const WAS_READ: u8 = 128;

static STATE: AtomicU8 = AtomicU8::new(0);

impl Switch {
    pub fn is_on(self) -> bool {
        let state = STATE.load(Relaxed);
        (if state == 0 { read() } else { state }) & self as u8 != 0
    }
}

#[cold]
#[inline(never)]
fn read() -> u8 {
    static HAS_REPORTER: AtomicBool = AtomicBool::new(false);
    let _errno = KeepErrno::save();
    // If the library is loaded twice, the first copy calls this one, and must get the kernel's answers.
    if is_a_later_copy(c"liboslimits_preload.so") {
        STATE.store(WAS_READ, Relaxed);
        return WAS_READ;
    }
    let is_final = environment_is_ready();
    let variables = Variables { reports: is_final && !HAS_REPORTER.swap(true, Relaxed) };

    let mut state = WAS_READ;
    for (switch, name) in SWITCHES {
        state |= if variables.switch(name).unwrap_or(true) { switch as u8 } else { 0 };
    }
    if !is_program_chosen(&variables) {
        state = WAS_READ;
    }
    if is_final {
        STATE.store(state, Relaxed);
    }
    state
}
