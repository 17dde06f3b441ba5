//! The real allocator, each thread's state, and what the preload knows of the dynamic linker.

pub mod allocator;
pub mod thread;

#[allow(dead_code, reason = "the preload uses more of it")]
#[path = "../../../preload/src/sys/clock.rs"]
mod clock;
#[path = "../../../preload/src/sys/next.rs"]
mod next;
#[allow(dead_code, reason = "the preload uses more of it")]
#[path = "../../../preload/src/sys/objects.rs"]
mod objects;
#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
#[path = "../../../preload/src/sys/old_glibc.rs"]
mod old_glibc;

pub use next::Next;
pub use objects::{Versions, find_later};

use oslimits::internal::page_size;
use rustix::fs::{self, Mode, OFlags};

/// The process's resident memory that no file is behind.
#[inline(never)]
pub fn anonymous_size() -> Option<u64> {
    let flags = OFlags::RDONLY | OFlags::CLOEXEC;
    let file = fs::open(c"/proc/self/statm", flags, Mode::empty()).ok()?;
    // In pages: the address space, what is resident, how much of that is files', and more.
    let mut line = [0u8; 64];
    let length = rustix::io::read(&file, &mut line[..]).ok()?;
    let mut fields = str::from_utf8(line.get(..length)?).ok()?.split(' ').skip(1);
    let mut pages = || fields.next()?.parse::<u64>().ok();
    Some(pages()?.checked_sub(pages()?)? * page_size() as u64)
}

/// Sets `errno` as a failed allocation does, and returns `result`.
#[cold]
pub fn out_of_memory<T>(result: T) -> T {
    // SAFETY: libc's `errno` location is valid for as long as the thread lives.
    unsafe { *libc::__errno_location() = libc::ENOMEM };
    result
}
