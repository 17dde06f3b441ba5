//! Systems without cgroups have no change events.

use super::{Error, File, Result};
use core::ffi::c_int;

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

    pub fn watch(&mut self, _file: &File) -> bool {
        match *self {}
    }

    pub fn unwatch_all(&mut self) {
        match *self {}
    }
}
