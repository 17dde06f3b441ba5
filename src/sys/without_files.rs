//! Systems without `/proc` and cgroups. Every file is absent, which leaves the host's figures and
//! the overrides, so no code outside `sys` needs to know the system.

use super::c_runtime::errno_location;
use super::{Input, KeepErrno, Node};
use crate::base::{Error, Result};
use core::ffi::{CStr, c_int};

/// The directory that stands for `/`. No other can be put in its place.
pub struct Root;

impl Root {
    pub const REAL: Self = Self;

    pub fn at(_directory: &CStr) -> Result<Self> {
        Err(Error::Absent)
    }

    pub fn is_real(&self) -> bool {
        true
    }

    pub fn open(&self, _path: &CStr) -> Result<File> {
        Err(Error::Absent)
    }

    pub fn node(&self, _path: &CStr) -> Result<Node> {
        Err(Error::Absent)
    }
}

/// No file can be opened, so this has no values.
pub enum File {}

impl File {
    pub fn next_subdirectory<T>(
        &self,
        _cursor: &mut u64,
        _take: impl FnOnce(&[u8]) -> T,
    ) -> Result<Option<T>> {
        match *self {}
    }
}

impl Input for File {
    fn read(&mut self, _buffer: &mut [u8]) -> Result<usize> {
        match *self {}
    }

    fn seek(&mut self, _offset: u64) -> Result<()> {
        match *self {}
    }
}

/// It matters only to the choice between two directories of `/proc`.
pub fn main_thread_has_exited(_process_id: u32) -> bool {
    false
}

/// It matters only to a relative path for [`Root::at`].
pub fn working_directory(_buffer: &mut [u8]) -> Option<usize> {
    None
}

/// Writes all of `bytes` to a descriptor of the C library that the caller keeps open.
pub fn write_all(descriptor: c_int, mut bytes: &[u8]) -> Result<()> {
    // Microsoft's C library would end the process.
    if descriptor < 0 {
        return Err(Error::Os(libc::EBADF));
    }
    let _errno = KeepErrno::save();
    while !bytes.is_empty() {
        let count = bytes.len().min(c_int::MAX as usize);
        // SAFETY: `count` bytes are readable.
        let written = unsafe { libc::write(descriptor, bytes.as_ptr().cast(), count as _) };
        match (written, last_error()) {
            (..0, Error::Os(libc::EINTR)) => {}
            (..0, error) => return Err(error),
            (0, _) => return Err(Error::Os(libc::EIO)),
            (written, _) => bytes = bytes.get(written as usize..).unwrap_or_default(),
        }
    }
    Ok(())
}

fn last_error() -> Error {
    // SAFETY: libc's `errno` location is valid for as long as the thread lives.
    Error::Os(unsafe { *errno_location() })
}

/// There are no change events.
pub enum Waker {}

impl Waker {
    pub fn open(_interval_millis: u32) -> Result<Self> {
        Err(Error::Os(libc::ENOSYS))
    }

    pub fn descriptor(&self) -> c_int {
        match *self {}
    }

    pub fn drain(&self) {
        match *self {}
    }

    pub fn watch(&mut self, _file: &File, _main_thread_has_exited: bool) -> bool {
        match *self {}
    }

    pub fn unwatch_all(&mut self) {
        match *self {}
    }
}

pub enum PressureWatch {}

impl PressureWatch {
    pub fn open(_path: &CStr, _request: &[u8], waker: &Waker) -> Result<Self> {
        match *waker {}
    }

    pub fn has_fired(&self) -> Result<bool> {
        match *self {}
    }

    pub fn close(self, _waker: &Waker) {
        match self {}
    }
}

/// There is no descriptor to keep.
pub mod kept {
    use super::File;
    use crate::sys::Label;

    pub fn is_on() -> bool {
        false
    }

    pub fn turn(_on: bool) {}

    pub fn turn_on_aside() {}

    pub fn losses() -> u32 {
        0
    }

    pub fn count_loss() {}

    pub fn give_up(_group: Option<u8>) {}

    pub fn find(_label: Label) -> Option<File> {
        None
    }

    pub fn keep(_label: Label, file: File) {
        match file {}
    }

    impl File {
        pub fn give_up(self) {
            match self {}
        }
    }
}

/// Systems that are not asked what this process has touched.
pub mod own_memory {
    use crate::sys::{Growth, Input, Page};
    use core::ops::Range;

    /// The smallest page size of any such system. It need not be exact, as no page is examined.
    pub fn page_size() -> usize {
        4096
    }

    pub fn growth() -> Option<Growth> {
        None
    }

    /// Windows charges pages when they are committed, so the headroom already leaves them out.
    pub enum PageTables {}

    impl PageTables {
        pub fn new() -> Option<Self> {
            None
        }

        pub fn walk(
            &mut self,
            _: Option<&mut dyn Input>,
            _: Range<usize>,
            _: &mut dyn FnMut(Page),
        ) {
            match *self {}
        }
    }
}
