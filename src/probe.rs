//! Reads the kernel's files for one process, from the real root or a stand-in.

use crate::log::log;
use crate::procfs::{Scanner, values};
use crate::sys::{self, Error, File, Node, Result, Root, Thread};
use crate::text::Escaped;
use core::ffi::CStr;
use core::fmt::{self, Write};

/// Linux's `PATH_MAX`, and the most that one read of a `/proc` file returns on 4 KiB pages.
/// One buffer of this size holds the path until the file is open, and then its content.
const BUFFER: usize = 4096;

/// A file, as its directory and its name. An empty name means the directory itself.
#[derive(Clone, Copy)]
pub struct Place<'a>(pub &'a [u8], pub &'a str);

impl Place<'_> {
    fn spell<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b CStr> {
        let Self(directory, name) = *self;
        let slash = if name.is_empty() && !directory.is_empty() { "" } else { "/" };
        let mut len = 0;
        for part in [directory, slash.as_bytes(), name.as_bytes(), b"\0"] {
            buffer.get_mut(len..len + part.len()).ok_or(Error::PathTooLong)?.copy_from_slice(part);
            len += part.len();
        }
        CStr::from_bytes_with_nul(buffer.get(..len).unwrap_or_default()).or(Err(Error::Garbled))
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", Escaped(self.0), self.1)
    }
}

pub struct Probe {
    /// If the root cannot be opened, every read fails as that did.
    root: Result<Root>,
    thread: Thread,
    /// The process's directory under `/proc`.
    process: arrayvec::ArrayString<20>,
}

impl Probe {
    /// Looks at the calling process.
    pub fn own(root: Result<Root>) -> Self {
        let exited = root.as_ref().is_ok_and(Root::is_real) && sys::main_thread_has_exited();
        Self::new(root, if exited { Thread::Calling } else { Thread::Main })
    }

    pub fn new(root: Result<Root>, thread: Thread) -> Self {
        let mut process = arrayvec::ArrayString::new();
        // The longest of these fits.
        let _ = match thread {
            Thread::Main => process.write_str("/proc/self"),
            Thread::Calling => process.write_str("/proc/thread-self"),
            Thread::Of(pid) => write!(process, "/proc/{pid}"),
        };
        Self { root, thread, process }
    }

    /// Whether system calls describe the same machine as the files.
    pub fn is_live(&self) -> bool {
        self.root().is_ok_and(Root::is_real)
    }

    fn root(&self) -> Result<&Root> {
        self.root.as_ref().map_err(|&error| error)
    }

    pub fn thread(&self) -> Thread {
        self.thread
    }

    pub fn process_file<'a>(&'a self, name: &'a str) -> Place<'a> {
        Place(self.process.as_bytes(), name)
    }

    /// Always our own mounts: the kernel prints any process's cgroup as our namespace sees it.
    pub fn mountinfo(&self) -> Place<'_> {
        match self.thread {
            Thread::Of(_) => Place(b"/proc/self", "mountinfo"),
            _ => self.process_file("mountinfo"),
        }
    }

    pub fn pid(&self) -> Result<u64> {
        match self.thread {
            Thread::Of(pid) => Ok(pid.into()),
            _ if self.is_live() => Ok(sys::process_id().into()),
            _ => {
                let status = self.process_file("status");
                let [group, pid] =
                    self.read(status, |file| values::keyed(file, ["Tgid", "Pid"]))?;
                group.or(pid).ok_or(Error::Absent)
            }
        }
    }

    pub fn read<T>(
        &self,
        place: Place,
        mut parser: impl FnMut(&mut Scanner) -> Result<T>,
    ) -> Result<T> {
        let mut parsed = Err(Error::Absent);
        let outcome = self.scan(place, &mut |file| parser(file).map(|value| parsed = Ok(value)));
        match outcome {
            Ok(()) => {}
            Err(Error::Absent) => log!(Trace, "{place} is absent or empty"),
            Err(error) => log!(Info, "Cannot read {place}: {error}"),
        }
        outcome.and(parsed)
    }

    // Neither generic nor inlined, so that the buffer is in one frame and the code in one place.
    #[inline(never)]
    fn scan(&self, place: Place, parser: &mut dyn FnMut(&mut Scanner) -> Result<()>) -> Result<()> {
        let mut buffer = [0; BUFFER];
        let mut file = self.root()?.open(place.spell(&mut buffer)?)?;
        let mut scanner = Scanner::new(&mut file, &mut buffer);
        scanner.parse(parser)?;
        match scanner.first_line() {
            line @ [_, ..] if line.len() <= 64 => log!(Trace, "Read {place}: {}", Escaped(line)),
            _ => log!(Trace, "Read {place}"),
        }
        Ok(())
    }

    #[inline(never)]
    pub fn open(&self, place: Place) -> Result<File> {
        self.root()?.open(place.spell(&mut [0; BUFFER])?)
    }

    #[inline(never)]
    pub fn node(&self, place: Place) -> Result<Node> {
        self.root()?.node(place.spell(&mut [0; BUFFER])?)
    }
}
