//! Living beside the compilers' sanitizers.

use crate::objects;
use core::ffi::c_char;

/// Whether the program has a sanitizer with an allocator of its own, built in or as a library.
pub fn has_sanitizer() -> bool {
    objects::find_first(b"__sanitizer_get_allocated_size").is_some()
}

/// AddressSanitizer ends a program in which another library comes before its own, for fear of being
/// bypassed. We pass every call on to it, so the check can go. Its runtime calls the first function of
/// this name for its default options.
#[unsafe(no_mangle)]
extern "C" fn __asan_default_options() -> *const c_char {
    c"verify_asan_link_order=0".as_ptr()
}
