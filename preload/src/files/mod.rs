//! Views of the kernel's files.
//!
//! A view is a file in memory. It takes the place of the real one once, before `open` returns.
//! From then on the descriptor is the program's, to duplicate, share or reuse. We only rewrite the
//! file's text, whenever it is rewound or read from the start.

pub mod hints;
pub mod polled;
mod render;
mod topology;
mod view;

use crate::formats::paths::{Kind, Named};
use crate::settings::Switch;
use crate::text::Output;
use crate::{sandbox, sys};
use oslimits::internal::KeepErrno;
use render::{Figures, render};
use rustix::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use rustix::fs::{self, Mode, OFlags, RawMode};
use view::{View, reopen};

/// Writable by all, so that a program that has since changed its user can still refresh it. Nobody
/// else can reach the file. The sticky bit has no effect, and marks the file as a view.
const MODE: Mode = Mode::from_raw_mode(0o1666);

/// This rules out nearly every other file, and costs far less than reading the file's name.
#[inline]
pub fn looks_like_a_view(is_unlinked: bool, mode: RawMode) -> bool {
    is_unlinked && Mode::from_raw_mode(mode) == MODE
}

/// Puts the view in place of a file that the program has just opened, if a limit calls for that.
#[cold]
#[inline(never)]
pub fn show_view(named: Named, file: BorrowedFd, is_stream: bool) -> Option<()> {
    let _errno = KeepErrno::save();
    let view = match Switch::FileViews.is_on().then_some(named)? {
        Named::Alike => View::of_real_file(file)?,
        Named::Descriptor => View::of_memory_file(OpenView::recognise(file.as_raw_fd())?.0)?,
    };
    // The other lines of a status follow what the program does, so no read may get an old text. We
    // cannot promise that of a stream, which therefore keeps the real file.
    let figures = (!is_stream || view.kind != Kind::Status).then(|| Figures::of(&view))??;
    let flags = fs::fcntl_getfl(file).ok()?;
    if flags.intersects(OFlags::ACCMODE | OFlags::PATH) {
        return None;
    }
    let text = render(&view, Some(&figures))?;
    fs::fchmod(&text, MODE).ok()?;
    sys::replace(file, &reopen(text.as_fd(), flags & OFlags::NONBLOCK)?)?;
    note_written(file, view.kind);
    Some(())
}

/// Spares a read that follows at once a second refresh. A status is always refreshed, as it must show
/// what the program has done in between.
fn note_written(file: BorrowedFd, kind: Kind) {
    hints::note_view(file.as_raw_fd());
    hints::note_fresh((kind != Kind::Status).then(|| file.as_raw_fd()));
}

/// A descriptor of the program's that seems to hold a view.
#[derive(Clone, Copy)]
pub struct OpenView(BorrowedFd<'static>);

impl OpenView {
    #[inline]
    pub fn behind(file: RawFd) -> Option<Self> {
        hints::may_be_a_view(file).then(|| Self::recognise(file))?
    }

    /// Asks the kernel, whatever the hints say, and corrects them.
    #[inline(never)]
    pub fn recognise(file: RawFd) -> Option<Self> {
        let file = sys::borrow(file).filter(|_| !sandbox::is_closed())?;
        let is_view =
            fs::fstat(file).is_ok_and(|it| looks_like_a_view(it.st_nlink == 0, it.st_mode));
        hints::correct(file.as_raw_fd(), is_view);
        is_view.then_some(Self(file))
    }

    #[inline(never)]
    pub fn real_file(self) -> Option<OwnedFd> {
        View::of_memory_file(self.0)?.open_real()
    }

    pub fn is_at_start(self) -> bool {
        fs::tell(self.0) == Ok(0)
    }

    /// Refreshes a view that has been rewound. The program may go on to read it in ways that we do not see.
    #[inline(never)]
    pub fn rewound(self) {
        if let Some((kind, _)) = self.refresh() {
            note_written(self.0, kind);
        }
    }

    /// Refreshes a view that is about to be read at its own position, if that is the start.
    #[inline(never)]
    pub fn before_read(self) {
        if !hints::take_fresh(self.0.as_raw_fd()) && self.is_at_start() {
            self.refresh();
        }
    }

    /// Writes the current figures over the old ones. Returns a file with the same text, which
    /// no other thread can be writing to.
    #[inline(never)]
    pub fn refresh(self) -> Option<(Kind, OwnedFd)> {
        let _errno = KeepErrno::save();
        // Another thread may reuse the number at any moment, so we take hold of the file first and check
        // it afterwards. Closing a duplicate would drop the program's locks, and closing an `O_PATH` does not.
        let held = reopen(self.0, OFlags::PATH)?;
        let view = View::of_memory_file(held.as_fd())?;
        let text = render(&view, Figures::of(&view).as_ref())?;
        overwrite(held, &text).map(|()| (view.kind, text))
    }
}

#[inline(never)]
fn overwrite(target: OwnedFd, text: &OwnedFd) -> Option<()> {
    let mut output = Output::over(reopen(target.as_fd(), OFlags::WRONLY)?)?;
    drop(target);
    output.copy(reopen(text.as_fd(), OFlags::RDONLY)?)?;
    output.finish().map(drop)
}
