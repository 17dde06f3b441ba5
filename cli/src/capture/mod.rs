//! `oslimits capture`

mod redact;

use crate::case::Case;
use crate::show::Status;
use crate::target::Target;
use oslimits::internal::{Fetch, ReadError, Recorder};
use oslimits::report::{Controller, Snapshot};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;

/// The variables that change the answers, and the file that a capture keeps them in.
pub const VARIABLES: [&str; 3] =
    ["OSLIMITS_OPTIONS", "OSLIMITS_ACTIVE_PROCESSOR_COUNT", "OSLIMITS_MEMORY_LIMIT"];
pub const ENVIRONMENT_FILE: &[u8] = b"proc/self/environ";

/// Write all that the answers rest on to standard output, as a .case file for a bug report
///
/// The paths and options of mounts that have nothing to do with cgroups are left out.
/// Cgroup names, the ids of their processes and our own variables are in it.
#[derive(clap::Args)]
pub struct Capture {
    #[command(flatten)]
    target: Target,
}

impl Capture {
    pub fn run(&self, out: &mut impl Write) -> anyhow::Result<()> {
        let files: &'static Files = Box::leak(Box::default());
        // Asks all that any command asks, so that each of them can be replayed.
        let snapshot = self.target.inspect(|inspector| {
            let inspector = inspector.recording(files);
            inspector.for_each_level(Controller::Memory, |_, _| {});
            inspector.for_each_level(Controller::Cpu, |_, _| {});
            Status::read(&inspector).snapshot
        })?;
        let expected = [
            ("physical_memory", snapshot.physical_memory),
            ("available_memory", snapshot.available_memory),
            ("processor_count", snapshot.processor_count.into()),
        ];
        Ok(files.to_case(&snapshot).write(out, &expected)?)
    }
}

/// Each file as it was first read, by its path in the capture.
#[derive(Default)]
struct Files(RefCell<BTreeMap<Vec<u8>, Content>>);

type Content = Result<&'static [u8], ReadError>;

impl Recorder for Files {
    fn record(&self, directory: &[u8], name: &str, fetch: Fetch) -> Content {
        // Whichever process was captured, it is the one that a replay sees as its own.
        let is_process =
            |rest: &[u8]| rest == b"thread-self" || rest.iter().all(u8::is_ascii_digit);
        let directory = if directory.strip_prefix(b"/proc/").is_some_and(is_process) {
            b"/proc/self"
        } else {
            directory
        };
        let names = directory.split(|&byte| byte == b'/').filter(|name| !name.is_empty());
        let path = names.chain([name.as_bytes()]).collect::<Vec<_>>().join(&b'/');
        *self.0.borrow_mut().entry(path).or_insert_with(|| {
            let mut content = Vec::new();
            fetch(&mut |piece| content.extend(piece)).map(|()| &*content.leak())
        })
    }
}

impl Files {
    fn to_case(&self, snapshot: &Snapshot) -> Case {
        let mut case = Case::default();
        for (path, content) in
            self.0.borrow().iter().filter(|(_, content)| **content != Err(ReadError::Absent))
        {
            case.files
                .insert(path.clone(), content.ok().map(|content| redact::redact(path, content)));
        }
        // Without `/proc` the host's memory came from a system call, which a replay cannot repeat.
        let (total, available) =
            (snapshot.host.physical_memory / 1024, snapshot.host.available_memory / 1024);
        let meminfo = case.files.entry(b"proc/meminfo".into()).or_default();
        meminfo.get_or_insert_with(|| {
            format!("MemTotal: {total} kB\nMemAvailable: {available} kB\n").into()
        });

        let entry = |name: &str| {
            Some([name.as_bytes(), b"=", std::env::var_os(name)?.as_bytes(), b"\0"].concat())
        };
        let environment: Vec<u8> = VARIABLES.into_iter().filter_map(entry).flatten().collect();
        if !environment.is_empty() {
            case.files.insert(ENVIRONMENT_FILE.into(), Some(environment));
        }
        case
    }
}
