//! Reads the kernel's files for one process, from the real root or a stand-in.

use super::process::Process;
use super::recording::{Fetch, TakeContent};
use super::{FilePath, Recorded, Recorder, Scanner};
use crate::base::text::Escaped;
use crate::base::{Error, HostMemory, Result, optional};
use crate::log::{self, log};
use crate::sys::{File, Input, Label, Node, Root, Scratch, kept};
use core::cell::{Cell, OnceCell};

/// Linux's `PATH_MAX`, and the most that one read of a `/proc` file returns on 4 KiB pages.
/// One buffer holds the path until the file is open, and then its content.
type Buffer = Scratch<[u8; 4096]>;

/// Reads an input through a buffer.
type Consumer<'a> = &'a mut dyn FnMut(&mut dyn Input, &mut [u8]) -> Result<()>;
type Parser<'a> = &'a mut dyn FnMut(&mut Scanner) -> Result<()>;

/// The kernel's files, as they describe one process.
pub struct Files {
    pub recorder: Option<&'static dyn Recorder>,
    /// Whether a newly opened file may be kept open. Files that are already kept are used either
    /// way.
    pub adds_to_kept: bool,
    /// While [`kept::losses`] is this, no file is opened, and those that are not kept count as absent.
    pub sealed_at: Option<u32>,
    /// How often a cgroup's file was not there. It wraps around.
    pub absences: Cell<u16>,
    /// If the root cannot be opened, every read fails as that did.
    root: Result<Root>,
    pub(super) process: Process,
    /// Read when it is first needed, and once.
    pub(super) host_memory: OnceCell<Result<HostMemory>>,
}

impl Files {
    /// The files of the calling process.
    pub fn new(
        root: Result<Root>,
        recorder: Option<&'static dyn Recorder>,
        adds_to_kept: bool,
    ) -> Self {
        let process = Process::calling(root.as_ref().is_ok_and(Root::is_real));
        let (absences, host_memory) = Default::default();
        Self { recorder, adds_to_kept, sealed_at: None, absences, root, process, host_memory }
    }

    /// Switches to the files of another process.
    pub fn describe(&mut self, pid: u32) {
        self.process = Process::other(pid);
    }

    /// Whether a system call may stand in for a file: it describes the same machine, and
    /// nobody is recording the files.
    pub fn is_live(&self) -> bool {
        self.recorder.is_none() && self.root.as_ref().is_ok_and(Root::is_real)
    }

    /// Whether these are the calling process's, as the queries read them.
    pub fn is_own(&self) -> bool {
        self.recorder.is_none() && self.process.is_calling()
    }

    pub fn process(&self) -> &Process {
        &self.process
    }

    pub fn is_sealed(&self) -> bool {
        self.sealed_at.is_some_and(|losses| losses == kept::losses())
    }

    fn root(&self) -> Result<&Root> {
        self.root.as_ref().map_err(|&error| error)
    }

    /// A file in the process's directory under `/proc`.
    pub fn of_process<'a>(&'a self, name: &'a str) -> FilePath<'a> {
        self.process.file(name)
    }

    /// What `parser` makes of a file. A file that is blank is [`Error::Absent`].
    pub fn read<T>(
        &self,
        file: &FilePath,
        mut parser: impl FnMut(&mut Scanner) -> Result<T>,
    ) -> Result<T> {
        let mut parsed = Err(Error::Absent);
        self.scan(file, &mut |scanner| parser(scanner).map(|value| parsed = Ok(value))).and(parsed)
    }

    // Not generic, so that there is one copy of it.
    fn scan(&self, file: &FilePath, parser: Parser) -> Result<()> {
        let mut buffer = Buffer::claim()?;
        let (is_traced, mut first_line) = (log::is_on(log::Level::Trace), 0);
        let outcome = self.with_input(file, &mut buffer, &mut |input, buffer| {
            let mut scanner = Scanner::new(input, buffer);
            scanner.parse(&mut *parser)?;
            first_line = if is_traced { scanner.first_line().len() } else { 0 };
            Ok(())
        });
        if is_traced || outcome.is_err() {
            log_read(file, outcome, buffer.get(..first_line).unwrap_or_default());
        }
        outcome
    }

    /// Has `take` read the file from its record, its kept descriptor or a new one.
    #[inline(never)]
    fn with_input(&self, file: &FilePath, buffer: &mut Buffer, take: Consumer) -> Result<()> {
        let mut from_record = |content: &[u8]| take(&mut Recorded::new(content), &mut **buffer);
        if let Some(outcome) = self.record(file, &mut from_record) {
            return outcome;
        }
        let label = self.label(file);
        if let Some(mut kept) = label.and_then(kept::find) {
            match take(&mut kept, &mut **buffer) {
                // Its cgroup has been removed, its process is gone, or the program has closed it.
                Err(Error::Os(libc::ENODEV | libc::ESRCH | libc::EBADF)) => kept.give_up(),
                outcome => return outcome,
            }
        }
        let mut opened = self.open_with(file, buffer)?;
        let outcome = take(&mut opened, &mut **buffer);
        if let (Some(label), true) = (label, self.adds_to_kept) {
            kept::keep(label, opened);
        }
        outcome
    }

    /// Passes `take` the file from its kept descriptor or a new one, if it can be opened.
    pub fn with_open<T>(
        &self,
        file: &FilePath,
        take: impl FnOnce(Option<&mut dyn Input>) -> T,
    ) -> T {
        match self.label(file).and_then(kept::find) {
            Some(mut kept) => take(Some(&mut kept)),
            None => take(self.open(file).as_mut().ok().map(|file| file as &mut dyn Input)),
        }
    }

    fn label(&self, file: &FilePath) -> Option<Label> {
        (kept::is_on() && self.is_own()).then_some(())?;
        let label = file.label(|| self.process.id())?;
        // A stand-in's file and the real one can both be in use.
        Some(Label { key: label.key ^ u64::from(self.is_live()) << 1, ..label })
    }

    /// Opens a file that a later read may need, when there may be no descriptor left for it.
    pub fn keep_open(&self, file: &FilePath) -> Result<()> {
        if let Some(label) = self.label(file).filter(|&label| kept::find(label).is_none())
            && let Some(opened) = optional(self.open(file))?
        {
            kept::keep(label, opened);
        }
        Ok(())
    }

    fn record(&self, file: &FilePath, take: TakeContent) -> Option<Result<()>> {
        let fetch: Fetch = &|take| {
            let mut buffer = Buffer::claim()?;
            let mut opened = self.open_with(file, &mut buffer)?;
            while let count @ 1.. = opened.read(&mut *buffer)? {
                take(buffer.get(..count).unwrap_or_default());
            }
            Ok(())
        };
        Some(self.recorder?.record(file.directory, file.name, fetch, take))
    }

    pub fn has(&self, file: &FilePath) -> Result<bool> {
        match self.record(file, &mut |_| Ok(())).map(optional) {
            Some(Ok(content)) => Ok(content.is_some()),
            _ if self.label(file).and_then(kept::find).is_some() => Ok(true),
            _ => optional(self.node(file)).map(|node| node.is_some()),
        }
    }

    pub fn open(&self, file: &FilePath) -> Result<File> {
        self.open_with(file, &mut Buffer::claim()?)
    }

    #[inline(never)]
    fn open_with(&self, file: &FilePath, buffer: &mut Buffer) -> Result<File> {
        if self.is_sealed() {
            return Err(Error::Absent);
        }
        let (root, path) = (self.root()?, file.spell(&mut **buffer)?);
        root.open(path).map_err(|error| {
            // The kernel reports `EMFILE` before it checks whether the file exists.
            let is_absent =
                error == Error::Os(libc::EMFILE) && matches!(root.node(path), Err(Error::Absent));
            if is_absent { Error::Absent } else { error }
        })
    }

    pub fn node(&self, file: &FilePath) -> Result<Node> {
        self.root()?.node(file.spell(&mut *Buffer::claim()?)?)
    }
}

#[cold]
#[inline(never)]
fn log_read(file: &FilePath, outcome: Result<()>, first_line: &[u8]) {
    match (outcome, first_line.len()) {
        (Ok(()), 1..=64) => log!(Trace, "Read {file}: {}", Escaped(first_line)),
        (Ok(()), _) => log!(Trace, "Read {file}"),
        (Err(error @ Error::Absent), _) => log!(Trace, "{file} is {error}"),
        (Err(error), _) => log!(Info, "Cannot read {file}: {error}"),
    }
}
