//! Finds the function that a wrapper stands in for.
//!
//! `dlsym(RTLD_NEXT)` is not safe where `open` and `sysconf` are. It waits for any thread that is
//! inside `dlopen`, it clears the program's pending `dlerror`, and before glibc 2.34 it calls
//! `calloc`, which hangs an allocator that is asking for its page size.

use super::objects::{Object, Versions, find_later};
use arrayvec::ArrayVec;
use core::num::NonZeroUsize;
use once_cell::race::OnceNonZeroUsize;

/// No function has this address.
const ABSENT: NonZeroUsize = NonZeroUsize::MIN;

/// The address of a function, looked up on first use.
pub struct Next(OnceNonZeroUsize);

impl Next {
    #[allow(clippy::new_without_default, reason = "it is for a static")]
    pub const fn new() -> Self {
        Self(OnceNonZeroUsize::new())
    }

    #[inline(always)]
    pub fn get(&self, name: &'static str) -> Option<NonZeroUsize> {
        self.known().or_else(|| self.look_up(name))
    }

    /// The same, for a function that the caller knows where to `find`.
    pub fn get_by(&self, find: impl FnOnce() -> Option<NonZeroUsize>) -> Option<NonZeroUsize> {
        Some(self.0.get_or_init(|| find().unwrap_or(ABSENT))).filter(|&found| found > ABSENT)
    }

    /// The address, if it has been looked up and found.
    #[inline(always)]
    pub fn known(&self) -> Option<NonZeroUsize> {
        self.0.get().filter(|&found| found > ABSENT)
    }

    #[cold]
    #[inline(never)]
    fn look_up(&self, name: &str) -> Option<NonZeroUsize> {
        if self.0.get() == Some(ABSENT) {
            return None;
        }
        // musl has dropped the names with `64`. Its linker maps them to the plain ones, but not once we define them.
        let without_64: ArrayVec<u8, 32> =
            name.bytes().filter(|byte| !b"64".contains(byte)).take(32).collect();
        let address = find(name.as_bytes(), Versions::Default)
            .or_else(|| find(name.as_bytes(), Versions::Any))
            .or_else(|| find(&without_64, Versions::Default));
        // Before glibc 2.34 these are in libpthread, which the program may yet load, so a miss is not kept.
        if address.is_some() || !name.starts_with("pthread_") {
            let _ = self.0.set(address.unwrap_or(ABSENT));
        }
        address
    }
}

#[inline(never)]
fn find(name: &[u8], versions: Versions) -> Option<NonZeroUsize> {
    find_later(name, versions)
        .map(|(_, address)| address)
        .or_else(|| Object::c_library()?.function(name, versions))
}
