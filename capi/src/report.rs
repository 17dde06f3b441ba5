//! For a JVM: reports in HotSpot's wording

use crate::boundary::{decode, fill};
use crate::status::*;
use core::ffi::{c_char, c_int};
use core::fmt::Write;
use oslimits::report::{Inspector, Report};

/// A report in HotSpot's wording.
#[repr(C)]
pub enum oslimits_report {
    /// The crash log's "container (cgroup) information:" block.
    OSLIMITS_REPORT_CRASH_LOG = 0,
    /// "Operating System Metrics:", as -XshowSettings:system prints it.
    OSLIMITS_REPORT_SETTINGS = 1,
}

const REPORTS: [Report; 2] = [Report::CrashLog, Report::Settings];

/// Writes an oslimits_report to a file descriptor. It is meant for crash handlers.
///
/// Returns OSLIMITS_ERROR_SYSTEM if a write fails.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_report_write(report: c_int, descriptor: c_int) -> oslimits_status {
    status_of(|| Ok(Inspector::own().report(decode(&REPORTS, report)?).write_to(descriptor)?))
}

/// Writes an oslimits_report to a buffer of `size` bytes, with a final NUL.
///
/// `needed`, unless it is NULL, gets the size of the whole text with its NUL. If that is more than
/// `size`, the result is OSLIMITS_ERROR_BUFFER_TOO_SMALL, and the buffer holds what fitted, as
/// after snprintf. `buffer` may be NULL if `size` is 0. The figures can change between calls, so
/// retry with somewhat more than `needed` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_report_format(
    report: c_int,
    buffer: *mut c_char,
    size: usize,
    needed: *mut usize,
) -> oslimits_status {
    status_of(|| {
        let text = Inspector::own().report(decode(&REPORTS, report)?);
        // SAFETY: each pointer is null or as the header describes it.
        unsafe { fill(buffer, size, needed, &|sink| write!(sink, "{text}").ok()) }
    })
}
