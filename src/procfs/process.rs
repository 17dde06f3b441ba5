//! Which process the files describe, and where its directory is under `/proc`.

use super::{FilePath, Keeping};
use crate::sys;
use arrayvec::ArrayString;
use core::cell::OnceCell;
use core::fmt::Write;

pub struct Process {
    /// The id and the directory of the process, unless it is the calling one.
    other: Option<(u32, ArrayString<16>)>,
    is_on_this_machine: bool,
    /// These take system calls to learn, so each is asked for when it is first needed, and once.
    own_id: OnceCell<u32>,
    main_thread_has_exited: OnceCell<bool>,
}

impl Process {
    pub fn calling(is_on_this_machine: bool) -> Self {
        let (own_id, main_thread_has_exited) = Default::default();
        Self { other: None, is_on_this_machine, own_id, main_thread_has_exited }
    }

    pub fn other(pid: u32) -> Self {
        let mut directory = ArrayString::new();
        // Ten digits fit.
        let _ = write!(directory, "/proc/{pid}");
        Self { other: Some((pid, directory)), ..Self::calling(false) }
    }

    pub fn is_calling(&self) -> bool {
        self.other.is_none()
    }

    /// Its id on this machine, whatever the root.
    pub fn id(&self) -> u32 {
        self.other.map_or_else(|| *self.own_id.get_or_init(sys::process_id), |(id, _)| id)
    }

    pub fn main_thread_has_exited(&self) -> bool {
        *self.main_thread_has_exited.get_or_init(|| {
            self.is_calling() && self.is_on_this_machine && sys::main_thread_has_exited(self.id())
        })
    }

    /// A file in its directory.
    pub fn file<'a>(&'a self, name: &'a str) -> FilePath<'a> {
        match &self.other {
            Some((_, directory)) => FilePath::new(directory.as_bytes(), name),
            None if self.main_thread_has_exited() => {
                FilePath::new(b"/proc/thread-self", name).kept(Keeping::ForProcess)
            }
            None => FilePath::new(b"/proc/self", name).kept(Keeping::ForProcess),
        }
    }

    /// Always our own mounts: the kernel prints any process's cgroup as our namespace sees it.
    pub fn mountinfo(&self) -> FilePath<'_> {
        match self.other {
            Some(_) => FilePath::new(b"/proc/self", "mountinfo"),
            None => self.file("mountinfo").kept(Keeping::Never),
        }
    }
}
