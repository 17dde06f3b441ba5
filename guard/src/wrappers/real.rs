//! The functions that ours hide. Each has the contract of the C library's.

use crate::sys::out_of_memory;
use core::ffi::{c_int, c_void};
use core::ptr::null_mut;
use libc::{MAP_FAILED, off_t};

pub type Pointer = *mut c_void;

/// `missing` is the result where no library has the function, as musl has no `pvalloc`.
macro_rules! hidden {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty, else $missing:expr;)+) => {$(
        #[inline(always)]
        #[allow(clippy::unused_unit, reason = "`free` returns nothing")]
        pub unsafe fn $name($($parameter: $type),*) -> $result {
            static NEXT: crate::sys::Next = crate::sys::Next::new();
            type Real = unsafe extern "C" fn($($type),*) -> $result;
            let Some(address) = NEXT.get(stringify!($name)) else { return $missing };
            // SAFETY: a function of this name has this signature, and gets the caller's arguments.
            unsafe { core::mem::transmute::<usize, Real>(address.get())($($parameter),*) }
        }
    )+};
}

hidden! {
    fn malloc(bytes: usize) -> Pointer, else null_mut();
    fn calloc(count: usize, size: usize) -> Pointer, else null_mut();
    fn realloc(block: Pointer, bytes: usize) -> Pointer, else null_mut();
    fn free(block: Pointer) -> (), else ();
    fn posix_memalign(block: *mut Pointer, align: usize, bytes: usize) -> c_int, else libc::ENOMEM;
    fn aligned_alloc(align: usize, bytes: usize) -> Pointer, else out_of_memory(null_mut());
    fn memalign(align: usize, bytes: usize) -> Pointer, else out_of_memory(null_mut());
    fn valloc(bytes: usize) -> Pointer, else out_of_memory(null_mut());
    fn pvalloc(bytes: usize) -> Pointer, else out_of_memory(null_mut());

    fn mmap(at: Pointer, bytes: usize, access: c_int, flags: c_int, file: c_int, offset: off_t)
        -> Pointer, else MAP_FAILED;
    fn mremap(old: Pointer, old_bytes: usize, bytes: usize, flags: c_int, new: Pointer)
        -> Pointer, else MAP_FAILED;
    fn mprotect(at: Pointer, bytes: usize, access: c_int) -> c_int, else -1;
    fn brk(end: Pointer) -> c_int, else -1;
    fn sbrk(change: isize) -> Pointer, else MAP_FAILED;
}
