//! What ThreadSanitizer and MemorySanitizer must be told, if the program has one.
//!
//! The library is not instrumented, so they see neither its atomics nor its writes. But they do see
//! its calls of `memcpy`, `memcmp` and `strlen`, and would report those.

use super::{KeepErrno, environment_is_ready};

/// The sanitizers' functions. Each is `None` unless the program has it.
#[repr(C)]
struct Hooks {
    acquire: Option<extern "C" fn(*const ())>,
    release: Option<extern "C" fn(*const ())>,
    unpoison: Option<extern "C" fn(*const (), usize)>,
    unpoison_arguments: Option<extern "C" fn(usize)>,
    pause_checks: Option<extern "C" fn()>,
    resume_checks: Option<extern "C" fn()>,
}

/// Defines `HOOKS` with weak references if `condition` holds, and else without any.
macro_rules! define_hooks {
    ($condition:meta, $symbol:expr) => {
        // Stable Rust has weak references only through the assembler.
        #[cfg($condition)]
        core::arch::global_asm!(
            ".pushsection .data.rel.ro.oslimits_hooks, \"aw\"",
            ".balign 8",
            concat!(".globl ", $symbol, "\n.hidden ", $symbol, "\n", $symbol, ":"),
            ".irp hook, __tsan_acquire, __tsan_release, __msan_unpoison, __msan_unpoison_param, \
             __msan_scoped_disable_interceptor_checks, __msan_scoped_enable_interceptor_checks",
            ".weak \\hook",
            ".quad \\hook",
            ".endr",
            ".popsection",
        );
        // SAFETY: the assembly above lays out a `Hooks`, which nothing changes. The functions take
        // addresses only as names for memory, and do not touch it.
        #[cfg($condition)]
        unsafe extern "C" {
            #[link_name = $symbol]
            safe static HOOKS: Hooks;
        }
        #[cfg(not($condition))]
        // SAFETY: a null function pointer is `None`.
        static HOOKS: Hooks = unsafe { core::mem::zeroed() };
    };
}

define_hooks!(
    all(
        any(target_os = "linux", target_os = "freebsd", target_os = "netbsd"),
        any(
            target_arch = "x86_64",
            target_arch = "aarch64",
            target_arch = "riscv64",
            target_arch = "loongarch64",
            target_arch = "s390x",
        ),
        target_pointer_width = "64"
    ),
    // One program may link two versions of the crate.
    concat!(
        "__oslimits_hooks_",
        env!("CARGO_PKG_VERSION_MAJOR"),
        "_",
        env!("CARGO_PKG_VERSION_MINOR")
    )
);

/// A sanitizer starts before the C library does, and may reach the preload while it is starting.
#[inline]
fn once_started<T>(hook: Option<T>) -> Option<T> {
    hook.filter(|_| environment_is_ready())
}

/// This thread has taken over `shared`, and sees all that was done before a [`release`] of it.
pub fn acquire<T>(shared: *const T) {
    if let Some(acquire) = once_started(HOOKS.acquire) {
        acquire(shared.cast());
    }
}

/// This thread is about to hand `shared` on.
pub fn release<T>(shared: *const T) {
    if let Some(release) = once_started(HOOKS.release) {
        release(shared.cast());
    }
}

/// The library has written `bytes` bytes from `start` on, for the program to read.
pub fn mark_written<T>(start: *const T, bytes: usize) {
    if let Some(unpoison) = once_started(HOOKS.unpoison) {
        unpoison(start.cast(), bytes);
    }
}

/// The library is about to call the program with so many arguments.
pub fn mark_arguments(count: usize) {
    if let Some(unpoison) = once_started(HOOKS.unpoison_arguments) {
        unpoison(count);
    }
}

/// While one lives, MemorySanitizer does not check what this thread passes to the C library. These
/// two hooks only change a counter, so they may be called before the sanitizer has started.
pub struct PausedChecks(());

impl PausedChecks {
    /// They resume when the value is dropped.
    pub fn start() -> Self {
        HOOKS.pause_checks.inspect(|pause| pause());
        Self(())
    }
}

impl Drop for PausedChecks {
    fn drop(&mut self) {
        HOOKS.resume_checks.inspect(|resume| resume());
    }
}

/// Held while the library works for a caller. It keeps `errno` unchanged, and pauses
/// MemorySanitizer's checks.
pub struct CallScope {
    _checks: PausedChecks,
    _errno: KeepErrno,
}

impl CallScope {
    /// It lasts until the value is dropped.
    pub fn enter() -> Self {
        Self { _errno: KeepErrno::save(), _checks: PausedChecks::start() }
    }
}
