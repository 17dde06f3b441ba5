//! Feeding a fuzzer's bytes to the library as the kernel's files, from memory.

use oslimits::internal::{Fetch, ReadError, Recorder};
use std::cell::RefCell;
use std::sync::Once;

/// A file's path, of which only the end has to match, and its content.
pub type File<'a> = (&'a [u8], &'a [u8]);

thread_local! {
    static FILES: RefCell<Vec<File<'static>>> = const { RefCell::new(Vec::new()) };
}

struct FromMemory;

impl Recorder for FromMemory {
    fn record(
        &self,
        directory: &[u8],
        name: &str,
        _: Fetch,
        take: &mut dyn FnMut(&[u8]) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        let content = FILES.with_borrow(|files| {
            let has_name = |path: &[u8]| {
                path.strip_suffix(name.as_bytes()).is_some_and(|rest| rest.ends_with(b"/"))
            };
            // Each level gets another of the files with that name, as long as there are more.
            let depth = directory.iter().filter(|&&byte| byte == b'/').count();
            let namesakes = files.iter().filter(|(path, _)| has_name(path));
            namesakes.take(depth).last().map(|(_, content)| *content).ok_or(ReadError::Absent)
        });
        take(content?)
    }
}

/// The files after the `-- path --` markers of a `.case` file, so that the layouts are seeds.
pub fn sections(input: &[u8]) -> Vec<File<'_>> {
    let mut files: Vec<File> = Vec::new();
    let (mut start, mut end) = (0, 0);
    for line in input.split_inclusive(|&byte| byte == b'\n') {
        end += line.len();
        match line.strip_prefix(b"-- ").and_then(|rest| rest.strip_suffix(b" --\n")) {
            Some(path) => {
                files.push((path, &[]));
                start = end;
            }
            None => {
                files.last_mut().into_iter().for_each(|(_, content)| *content = &input[start..end])
            }
        }
    }
    files
}

/// Passes `read` a recorder that serves `files` and no others.
pub fn serve(files: Vec<File>, read: impl FnOnce(&'static dyn Recorder)) {
    static EMPTY_ROOT: Once = Once::new();
    EMPTY_ROOT.call_once(|| {
        let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
        oslimits::set_root(Some(root.as_bytes())).unwrap();
    });
    // SAFETY: only the lifetime changes. The library keeps no recorded bytes once a call has
    // returned, and the list is emptied before the input goes.
    FILES.set(unsafe { std::mem::transmute::<Vec<File>, Vec<File<'static>>>(files) });
    read(&FromMemory);
    FILES.take();
}
