//! The calls that seek, and so may go back to the start of a view.

use super::{borrow, borrow_from};
use crate::files::{self, OpenView};
use crate::sys::unsupported;
use core::ffi::{c_int, c_long, c_void};
use libc::{FILE, SEEK_CUR, off_t};
use oslimits::internal::KeepErrno;

/// Defines the calls that take an offset, whose type differs on 32-bit machines.
macro_rules! wrap_with_offset {
    ($offset:ty: $lseek:ident, $fseeko:ident) => {
        wrap!(
            $lseek: fn(file: c_int, to: $offset, from: c_int) -> $offset,
            else unsupported(-1),
            |real| {
                let position = real(file, to, from);
                let only_asks = to == 0 && from == SEEK_CUR;
                if position == 0 && !only_asks {
                    refresh(file);
                }
                position
            }
        );
        wrap_with_offset!($offset: $fseeko);
    };
    ($offset:ty: $fseek:ident) => {
        wrap!(
            $fseek: fn(stream: *mut FILE, to: $offset, from: c_int) -> c_int,
            else unsupported(-1),
            |real| sought(stream, real(stream, to, from))
        );
    };
}

wrap_with_offset!(off_t: lseek, fseeko);
wrap_with_offset!(i64: lseek64, fseeko64);
wrap_with_offset!(c_long: fseek);

wrap!(
    fsetpos, fsetpos64: fn(stream: *mut FILE, position: *const c_void) -> c_int,
    else unsupported(-1),
    |real| sought(stream, real(stream, position))
);

wrap!(rewind: fn(stream: *mut FILE) -> (), else unsupported(()), |real| {
    real(stream);
    refresh_stream(stream)
});

/// # Safety
///
/// `file` must be the wrapper's argument.
unsafe fn refresh(file: c_int) {
    // SAFETY: the borrow ends here.
    if let Some(view) = unsafe { borrow(file) }.and_then(OpenView::behind) {
        view.rewound();
    }
}

/// # Safety
///
/// `status` must be the result of seeking in `stream`.
unsafe fn sought(stream: *mut FILE, status: c_int) -> c_int {
    if status == 0 {
        // SAFETY: the stream is open, as the seek worked.
        unsafe { refresh_stream(stream) };
    }
    status
}

/// Gives fresh figures to a stream that is at the start of a view.
///
/// # Safety
///
/// `stream` must be null or open.
#[inline(never)]
pub unsafe fn refresh_stream(stream: *mut FILE) {
    // SAFETY: the caller vouches for the stream, and the borrow ends here.
    unsafe {
        if files::any_view_was_opened()
            && let Some(file) = borrow_from(stream)
            && let Some(view) = OpenView::behind(file)
        {
            let _errno = KeepErrno::save();
            // This drops what stdio has read ahead, and moves the descriptor back by as much.
            libc::fflush(stream);
            if rustix::fs::tell(file) == Ok(0) {
                view.rewound();
            }
        }
    }
}
