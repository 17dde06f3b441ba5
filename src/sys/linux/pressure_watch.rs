//! The source of memory pressure events that a service manager names.

use super::socket::connect;
use super::{Waker, retry};
use crate::base::Result;
use core::ffi::CStr;
use rustix::event::{PollFd, PollFlags, Timespec, epoll::EventFlags, poll};
use rustix::fd::OwnedFd;
use rustix::fs::{self, FileType, Mode, OFlags};
use rustix::io::Errno;

pub struct PressureWatch {
    waking: OwnedFd,
    /// If the source is a kernel trigger, a second identical one. Polling clears a trigger's event,
    /// so after the caller's poll loop only this one still shows it.
    witness: Option<OwnedFd>,
}

impl PressureWatch {
    /// Opens or connects to `path`, writes `request`, and has it wake `waker`.
    pub fn open(path: &CStr, request: &[u8], waker: &Waker) -> Result<Self> {
        let kind = FileType::from_raw_mode(retry(|| fs::stat(path))?.st_mode);
        let (watch, events) = if kind == FileType::Socket {
            (Self { waking: connect(path, request)?, witness: None }, EventFlags::IN)
        } else if kind == FileType::Fifo {
            (Self { waking: open(path, request)?, witness: None }, EventFlags::IN)
        } else if kind == FileType::RegularFile && is_the_kernels(path)? {
            // The kernel fires the newer trigger first, so the witness is set before anyone wakes.
            let waking = open(path, request)?;
            (Self { waking, witness: Some(open(path, request)?) }, EventFlags::PRI)
        } else {
            return Err(Errno::INVAL.into());
        };
        // A FIFO gives our own request back.
        if kind == FileType::Fifo {
            watch.has_fired()?;
        }
        waker.add(&watch.waking, events)?;
        Ok(watch)
    }

    /// Whether there was pressure since the last call. It fails once the source is gone.
    pub fn has_fired(&self) -> Result<bool> {
        match &self.witness {
            Some(witness) => {
                let mut triggers =
                    [&self.waking, witness].map(|it| PollFd::new(it, PollFlags::PRI));
                retry(|| poll(&mut triggers, Some(&Timespec::default())))?;
                let events = triggers[1].revents();
                if events.contains(PollFlags::ERR) {
                    return Err(Errno::NODEV.into());
                }
                Ok(events.contains(PollFlags::PRI))
            }
            None => self.discard_input(),
        }
    }

    fn discard_input(&self) -> Result<bool> {
        let mut discarded = [0u8; 256];
        // The loop is bounded, in case a writer never stops.
        for earlier_reads in 0..256 {
            match rustix::io::read(&self.waking, &mut discarded) {
                Ok(1..) => {}
                Ok(0) | Err(_) if earlier_reads > 0 => break,
                Err(Errno::AGAIN | Errno::INTR) => return Ok(false),
                Ok(0) => return Err(Errno::PIPE.into()),
                Err(errno) => return Err(errno.into()),
            }
        }
        Ok(true)
    }

    pub fn close(self, waker: &Waker) {
        waker.remove(&self.waking);
    }
}

/// An ordinary file can signal nothing, and writing the request would spoil it.
fn is_the_kernels(path: &CStr) -> Result<bool> {
    const CGROUP2: fs::FsWord = 0x6367_7270;
    Ok(matches!(retry(|| fs::statfs(path))?.f_type, fs::PROC_SUPER_MAGIC | CGROUP2))
}

fn open(path: &CStr, request: &[u8]) -> Result<OwnedFd> {
    let flags = OFlags::RDWR | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
    let source = retry(|| fs::openat(fs::CWD, path, flags, Mode::empty()))?;
    if !request.is_empty() {
        retry(|| rustix::io::write(&source, request))?;
    }
    Ok(source)
}
