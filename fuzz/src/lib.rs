//! Feeding a fuzzer's bytes to the library as the kernel's files.

use oslimits::internal::{Fetch, ReadError, Recorder};
use oslimits::report::{Inspector, Report};
use std::sync::{Mutex, Once};

/// Chooses a file's bytes from the input, given its directory and its name.
pub type Choose = fn(&'static [u8], &[u8], &str) -> Option<&'static [u8]>;

struct Files(Mutex<Option<(&'static [u8], Choose)>>);

impl Recorder for Files {
    fn record(&self, directory: &[u8], name: &str, _: Fetch) -> Result<&'static [u8], ReadError> {
        let (input, choose) = self.0.lock().unwrap().unwrap();
        choose(input, directory, name).ok_or(ReadError::Absent)
    }
}

/// What follows the marker whose path ends in `name`, as in a `.case` file: the layouts are seeds.
pub fn section<'a>(input: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let find = |text: &[u8], part: &[u8]| text.windows(part.len()).position(|it| it == part);
    let marker = format!("/{name} --\n");
    let rest = &input[find(input, marker.as_bytes())? + marker.len()..];
    Some(&rest[..find(rest, b"\n-- ").unwrap_or(rest.len())])
}

/// Runs every parser and rule, and checks what holds whatever the files say.
pub fn inspect(input: &[u8], choose: Choose) {
    static FILES: Files = Files(Mutex::new(None));
    static EMPTY_ROOT: Once = Once::new();
    EMPTY_ROOT.call_once(|| {
        let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
        oslimits::set_root(Some(root.as_bytes())).unwrap();
    });
    // SAFETY: the library keeps no recorded bytes once a call has returned.
    *FILES.0.lock().unwrap() = Some((unsafe { &*std::ptr::from_ref(input) }, choose));

    let inspector = Inspector::own().recording(&FILES);
    let snapshot = inspector.snapshot();
    assert!(snapshot.available_memory <= snapshot.available_memory_with_cache);
    assert!(snapshot.available_memory_with_cache <= snapshot.physical_memory);
    assert!(snapshot.physical_memory <= snapshot.host.physical_memory);
    assert!(snapshot.processor_count >= 1);
    let report = if input.len().is_multiple_of(2) { Report::CrashLog } else { Report::Settings };
    assert!(inspector.report(report).to_string().is_ascii());
}
