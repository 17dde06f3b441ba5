//! The `OSLIMITS_PRELOAD_*` variables.

use crate::sys;
use core::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};
use oslimits::internal::{KeepErrno, Variables, environment_is_ready};

#[derive(Clone, Copy)]
pub enum Switch {
    CpuViews = 1,
    MemoryViews = 2,
    FileViews = 4,
    LiveCpuCount = 8,
}

/// Each switch with its variable and its default.
const SWITCHES: [(Switch, &str, bool); 4] = [
    (Switch::CpuViews, "OSLIMITS_PRELOAD_CPU_VIEWS", true),
    (Switch::MemoryViews, "OSLIMITS_PRELOAD_MEMORY_VIEWS", true),
    (Switch::FileViews, "OSLIMITS_PRELOAD_FILE_VIEWS", true),
    (Switch::LiveCpuCount, "OSLIMITS_PRELOAD_LIVE_CPU_COUNT", false),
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
    let is_final = environment_is_ready();
    let variables = Variables { reports: is_final && !HAS_REPORTER.swap(true, Relaxed) };

    let mut state = WAS_READ;
    for (switch, name, default) in SWITCHES {
        state |= if variables.switch(name).unwrap_or(default) { switch as u8 } else { 0 };
    }
    variables.take("OSLIMITS_PRELOAD_PROGRAMS", |list, _| {
        if !sys::any_program_path(|path| lists(list, path)) {
            state = WAS_READ;
        }
    });
    if is_final {
        STATE.store(state, Relaxed);
    }
    state
}

/// Commas separate. Operators also use spaces and colons, which a name may hold, so an item
/// counts both whole and in parts.
fn lists(list: &[u8], program: &[u8]) -> bool {
    let names = |item: &[u8]| !item.is_empty() && file_name(item) == file_name(program);
    list.split(|&byte| byte == b',').any(|item| {
        names(item.trim_ascii())
            || item.split(|&byte| byte == b':' || byte.is_ascii_whitespace()).any(names)
    })
}

fn file_name(path: &[u8]) -> Option<&[u8]> {
    path.rsplit(|&byte| byte == b'/').next()
}
