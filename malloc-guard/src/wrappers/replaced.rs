//! Standard functions that the C library builds on `malloc`, `realloc` and `free`, where we count them.
//! An allocator may replace them with ones that bypass us, and only then do these wrappers count anything.
//!
//! The C library may lack the newer ones, so without a replacement we call `free` or `realloc` ourselves.
//! The program may have its own of those, and `black_box` keeps the compiler from calling ours directly.

use super::real::{self, Pointer};
use super::{blocks, malloc};
use crate::sys::{self, allocator, out_of_memory};
use core::ffi::{CStr, c_char};
use core::hint::black_box;
use core::mem::transmute;
use core::ptr::null_mut;
use oslimits_interpose::Next;

/// The address of the allocator's own function of this name.
macro_rules! replacement {
    ($name:ident) => {{
        static OWN: Next = Next::new();
        allocator::replacement(&OWN, stringify!($name))
    }};
}

macro_rules! freeing {
    ($($name:ident($($size:ident: $type:ty),+)),+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(block: Pointer, $($size: $type),+) {
            type Real = unsafe extern "C" fn(Pointer, $($type),+);
            // SAFETY: a function of this name has this signature. These are the caller's arguments,
            // and `free` takes any block that it takes.
            unsafe {
                let Some(real) = replacement!($name) else {
                    return black_box(malloc::free as unsafe extern "C" fn(Pointer))(block);
                };
                if blocks::may_matter(block) {
                    blocks::take_back(block);
                }
                transmute::<usize, Real>(real.get())(block, $($size),+);
            }
        }
    )+};
}

freeing!(free_sized(bytes: usize), free_aligned_sized(alignment: usize, bytes: usize));

#[unsafe(no_mangle)]
unsafe extern "C" fn strdup(text: *const c_char) -> Pointer {
    // SAFETY: this is the caller's C string, and the copy is a new block.
    unsafe {
        // mimalloc's `strdup` and `strndup` accept null.
        if replacement!(strdup).is_none() || sys::is_off() || text.is_null() {
            return real::strdup(text);
        }
        blocks::hand_out(CStr::from_ptr(text).count_bytes() + 1, || real::strdup(text))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strndup(text: *const c_char, most: usize) -> Pointer {
    // SAFETY: the caller's text is read up to its end or for `most` bytes, and the copy is a new block.
    unsafe {
        if replacement!(strndup).is_none() || sys::is_off() || text.is_null() {
            return real::strndup(text, most);
        }
        blocks::hand_out(libc::strnlen(text, most) + 1, || real::strndup(text, most))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn reallocarray(block: Pointer, count: usize, size: usize) -> Pointer {
    type Real = unsafe extern "C" fn(Pointer, usize, usize) -> Pointer;
    type Realloc = unsafe extern "C" fn(Pointer, usize) -> Pointer;
    // SAFETY: a function of this name has this signature, and these are the caller's arguments.
    unsafe {
        let real = replacement!(reallocarray).map(|real| transmute::<usize, Real>(real.get()));
        match (real, count.checked_mul(size)) {
            (Some(real), Some(bytes)) if !sys::is_off() => {
                blocks::resize(block, bytes, || real(block, count, size))
            }
            (Some(real), _) => real(block, count, size),
            (None, Some(bytes)) => black_box(malloc::realloc as Realloc)(block, bytes),
            (None, None) => out_of_memory(null_mut()),
        }
    }
}
