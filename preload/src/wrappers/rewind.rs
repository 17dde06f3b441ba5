//! The calls that go back to the start of a view.

use super::{borrow, borrow_from};
use crate::files::{self, OpenView};
use core::ffi::{c_int, c_long, c_void};
use libc::{FILE, SEEK_SET, off_t};

/// Defines the calls that take an offset, whose type differs on 32-bit machines.
macro_rules! wrap_with_offset {
    ($offset:ty: $lseek:ident, $pread:ident, $pread_chk:ident, $fseeko:ident) => {
        wrap!($lseek: fn(file: c_int, to: $offset, from: c_int) -> $offset, else -1, |real| {
            let position = real(file, to, from);
            if position == 0 && from == SEEK_SET {
                refresh(file);
            }
            position
        });

        wrap!(
            $pread: fn(file: c_int, buffer: *mut c_void, size: usize, at: $offset) -> isize,
            else -1,
            |real| {
                if at == 0 {
                    refresh(file);
                }
                real(file, buffer, size, at)
            }
        );

        wrap!(
            $pread_chk:
                fn(file: c_int, buffer: *mut c_void, size: usize, at: $offset, room: usize) -> isize,
            else -1,
            |real| {
                if at == 0 {
                    refresh(file);
                }
                real(file, buffer, size, at, room)
            }
        );

        wrap_with_offset!($offset: $fseeko);
    };
    ($offset:ty: $fseek:ident) => {
        wrap!($fseek: fn(stream: *mut FILE, to: $offset, from: c_int) -> c_int, else -1, |real| {
            if to == 0 && from == SEEK_SET {
                refresh_stream(stream);
            }
            real(stream, to, from)
        });
    };
}

wrap_with_offset!(off_t: lseek, pread, __pread_chk, fseeko);
wrap_with_offset!(i64: lseek64, pread64, __pread64_chk, fseeko64);
wrap_with_offset!(c_long: fseek);

wrap!(rewind: fn(stream: *mut FILE) -> (), else (), |real| {
    refresh_stream(stream);
    real(stream)
});

/// # Safety
///
/// `file` must be the wrapper's argument.
unsafe fn refresh(file: c_int) {
    // SAFETY: the borrow ends here.
    if let Some(view) = unsafe { borrow(file) }.and_then(OpenView::behind) {
        view.refresh();
    }
}

/// # Safety
///
/// `stream` must be open.
unsafe fn refresh_stream(stream: *mut FILE) {
    // SAFETY: the caller vouches for the stream, and the borrow ends here.
    unsafe {
        if files::any_view_was_opened()
            && let Some(view) = borrow_from(stream).and_then(OpenView::behind)
        {
            // Or stdio would serve the start again from its buffer.
            libc::fflush(stream);
            view.refresh();
        }
    }
}
