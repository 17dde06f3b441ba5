//! What can be asked of the allocator behind us, whichever it is.

use super::objects::{Object, Versions, find_later};
use core::ffi::{c_char, c_int, c_long, c_void};
use core::mem::transmute;
use core::num::NonZeroUsize;
use core::ptr::null_mut;
use once_cell::race::OnceNonZeroUsize;
use oslimits::internal::page_size;

/// A function of the library that has the next `malloc`. Another library's would not know its blocks.
pub fn function(name: &str) -> Option<NonZeroUsize> {
    let listed = find_later(b"malloc", Versions::Default).map(|(object, _)| object);
    listed.or_else(Object::c_library)?.function(name.as_bytes(), Versions::Default)
}

fn remembered(found: &OnceNonZeroUsize, name: &str) -> Option<NonZeroUsize> {
    const ABSENT: NonZeroUsize = NonZeroUsize::MIN;
    Some(found.get_or_init(|| function(name).unwrap_or(ABSENT))).filter(|&it| it != ABSENT)
}

pub fn is_glibcs() -> bool {
    static FOUND: OnceNonZeroUsize = OnceNonZeroUsize::new();
    remembered(&FOUND, "gnu_get_libc_version").is_some()
}

fn is_the_c_librarys() -> bool {
    static FOUND: OnceNonZeroUsize = OnceNonZeroUsize::new();
    remembered(&FOUND, "__libc_start_main").is_some()
}

/// `None` if the allocator cannot tell.
///
/// # Safety
///
/// `block` is null, or is the allocator's and not freed.
pub unsafe fn size_of(block: *mut c_void) -> Option<usize> {
    type Real = unsafe extern "C" fn(*mut c_void) -> usize;
    static FOUND: OnceNonZeroUsize = OnceNonZeroUsize::new();
    let address = remembered(&FOUND, "malloc_usable_size")?.get();
    // SAFETY: the function has this signature, and the caller vouches for the block.
    Some(if block.is_null() { 0 } else { unsafe { transmute::<usize, Real>(address)(block) } })
}

/// Whether a block of megabytes, which ends at `end`, is a mapping of its own. It then began as
/// zeros, and `realloc` moves it without a copy. In glibc's heap no block ends with a page.
pub fn is_own_mapping(end: usize) -> bool {
    if is_glibcs() { end.is_multiple_of(page_size()) } else { is_the_c_librarys() }
}

/// Has the allocator give its unused pages back to the kernel. musl's always does.
#[inline(never)]
pub fn return_freed_memory() {
    type Control = extern "C" fn(*const c_char, *mut u8, *mut u8, *mut u8, usize) -> c_int;
    // SAFETY: each function has the signature that it is given, and is safe to call at any time
    // outside the allocator.
    unsafe {
        if let Some(jemalloc) = function("mallctl") {
            // That number stands for all arenas.
            let (control, none) = (transmute::<NonZeroUsize, Control>(jemalloc), null_mut());
            control(c"arena.4096.purge".as_ptr(), none, none, none, 0);
        } else if let Some(tcmalloc) = function("MallocExtension_ReleaseFreeMemory") {
            transmute::<NonZeroUsize, extern "C" fn()>(tcmalloc)();
        } else if let Some((collect, set)) = function("mi_collect").zip(function("mi_option_set")) {
            // mimalloc keeps freed pages for the time that this option sets, even if it collects.
            const PURGE_DELAY: c_int = 15;
            transmute::<NonZeroUsize, extern "C" fn(c_int, c_long)>(set)(PURGE_DELAY, 0);
            transmute::<NonZeroUsize, extern "C" fn(bool)>(collect)(true);
        } else if let Some(glibc) = function("malloc_trim") {
            transmute::<NonZeroUsize, extern "C" fn(usize) -> c_int>(glibc)(0);
        }
    }
}
