//! The functions that ours hide. Each has the contract of the C library's.

use crate::sys::out_of_memory;
use core::ffi::{c_char, c_int, c_void};
use core::ptr::null_mut;
use libc::{MAP_FAILED, off_t};
use oslimits_interpose::Next;

pub type Pointer = *mut c_void;

/// `missing` is the result where no library has the function, as musl has no `pvalloc`.
macro_rules! hidden {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty, else $missing:expr;)+) => {$(
        #[inline(always)]
        #[allow(clippy::unused_unit, reason = "`free` returns nothing")]
        pub unsafe fn $name($($parameter: $type),*) -> $result {
            static NEXT: Next = Next::new();
            type Real = unsafe extern "C" fn($($type),*) -> $result;
            // Out of line, so that the usual path saves no registers.
            #[cold]
            #[inline(never)]
            unsafe extern "C" fn look_up_and_call($($parameter: $type),*) -> $result {
                // SAFETY: a function of this name has this signature, and gets the caller's arguments.
                unsafe {
                    let Some(address) = NEXT.get(stringify!($name)) else { return $missing };
                    core::mem::transmute::<usize, Real>(address.get())($($parameter),*)
                }
            }
            // SAFETY: as above.
            unsafe {
                match NEXT.known() {
                    Some(address) => core::mem::transmute::<usize, Real>(address.get())($($parameter),*),
                    None => look_up_and_call($($parameter),*),
                }
            }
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
    fn strdup(text: *const c_char) -> Pointer, else out_of_memory(null_mut());
    fn strndup(text: *const c_char, most: usize) -> Pointer, else out_of_memory(null_mut());

    fn munmap(at: Pointer, bytes: usize) -> c_int, else -1;
    fn mmap(at: Pointer, bytes: usize, access: c_int, flags: c_int, file: c_int, offset: off_t)
        -> Pointer, else MAP_FAILED;
    fn mremap(old: Pointer, old_bytes: usize, bytes: usize, flags: c_int, new: Pointer)
        -> Pointer, else MAP_FAILED;
    fn mprotect(at: Pointer, bytes: usize, access: c_int) -> c_int, else -1;
    fn brk(end: Pointer) -> c_int, else -1;
    fn sbrk(change: isize) -> Pointer, else MAP_FAILED;
}

// On a 64-bit machine the two are the same, and musl may lack the name.
pub use mmap as mmap64;
