//! Reads the kernel's files for one process, from the real root or a stand-in.

use crate::log::log;
use crate::procfs::{Scanner, values};
use crate::sys::{self, Error, File, Input, Node, Result, Root, Thread};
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

/// Reads a whole file, and passes on its bytes in pieces.
pub type Fetch<'a> = &'a dyn Fn(&mut dyn FnMut(&[u8])) -> Result<()>;

/// Keeps a copy of each file, so that a capture holds the very bytes that its answers came from.
pub trait Recorder {
    /// The content of the file `name` in `directory`: the kept one, or else what `fetch` gives.
    fn record(&self, directory: &[u8], name: &str, fetch: Fetch) -> Result<&'static [u8]>;
}

/// A recorded file, and what is still to be read of it.
struct Recorded(&'static [u8], &'static [u8]);

impl Input for Recorded {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let count = buffer.iter_mut().zip(self.1).map(|(to, from)| *to = *from).count();
        self.1 = self.1.get(count..).unwrap_or_default();
        Ok(count)
    }

    fn rewind(&mut self) -> Result<()> {
        self.1 = self.0;
        Ok(())
    }
}

pub struct Probe {
    pub recorder: Option<&'static dyn Recorder>,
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
        Self { recorder: None, root, thread, process }
    }

    /// Whether a system call may stand in for a file: it describes the same machine, and
    /// nobody is recording the files.
    pub fn is_live(&self) -> bool {
        self.recorder.is_none() && self.root().is_ok_and(Root::is_real)
    }

    /// Whether it looks at the calling process, as the queries do.
    pub fn is_plain(&self) -> bool {
        self.recorder.is_none() && !matches!(self.thread, Thread::Of(_))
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
        self.scan_and_log(place, &mut |file| parser(file).map(|value| parsed = Ok(value)))
            .and(parsed)
    }

    #[inline(never)]
    fn scan_and_log(
        &self,
        place: Place,
        parser: &mut dyn FnMut(&mut Scanner) -> Result<()>,
    ) -> Result<()> {
        self.scan(place, parser).inspect_err(|error| match error {
            Error::Absent => log!(Trace, "{place} is {error}"),
            _ => log!(Info, "Cannot read {place}: {error}"),
        })
    }

    // Neither generic nor inlined, so that the buffer is in one frame and the code in one place.
    #[inline(never)]
    fn scan(&self, place: Place, parser: &mut dyn FnMut(&mut Scanner) -> Result<()>) -> Result<()> {
        let mut buffer = [0; BUFFER];
        let (mut file, mut recorded);
        let input: &mut dyn Input = if let Some(content) = self.record(place).transpose()? {
            recorded = Recorded(content, content);
            &mut recorded
        } else {
            file = self.root()?.open(place.spell(&mut buffer)?)?;
            &mut file
        };
        let mut scanner = Scanner::new(input, &mut buffer);
        scanner.parse(parser)?;
        match scanner.first_line() {
            line @ [_, ..] if line.len() <= 64 => log!(Trace, "Read {place}: {}", Escaped(line)),
            _ => log!(Trace, "Read {place}"),
        }
        Ok(())
    }

    fn record(&self, place: Place) -> Option<Result<&'static [u8]>> {
        Some(self.recorder?.record(place.0, place.1, &|take| {
            let (mut file, mut buffer) = (self.open(place)?, [0; BUFFER]);
            while let count @ 1.. = file.read(&mut buffer)? {
                take(buffer.get(..count).unwrap_or_default());
            }
            Ok(())
        }))
    }

    pub fn has(&self, file: Place) -> Result<bool> {
        self.record(file);
        sys::optional(self.node(file)).map(|node| node.is_some())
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
