//! Views in an epoll set.
//!
//! epoll takes the kernel's files and refuses a file in memory. So the real file joins the set in
//! the view's place, under a descriptor of ours that is closed with the view. Nothing reads such a
//! *stand-in*, so we store the view's number in its file position. Unlike a table of ours, that stays
//! right after a `fork`, and whatever the program has closed.

use super::OpenView;
use super::hints::Descriptors;
use super::view::View;
use crate::{sandbox, sys};
use rustix::fd::{AsRawFd, IntoRawFd, RawFd};
use rustix::fs::{self, SeekFrom};
use rustix::io;

/// Above the numbers that programs choose for themselves, such as bash's 255.
const LOWEST_STAND_IN: RawFd = 512;

/// Every number that a stand-in has had.
static STAND_INS: Descriptors = Descriptors::empty();

/// A position far beyond the end of any real file that has a view, and that `/sys` allows.
fn mark(view: RawFd) -> u64 {
    0x6f70_0000 + view as u64
}

#[inline(never)]
fn find(view: RawFd) -> Option<RawFd> {
    let is_it = |file| fs::tell(file) == Ok(mark(view)) && View::of_real_file(file).is_some();
    STAND_INS.members().map(|it| it as RawFd).find(|&it| sys::borrow(it).is_some_and(is_it))
}

/// The descriptor to give to `epoll_ctl` in place of `file`, if that holds a view.
#[cold]
#[inline(never)]
pub fn stand_in(file: RawFd) -> Option<RawFd> {
    let view = OpenView::behind(file)?;
    find(file).or_else(|| {
        let real = view.real_file()?;
        let real = io::fcntl_dupfd_cloexec(&real, LOWEST_STAND_IN).unwrap_or(real);
        fs::seek(&real, SeekFrom::Start(mark(file))).ok()?;
        STAND_INS.insert(real.as_raw_fd() as usize);
        Some(real.into_raw_fd())
    })
}

/// Closes the stand-in of a view that is being closed, which takes it out of every epoll set.
#[inline(never)]
pub fn release(view: RawFd) -> Option<()> {
    (!STAND_INS.is_empty() && !sandbox::is_closed()).then(|| find(view))?.map(sys::close)
}
