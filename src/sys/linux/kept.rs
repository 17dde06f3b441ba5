//! Descriptors that stay open between reads, once the program has asked for that.
//!
//! The program may close any of them behind our back, at any moment, and reuse its number. So:
//!
//! - Before a read the descriptor must bear our mark. A file of the program's is then left alone,
//!   which matters for a device, where even `pread` consumes or blocks.
//! - A reading counts only if the descriptor is still our file afterwards. That takes an `fstat`,
//!   which is slow, so a reading that equals the last verified one is taken as it is.
//! - Before it is closed, a descriptor must be our file and bear our mark.
//!
//! Only files are kept: a directory would be a way out of a `chroot`.

use super::{File, retry};
use crate::base::{Error, Result, combine, fingerprint};
use crate::sys::{Input, KeepErrno, Label};
use core::ffi::{c_int, c_long};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicU8, AtomicU32, AtomicU64};
use rustix::fd::{AsFd, AsRawFd, BorrowedFd, IntoRawFd};
use rustix::fs::{self, FileType};

/// As many as there are signals, so that each slot has a mark of its own.
const MAX_KEPT: usize = 64;

/// These commands of `fcntl` set and get the signal for a descriptor's asynchronous I/O. Our files
/// do no such I/O, so that field is free to hold our mark.
const F_SETSIG: c_int = 10;
const F_GETSIG: c_int = 11;

/// Longer readings are not compared with the last one. They are statistics, which differ each time.
const MAX_COMPARED: usize = 1024;

/// In a slot's state: the table holds the descriptor, and new readers may take it.
const LISTED: u32 = 1;
/// Added to a slot's state for each thread that is reading. Whoever brings the state to 0 closes
/// the file.
const READER: u32 = 2;

struct Slot {
    /// 0 while the slot is free.
    key: AtomicU64,
    state: AtomicU32,
    descriptor: AtomicI32,
    /// The device and the inode.
    identity: [AtomicU64; 2],
    /// A fingerprint of the last reading that was verified, or 0 if none is to be trusted.
    reading: AtomicU64,
    group: AtomicU8,
}

static IS_ON: AtomicBool = AtomicBool::new(false);
/// The lowest number for a kept descriptor. Those of the standard streams are never used, even if
/// this is 0.
static LOWEST: AtomicI32 = AtomicI32::new(0);
static LOSSES: AtomicU32 = AtomicU32::new(0);
static TABLE: [Slot; MAX_KEPT] = [const {
    Slot {
        key: AtomicU64::new(0),
        state: AtomicU32::new(0),
        descriptor: AtomicI32::new(0),
        identity: [AtomicU64::new(0), AtomicU64::new(0)],
        reading: AtomicU64::new(0),
        group: AtomicU8::new(0),
    }
}; MAX_KEPT];

pub fn is_on() -> bool {
    IS_ON.load(SeqCst)
}

/// Turning it off gives up every descriptor.
pub fn turn(on: bool) {
    IS_ON.store(on, SeqCst);
    if !on {
        give_up(None);
    }
}

/// Turns keeping on for a program that did not ask for it. The descriptors get numbers that it is
/// unlikely to want: beyond those that `select` takes, or else the last that its limit allows.
#[allow(clippy::useless_conversion, reason = "the field's width differs between targets")]
pub fn turn_on_aside() {
    let _errno = KeepErrno::save();
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit) };
    let end = u64::from(limit.rlim_cur).min((libc::FD_SETSIZE + MAX_KEPT) as u64) as c_int;
    LOWEST.store(end - (end / 2).min(MAX_KEPT as c_int), Relaxed);
    turn(true);
}

/// How often a file was given up or could not be kept. While this stays the same, the table has
/// every file that it had.
pub fn losses() -> u32 {
    LOSSES.load(SeqCst)
}

pub fn count_loss() {
    LOSSES.fetch_add(1, SeqCst);
}

/// Closes the descriptors of one group, or all, as soon as nobody is reading them.
pub fn give_up(group: Option<u8>) {
    let is_meant = |slot: &&Slot| group.is_none_or(|group| slot.group.load(Relaxed) == group);
    TABLE.iter().filter(is_meant).for_each(Slot::unlist);
}

/// The file that was kept under `label`, unless it has been lost.
#[inline(never)]
pub fn find(label: Label) -> Option<Kept> {
    let has_key = |slot: &Slot| slot.key.load(Relaxed) == label.key | 1;
    TABLE.iter().filter(|slot| has_key(slot)).find_map(|slot| {
        let join = |state| (state & LISTED != 0).then_some(state + READER);
        slot.state.fetch_update(Acquire, Relaxed, join).ok()?;
        let file = Kept { slot, offset: 0 };
        // The slot may have been refilled since the first look.
        has_key(slot).then_some(())?;
        // Asked of the kernel, as a child in a new pid namespace can have its parent's number.
        let is_owner = |id| u32::try_from(fcntl(slot.descriptor(), libc::F_GETOWN, 0)) == Ok(id);
        let is_there = || slot.status().is_some_and(|status| status.is_linked);
        let seems_ours = slot.has_mark() && (slot.reading.load(Relaxed) != 0 || is_there());
        if seems_ours && label.process.is_none_or(is_owner) {
            return Some(file);
        }
        file.give_up();
        None
    })
}

/// Keeps `file`, or closes it if the table is full.
pub fn keep(label: Label, file: File) {
    if add(label, file).is_none() {
        count_loss();
    }
}

#[inline(never)]
fn add(label: Label, File(mut file): File) -> Option<()> {
    let claim =
        |slot: &&Slot| slot.key.compare_exchange(0, label.key | 1, Acquire, Relaxed).is_ok();
    TABLE.iter().find(|slot| slot.key.load(Relaxed) == 0)?;
    // A program that has closed its standard streams expects to get those numbers back.
    let lowest = LOWEST.load(Relaxed).max(libc::STDERR_FILENO + 1);
    if file.as_raw_fd() < lowest {
        file = rustix::io::fcntl_dupfd_cloexec(&file, lowest).ok()?;
    }
    let identity = Status::of(file.as_fd())?.identity;
    let slot = TABLE.iter().find(claim)?;
    let set = |command, value| fcntl(file.as_fd(), command, value) == 0;
    let set_owner = |id: u32| set(libc::F_SETOWN, id.cast_signed());
    if !(label.process.is_none_or(set_owner) && set(F_SETSIG, slot.mark())) {
        slot.key.store(0, Release);
        return None;
    }
    slot.identity.iter().zip(identity).for_each(|(field, number)| field.store(number, Relaxed));
    slot.reading.store(0, Relaxed);
    slot.descriptor.store(file.into_raw_fd(), Relaxed);
    slot.group.store(label.group, Relaxed);
    slot.state.store(LISTED, SeqCst);
    // Another thread may have turned it off and swept the table just before.
    if !is_on() {
        slot.unlist();
    }
    Some(())
}

impl Slot {
    fn descriptor(&self) -> BorrowedFd<'_> {
        // SAFETY: the number is not -1. If the program has closed it, calls on it fail or are
        // about another file, which we find out before a reading counts or anything is closed.
        unsafe { BorrowedFd::borrow_raw(self.descriptor.load(Relaxed)) }
    }

    /// Tells this slot's descriptor from a later one of ours with the same number and file.
    fn mark(&self) -> c_int {
        let offset = core::ptr::from_ref(self).addr() - TABLE.as_ptr().addr();
        (1 + offset / size_of::<Self>()) as c_int
    }

    fn has_mark(&self) -> bool {
        fcntl(self.descriptor(), F_GETSIG, 0) == self.mark().into()
    }

    /// The status of the descriptor's file, if that is still the one that we opened.
    #[inline(never)]
    fn status(&self) -> Option<Status> {
        let identity = self.identity.each_ref().map(|field| field.load(Relaxed));
        Status::of(self.descriptor()).filter(|it| it.identity == identity)
    }

    fn unlist(&self) {
        // Counted first, so that whoever misses the file also sees why.
        if self.state.load(SeqCst) & LISTED != 0 {
            count_loss();
        }
        if self.state.fetch_and(!LISTED, SeqCst) == LISTED {
            self.free();
        }
    }

    #[cold]
    fn free(&self) {
        if self.status().is_some() && self.has_mark() {
            // SAFETY: it is our file with our mark, and no other thread of ours has the slot.
            unsafe { rustix::io::close(self.descriptor.load(Relaxed)) }
        }
        self.key.store(0, Release);
    }
}

struct Status {
    /// The device and the inode.
    identity: [u64; 2],
    /// Whether the file still has a name.
    is_linked: bool,
    /// Whether it is one of the kernel's files, which have no size. Reading those fails once they
    /// are gone. A plain file that has been replaced still reads as before, so it is verified each
    /// time.
    is_generated: bool,
}

impl Status {
    /// `None` for all but a regular file.
    #[allow(clippy::useless_conversion, reason = "the fields' widths differ between targets")]
    fn of(file: BorrowedFd) -> Option<Self> {
        let stat = retry(|| fs::fstat(file)).ok()?;
        (FileType::from_raw_mode(stat.st_mode) == FileType::RegularFile).then(|| Self {
            identity: [stat.st_dev.into(), stat.st_ino.into()],
            is_linked: stat.st_nlink > 0,
            is_generated: stat.st_size == 0,
        })
    }
}

fn fcntl(file: BorrowedFd, command: c_int, value: c_int) -> c_long {
    let _errno = KeepErrno::save();
    let [file, command, value] = [file.as_raw_fd(), command, value].map(c_long::from);
    // SAFETY: each of our commands takes an integer or nothing, and touches no memory.
    unsafe { libc::syscall(libc::SYS_fcntl, file, command, value) }
}

/// A kept file, which stays open while this lives. Threads share it, so each has its own offset.
pub struct Kept {
    slot: &'static Slot,
    offset: u64,
}

impl Kept {
    /// For a file that has gone, so that the next read opens its path again.
    pub fn give_up(self) {
        self.slot.unlist();
    }
}

impl Input for Kept {
    /// Fails with `EBADF` if the descriptor has been lost.
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let slot = self.slot;
        let count = retry(|| rustix::io::pread(slot.descriptor(), &mut *buffer, self.offset));
        let bytes = buffer.get(..count.unwrap_or(0)).unwrap_or_default();
        let reading = (1..=MAX_COMPARED)
            .contains(&bytes.len())
            .then(|| combine([self.offset, fingerprint(bytes)]) | 1);
        if reading != Some(slot.reading.load(Relaxed)) {
            let status = slot.status().filter(|it| it.is_linked).ok_or(Error::Os(libc::EBADF))?;
            if status.is_generated && !bytes.is_empty() {
                // Fingerprints are odd, so 2 matches no reading.
                slot.reading.store(reading.unwrap_or(2), Relaxed);
            }
        }
        self.offset += bytes.len() as u64;
        count
    }

    fn seek(&mut self, offset: u64) -> Result<()> {
        self.offset = offset;
        Ok(())
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        if self.slot.state.fetch_sub(READER, AcqRel) == READER {
            self.slot.free();
        }
    }
}
