//! One descriptor that turns readable on a timer, or when a watched file is written.

use super::{File, retry};
use crate::base::Result;
use arrayvec::ArrayString;
use core::ffi::{CStr, c_int};
use core::fmt::Write;
use rustix::event::epoll;
use rustix::fd::{AsRawFd, OwnedFd};
use rustix::fs::inotify::{self, WatchFlags};
use rustix::time::{self, Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec};

pub struct Waker {
    epoll: OwnedFd,
    timer: OwnedFd,
    /// `None` while inotify is exhausted or refused, which leaves the timer.
    watches: Option<OwnedFd>,
}

impl Waker {
    pub fn open(interval_millis: u32) -> Result<Self> {
        let epoll = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        let timer = time::timerfd_create(
            TimerfdClockId::Monotonic,
            TimerfdFlags::CLOEXEC | TimerfdFlags::NONBLOCK,
        )?;
        let (seconds, millis) = (interval_millis / 1000, interval_millis % 1000);
        let interval = Timespec { tv_sec: seconds.into(), tv_nsec: (millis * 1_000_000) as _ };
        let ticks = Itimerspec { it_interval: interval, it_value: interval };
        time::timerfd_settime(&timer, TimerfdTimerFlags::empty(), &ticks)?;
        let waker = Self { epoll, timer, watches: None };
        waker.add(&waker.timer, epoll::EventFlags::IN).map(|()| waker)
    }

    pub(super) fn add(&self, source: &OwnedFd, events: epoll::EventFlags) -> Result<()> {
        Ok(epoll::add(&self.epoll, source, epoll::EventData::new_u64(0), events)?)
    }

    /// Closing a source is not enough while a forked child holds a copy.
    pub(super) fn remove(&self, source: &OwnedFd) {
        let _ = epoll::delete(&self.epoll, source);
    }

    pub fn descriptor(&self) -> c_int {
        self.epoll.as_raw_fd()
    }

    /// Makes the descriptor unreadable until the next tick or write.
    pub fn drain(&self) {
        // This holds 64 events, as those of a watched file have no name. The loop is bounded, in
        // case a writer never stops.
        let mut discarded = [0u8; 1024];
        for source in [Some(&self.timer), self.watches.as_ref()].into_iter().flatten() {
            (0..256).find(|_| retry(|| rustix::io::read(source, &mut discarded)).is_err());
        }
    }

    /// Returns false if the file cannot be watched. Watching a file twice is harmless.
    pub fn watch(&mut self, file: &File, main_thread_has_exited: bool) -> bool {
        if self.watches.is_none() {
            let flags = inotify::CreateFlags::CLOEXEC | inotify::CreateFlags::NONBLOCK;
            self.watches = inotify::init(flags)
                .ok()
                .filter(|watches| self.add(watches, epoll::EventFlags::IN).is_ok());
        }
        // inotify takes only a path. This one names the very file that we opened, under any root.
        let process = if main_thread_has_exited { "thread-self" } else { "self" };
        let mut path = ArrayString::<40>::new();
        let _ = write!(path, "/proc/{process}/fd/{}\0", file.0.as_raw_fd());
        let (Some(watches), Ok(path)) = (&self.watches, CStr::from_bytes_with_nul(path.as_bytes()))
        else {
            return false;
        };
        inotify::add_watch(watches, path, WatchFlags::MODIFY | WatchFlags::DELETE_SELF).is_ok()
    }

    pub fn unwatch_all(&mut self) {
        if let Some(watches) = self.watches.take() {
            self.remove(&watches);
        }
    }
}
