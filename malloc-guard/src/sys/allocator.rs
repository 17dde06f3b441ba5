//! What can be asked of the allocator behind us, whichever it is. Only its public functions are used.

use core::ffi::{c_char, c_int, c_void};
use core::mem::transmute;
use core::num::NonZeroUsize;
use core::ptr::null_mut;
use oslimits_interpose::{Next, Object, Versions, find_later, is_imported};

/// The library that has the next `malloc`.
fn library() -> Option<Object> {
    find_later(b"malloc", Versions::Default).map(|(object, _)| object).or_else(Object::c_library)
}

/// A function of that very library, as another library's would not know its blocks.
#[inline(never)]
fn function(name: &str) -> Option<NonZeroUsize> {
    library()?.function(name.as_bytes(), Versions::Default)
}

/// The allocator's own function, if it has one in place of the C library's. It is remembered in `known`.
pub fn replacement(known: &Next, name: &str) -> Option<NonZeroUsize> {
    known.get_by(|| function(name).filter(|_| !is_the_c_librarys()))
}

fn is_the_c_librarys() -> bool {
    static ONLY_IN_LIBC: Next = Next::new();
    ONLY_IN_LIBC.get_by(|| function("__libc_start_main")).is_some()
}

/// Whether the program may free blocks without our seeing it. It may if it is linked to functions that
/// only the allocator has, such as `sdallocx` or the allocator's C++ operators. We cannot wrap those, as
/// some programs test whether they exist, and others bring their own.
#[inline(never)]
pub fn may_free_unseen() -> bool {
    let has = |object: Option<Object>, name: &[u8]| {
        object.and_then(|it| it.function(name, Versions::Any)).is_some()
    };
    let (allocator, libc) = (library(), Object::c_library());
    let is_wrapped = |name: &[u8]| matches!(name, b"free_sized" | b"free_aligned_sized");
    !is_the_c_librarys()
        && is_imported(&|name| has(allocator, name) && !has(libc, name) && !is_wrapped(name))
}

/// Whether this library is loaded twice, and the copy behind us will do the work.
pub fn is_another_guard() -> bool {
    library().is_some_and(|library| library.soname() == Some(c"liboslimits_guard.so"))
}

/// The usable size of a block. `None` if the allocator cannot tell.
///
/// # Safety
///
/// `block` is the allocator's, and not freed.
pub unsafe fn size_of(block: *mut c_void) -> Option<usize> {
    type Real = unsafe extern "C" fn(*mut c_void) -> usize;
    static SIZE_OF: Next = Next::new();
    let address = SIZE_OF.get_by(|| function("malloc_usable_size"))?.get();
    // SAFETY: the function has this signature, and the caller vouches for the block.
    Some(unsafe { transmute::<usize, Real>(address)(block) })
}

/// Has the allocator give its unused pages back to the kernel, and tells whether it can be asked to.
/// musl has no such call, as it always gives them back.
#[inline(never)]
pub fn return_freed_memory() -> bool {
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
        } else if let Some(mimalloc) = function("mi_collect") {
            transmute::<NonZeroUsize, extern "C" fn(bool)>(mimalloc)(true);
        } else if let Some(glibc) = function("malloc_trim") {
            transmute::<NonZeroUsize, extern "C" fn(usize) -> c_int>(glibc)(0);
        } else {
            return false;
        }
    }
    true
}
