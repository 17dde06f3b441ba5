//! The exported functions. Each must be called as libc's of the same name.
//!
//! glibc's calls to itself bypass us, so every name that a program can be linked to has a wrapper.
//! A thread can be cancelled inside the real function, so a wrapper holds nothing with a destructor
//! while it calls a cancellation point.

/// Defines wrappers, each of which may have several names. In the body, `real` is the function that the
/// wrapper hides. `as` gives that function's parameters if it is variadic.
///
/// The C library may lack the function, as musl lacks `__open_2`. A program that probes for it still
/// finds ours and counts on it, so `else` does the job instead. Without `else` the call fails with `ENOSYS`.
macro_rules! wrap {
    ($(
        fn $($name:ident),+ ($($parameters:tt)*) -> $result:ty $(as ($($variadic:tt)*))?
            = |$real:ident| $body:expr $(, else $missing:expr)?;
    )+) => {$(
        // The first of each pair in brackets counts, so the second is the default.
        wrap!(
            $($name)+: ($($parameters)*) -> $result, [$(($($variadic)*))? ($($parameters)*)],
            [$($missing,)? crate::sys::unsupported(-1),], |$real| $body
        );
    )+};
    (
        $($name:ident)+: $parameters:tt -> $result:ty, [$real_parameters:tt $($_parameters:tt)?],
        [$missing:expr, $($_missing:expr,)?], |$real:ident| $body:expr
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
mod status;
mod streams;
mod syscall;
