//! The exported functions. Each must be called as libc's of the same name.
//!
//! glibc's calls to itself bypass us, so every name that a program can be linked to has a wrapper.
//! A thread can be cancelled inside the real function, so no wrapper that calls a cancellation
//! point holds anything that must be dropped meanwhile.

/// Defines each of `names` with one body, in which `real` is the definition that it hides.
/// Where the C library has none, as musl has no `__open_2`, `missing` does the job instead: a
/// program that probes for a function finds ours, and counts on it.
macro_rules! wrap {
    ($($name:ident),+: fn $parameters:tt -> $result:ty, else $missing:expr, |$real:ident| $body:expr) => {
        wrap!($($name),+: fn $parameters -> $result, as $parameters, else $missing, |$real| $body);
    };
    (
        $($name:ident),+: fn $parameters:tt -> $result:ty, as $real_parameters:tt,
        else $missing:expr, |$real:ident| $body:expr
    ) => {$(
        #[unsafe(no_mangle)]
        #[allow(clippy::unused_unit, reason = "`rewind` returns nothing")]
        pub(super) unsafe extern "C" fn $name $parameters -> $result {
            static NEXT: crate::sys::Next = crate::sys::Next::new();
            type Real = unsafe extern "C" fn $real_parameters -> $result;
            let Some(address) = NEXT.get(stringify!($name)) else {
                #[allow(unused_unsafe, reason = "some of them only report an error")]
                // SAFETY: it hands the caller's arguments to a call of the same meaning.
                return unsafe { $missing };
            };
            // SAFETY: a function of this name has this signature.
            let $real = unsafe { core::mem::transmute::<usize, Real>(address.get()) };
            // SAFETY: the real function gets the caller's arguments, and a body uses a pointer
            // only as that function does.
            unsafe { $body }
        }
    )+};
}

mod affinity;
mod counts;
mod descriptors;
mod open;
mod read;
mod rewind;
mod status;
mod streams;
mod syscall;

use core::ffi::c_int;
use oslimits::internal::KeepErrno;
use rustix::fd::BorrowedFd;

/// # Safety
///
/// The result must not outlast the wrapper that was given or has made `descriptor`.
unsafe fn borrow<'a>(descriptor: c_int) -> Option<BorrowedFd<'a>> {
    // SAFETY: it is not -1, and if the program has closed it our calls fail as the program's will.
    (descriptor >= 0).then(|| unsafe { BorrowedFd::borrow_raw(descriptor) })
}

/// # Safety
///
/// As for [`borrow`], and `stream` must be null or open.
unsafe fn borrow_from<'a>(stream: *mut libc::FILE) -> Option<BorrowedFd<'a>> {
    // A stream in memory has no descriptor, and says so in `errno`.
    let _errno = KeepErrno::save();
    // SAFETY: the caller vouches for both.
    unsafe { borrow(libc::fileno(stream.as_mut()?)) }
}
