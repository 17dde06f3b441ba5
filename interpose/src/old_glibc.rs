//! Lets the library load on an x86-64 glibc before 2.16.
//!
//! A dynamic linker that lacks a symbol version which a preload needs starts no program at all, and
//! `oslimits nri` cannot see which glibc an image has. So the linker sends our calls of the two newer
//! functions here. Arm needs none of this, as its first glibc is 2.17.

use core::arch::{asm, global_asm};
use core::ffi::{c_ulong, c_void};

global_asm!(".hidden __wrap_memcpy", ".hidden __wrap_getauxval");

/// `memcpy` needs glibc 2.14. `memmove` is in every glibc, and is as fast.
#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn __wrap_memcpy(_: *mut c_void, _: *const c_void, _: usize) -> *mut c_void {
    // This is assembly, as the compiler could turn a call of `memmove` back into one of `memcpy`. The
    // function is called through a pointer, so CET needs the `endbr64`.
    core::arch::naked_asm!("endbr64", "jmp qword ptr [rip + memmove@GOTPCREL]")
}

/// The address of a symbol, or 0 if the C library lacks it. The `@` with nothing after it asks for
/// no version, which GNU ld understands and lld does not.
macro_rules! if_present {
    ($name:literal) => {{
        let address;
        // SAFETY: this only reads the library's own table of addresses.
        unsafe {
            asm!(
                concat!(".weak optional_", $name),
                concat!(".symver optional_", $name, ", ", $name, "@"),
                concat!("mov {}, qword ptr [rip + optional_", $name, "@GOTPCREL]"),
                out(reg) address,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        address
    }};
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __wrap_getauxval(tag: c_ulong) -> c_ulong {
    type Real = extern "C" fn(c_ulong) -> c_ulong;
    let real: usize = if_present!("getauxval");
    // SAFETY: the function has this signature, and 0 is `None`.
    if let Some(real) = unsafe { core::mem::transmute::<usize, Option<Real>>(real) } {
        return real(tag);
    }
    let stack_end: *const *const c_ulong = if_present!("__libc_stack_end");
    // SAFETY: glibc's variable points at what the kernel put on the first stack: the count of the
    // arguments, pointers to them and to the variables, and then tags with values, up to a tag of 0.
    unsafe {
        let Some(count) = stack_end.as_ref() else { return 0 };
        let mut word = count.add(1);
        // `unsetenv` leaves more null pointers, so the first tag is known by being small.
        while !(1..4096).contains(&*word) {
            word = word.add(1);
        }
        while *word != 0 && *word != tag {
            word = word.add(2);
        }
        if *word == 0 { 0 } else { *word.add(1) }
    }
}
