//! Windows. The machine's figures and the clock come from `kernel32`.

mod cpus;
pub mod job;

pub use super::without_files::*;
pub use cpus::affinity_count;

use super::{Clock, Rlimit};
use crate::base::{Error, HostMemory, Result};
use arrayvec::ArrayString;
use core::ffi::CStr;
use core::ptr::NonNull;
use windows_sys::Win32::Foundation::{GetLastError, SetLastError};
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_READWRITE, VirtualAlloc, VirtualFree,
};
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};
use windows_sys::Win32::System::Threading::{
    ALL_PROCESSOR_GROUPS, GetActiveProcessorCount, GetCurrentProcessId, GetCurrentThreadId,
};
use windows_sys::core::BOOL;

pub fn process_id() -> u32 {
    // SAFETY: `GetCurrentProcessId` has no preconditions.
    unsafe { GetCurrentProcessId() }
}

pub fn thread_id() -> u32 {
    // SAFETY: `GetCurrentThreadId` has no preconditions.
    unsafe { GetCurrentThreadId() }
}

/// Makes a call that returns 0 if it fails, and leaves the thread's last error as it was.
fn checked(call: impl FnOnce() -> BOOL) -> Result<()> {
    // SAFETY: `GetLastError` and `SetLastError` have no preconditions.
    unsafe {
        let saved = GetLastError();
        let outcome =
            if call() != 0 { Ok(()) } else { Err(Error::Os(GetLastError().cast_signed())) };
        SetLastError(saved);
        outcome
    }
}

fn memory_status() -> Result<MEMORYSTATUSEX> {
    let length = size_of::<MEMORYSTATUSEX>() as u32;
    let mut status = MEMORYSTATUSEX { dwLength: length, ..Default::default() };
    // SAFETY: `status` is writable, and carries its size.
    checked(|| unsafe { GlobalMemoryStatusEx(&raw mut status) }).map(|()| status)
}

/// The machine's memory, whatever a job allows.
pub fn host_memory() -> Option<HostMemory> {
    let MEMORYSTATUSEX { ullTotalPhys: total, ullAvailPhys: free, .. } = memory_status().ok()?;
    Some(HostMemory { total, free, available: Some(free) })
}

pub fn online_count() -> Option<u32> {
    Some(count_in(ALL_PROCESSOR_GROUPS)).filter(|&count| count > 0)
}

fn count_in(group: u16) -> u32 {
    // SAFETY: `GetActiveProcessorCount` has no preconditions.
    unsafe { GetActiveProcessorCount(group) }
}

/// Windows has no rlimits.
pub fn soft_limit(_resource: Rlimit) -> Option<u64> {
    None
}

/// Monotonic time in nanoseconds. The performance counter is cheap enough for both clocks.
pub fn now(_clock: Clock) -> Option<u64> {
    let (mut ticks, mut per_second) = (0, 0);
    // SAFETY: both are writable. If the calls fail they stay 0, and the division gives `None`.
    unsafe {
        QueryPerformanceCounter(&raw mut ticks);
        QueryPerformanceFrequency(&raw mut per_second);
    }
    (i128::from(ticks) * 1_000_000_000).checked_div(per_second.into())?.try_into().ok()
}

/// The C library sets up its environment before it runs any of a program's code.
pub fn environment_is_ready() -> bool {
    true
}

/// Passes a variable's value to `take`.
pub fn with_variable<T>(name: &str, take: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let mut name = ArrayString::<64>::from(name).ok()?;
    name.try_push('\0').ok()?;
    // SAFETY: `name` ends in NUL, and `getenv` returns null or a C string. It is for those who
    // change the environment to keep other threads out.
    unsafe {
        let value = libc::getenv(name.as_ptr().cast());
        (!value.is_null()).then(|| take(CStr::from_ptr(value).to_bytes()))
    }
}

/// Windows has no set-uid programs.
pub fn is_set_uid() -> bool {
    false
}

pub(super) fn map(size: usize) -> Option<NonNull<u8>> {
    let kind = MEM_RESERVE | MEM_COMMIT;
    // SAFETY: the system chooses the address, so nothing is replaced.
    NonNull::new(unsafe { VirtualAlloc(core::ptr::null(), size, kind, PAGE_READWRITE) }.cast())
}

/// # Safety
///
/// `pages` came from `map` with this size, and are not used again.
pub(super) unsafe fn unmap(pages: NonNull<u8>, _size: usize) {
    // SAFETY: by this function's contract.
    unsafe { VirtualFree(pages.as_ptr().cast(), 0, MEM_RELEASE) };
}
