//! The kernel's files, each read only once, so that all of a command's figures agree.

use oslimits::internal::{Fetch, ReadError, Recorder};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

pub type Content = Result<Rc<[u8]>, ReadError>;
/// Each file as it was first read, by its path in a capture.
pub type Contents = BTreeMap<Vec<u8>, Content>;

#[derive(Clone, Default)]
pub struct Files(Rc<RefCell<Contents>>);

thread_local! {
    static LENT: RefCell<Files> = RefCell::default();
}

/// The library needs a `'static` recorder. This one records into whichever files are in `LENT`.
struct IntoLent;

impl Files {
    /// Makes `content` stand in for a file, which is given by its path in a capture.
    pub fn insert(&self, path: &[u8], content: &[u8]) {
        self.0.borrow_mut().insert(path.into(), Ok(content.into()));
    }

    /// Passes `look` a recorder that reads through these files until `look` returns.
    pub(super) fn lend<T>(&self, look: impl FnOnce(&'static dyn Recorder) -> T) -> T {
        let outer = LENT.replace(self.clone());
        let seen = look(&IntoLent);
        LENT.set(outer);
        seen
    }

    pub fn into_contents(self) -> Contents {
        self.0.take()
    }

    pub(super) fn get_or_read(
        &self,
        directory: &[u8],
        name: &str,
        read: impl FnOnce() -> Result<Vec<u8>, ReadError>,
    ) -> Content {
        // Files of any process are kept under `/proc/self`, where a replay looks for them.
        let is_process =
            |rest: &[u8]| rest == b"thread-self" || rest.iter().all(u8::is_ascii_digit);
        let directory = if directory.strip_prefix(b"/proc/").is_some_and(is_process) {
            b"/proc/self"
        } else {
            directory
        };
        let mut path = [b"/", directory, b"/", name.as_bytes()].concat();
        path.dedup_by(|byte, before| [*before, *byte] == *b"//");
        path.remove(0);
        self.0.borrow_mut().entry(path).or_insert_with(|| read().map(Rc::from)).clone()
    }
}

impl Recorder for IntoLent {
    fn record(
        &self,
        directory: &[u8],
        name: &str,
        fetch: Fetch,
        take: &mut dyn FnMut(&[u8]) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        let read = || {
            let mut content = Vec::new();
            fetch(&mut |piece| content.extend(piece)).map(|()| content)
        };
        take(&LENT.with_borrow(|files| files.get_or_read(directory, name, read))?)
    }
}
