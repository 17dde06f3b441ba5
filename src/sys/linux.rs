//! Linux. Files are read with raw system calls, which no `LD_PRELOAD` library can interpose.

use super::{Error, HostMemory, Input, KeepErrno, Node, Result, Thread};
use core::ffi::{CStr, c_char, c_int, c_long};
use core::mem::MaybeUninit;
use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, RawDir, SeekFrom};
use rustix::io::Errno;

pub(super) const COARSE_CLOCK: libc::clockid_t = libc::CLOCK_MONOTONIC_COARSE;

/// A FIFO or a terminal in place of a file must neither block us nor become ours.
const READ_ONLY: OFlags = OFlags::RDONLY
    .union(OFlags::CLOEXEC)
    .union(OFlags::NONBLOCK)
    .union(OFlags::NOFOLLOW)
    .union(OFlags::NOCTTY);

impl From<Errno> for Error {
    fn from(errno: Errno) -> Self {
        match errno {
            Errno::NOENT | Errno::NOTDIR => Self::Absent,
            _ => Self::Os(errno.raw_os_error()),
        }
    }
}

/// Retries an interrupted call, but not for ever: a seccomp filter can return EINTR every time.
pub(super) fn retry<T>(mut call: impl FnMut() -> rustix::io::Result<T>) -> Result<T> {
    for _ in 0..16 {
        match call() {
            Err(Errno::INTR) => {}
            result => return Ok(result?),
        }
    }
    Err(Errno::INTR.into())
}

/// The directory that stands for `/`.
pub struct Root(Option<OwnedFd>);

impl Root {
    pub const REAL: Self = Self(None);

    pub fn at(directory: &CStr) -> Result<Self> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        retry(|| fs::openat(fs::CWD, directory, flags, Mode::empty())).map(|fd| Self(Some(fd)))
    }

    pub fn is_real(&self) -> bool {
        self.0.is_none()
    }

    fn resolve<'p>(&self, path: &'p CStr) -> (BorrowedFd<'_>, &'p CStr) {
        let Some(directory) = &self.0 else { return (fs::CWD, path) };
        let bytes = path.to_bytes_with_nul();
        let slashes = bytes.iter().take_while(|&&byte| byte == b'/').count();
        let relative = bytes.get(slashes..).and_then(|rest| CStr::from_bytes_with_nul(rest).ok());
        (directory.as_fd(), relative.filter(|rest| !rest.is_empty()).unwrap_or(c"."))
    }

    pub fn open(&self, path: &CStr) -> Result<File> {
        let (base, path) = self.resolve(path);
        retry(|| fs::openat(base, path, READ_ONLY, Mode::empty())).map(File)
    }

    #[allow(clippy::useless_conversion, reason = "the fields' widths differ between targets")]
    pub fn node(&self, path: &CStr) -> Result<Node> {
        let (base, path) = self.resolve(path);
        let stat = retry(|| fs::statat(base, path, AtFlags::SYMLINK_NOFOLLOW))?;
        Ok(Node {
            is_directory: FileType::from_raw_mode(stat.st_mode) == FileType::Directory,
            identity: [stat.st_dev.into(), stat.st_ino.into()],
        })
    }
}

pub struct File(pub(super) OwnedFd);

impl File {
    /// Passes `take` the name of this directory's first subdirectory from `cursor` on, which
    /// starts at 0, and moves the cursor past it.
    pub fn next_subdirectory<T>(
        &self,
        cursor: &mut u64,
        take: impl FnOnce(&[u8]) -> T,
    ) -> Result<Option<T>> {
        retry(|| fs::seek(&self.0, SeekFrom::Start(*cursor)))?;
        // Room for one entry with the longest name; what follows the hit is thrown away.
        let mut buffer = [MaybeUninit::uninit(); 512];
        let mut entries = RawDir::new(&self.0, &mut buffer);
        while let Some(entry) = entries.next().transpose()? {
            let name = entry.file_name().to_bytes();
            if matches!(entry.file_type(), FileType::Directory | FileType::Unknown)
                && !matches!(name, b"." | b"..")
            {
                *cursor = entry.next_entry_cookie();
                return Ok(Some(take(name)));
            }
        }
        Ok(None)
    }
}

impl Input for File {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        retry(|| rustix::io::read(&self.0, &mut *buffer))
    }

    fn rewind(&mut self) -> Result<()> {
        retry(|| fs::seek(&self.0, SeekFrom::Start(0))).map(drop)
    }
}

// These go through `syscall`, as rustix assumes that they cannot fail, and under seccomp they can.
fn own_id(call: c_long) -> u32 {
    let _errno = KeepErrno::save();
    // SAFETY: used only for `getpid` and `gettid`, which take no arguments.
    u32::try_from(unsafe { libc::syscall(call) }).unwrap_or(0)
}

pub fn process_id() -> u32 {
    own_id(libc::SYS_getpid)
}

pub fn thread_id() -> u32 {
    own_id(libc::SYS_gettid)
}

/// Whether the main thread has called `pthread_exit`, after which `/proc/self` is a zombie's.
pub fn main_thread_has_exited() -> bool {
    let link = |path: &CStr| fs::readlinkat_raw(fs::CWD, path, &mut [0u8; 1][..]);
    thread_id() != process_id()
        && link(c"/proc/self/root") == Err(Errno::NOENT)
        && link(c"/proc/thread-self/root").is_ok()
}

/// The number of CPUs in a thread's affinity mask. The kernel leaves out those that are offline.
#[inline(never)]
pub fn affinity_count(thread: Thread) -> Result<u32> {
    let id = match thread {
        Thread::Main => process_id(),
        Thread::Calling => 0,
        Thread::Of(id) => id,
    };
    // 8192 CPUs, the most that a kernel can be built for; `cpu_set_t` stops at 1024.
    let mut mask = [0u64; 128];
    let _errno = KeepErrno::save();
    let written = retry(|| {
        // SAFETY: the kernel writes at most the given size to `mask`, and `errno` is this thread's.
        unsafe {
            let (call, size) = (libc::SYS_sched_getaffinity, size_of_val(&mask));
            match libc::syscall(call, id as c_long, size, mask.as_mut_ptr()) {
                ..0 => Err(Errno::from_raw_os_error(*errno_location())),
                bytes => Ok(bytes as usize),
            }
        }
    })?;
    Ok(mask.iter().take(written.div_ceil(8)).map(|word| word.count_ones()).sum())
}

/// The machine's memory, for when `/proc/meminfo` cannot say.
#[allow(clippy::useless_conversion, reason = "the fields' widths differ between targets")]
pub fn host_memory() -> Option<HostMemory> {
    let _errno = KeepErrno::save();
    // SAFETY: all zeroes is a valid `sysinfo`, and the kernel writes no more than one.
    let info = unsafe {
        let mut info: libc::sysinfo = core::mem::zeroed();
        (libc::syscall(libc::SYS_sysinfo, &raw mut info) == 0).then_some(info)?
    };
    let bytes = |units| u64::from(units).saturating_mul(info.mem_unit.into());
    Some(HostMemory { total: bytes(info.totalram), available: bytes(info.freeram) })
}

/// The limit on the size of the address space, if there is one.
#[allow(clippy::useless_conversion, reason = "the fields' widths differ between targets")]
pub fn address_space_limit() -> Option<u64> {
    let _errno = KeepErrno::save();
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is writable. If the call fails it still says "no limit".
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &raw mut limit) };
    (limit.rlim_cur != libc::RLIM_INFINITY).then(|| limit.rlim_cur.into())
}

/// Writes the working directory to `buffer`, and returns its length.
pub fn working_directory(buffer: &mut [u8]) -> Option<usize> {
    let _errno = KeepErrno::save();
    // SAFETY: the kernel writes at most `buffer.len()` bytes.
    let with_nul = unsafe { libc::syscall(libc::SYS_getcwd, buffer.as_mut_ptr(), buffer.len()) };
    usize::try_from(with_nul).ok()?.checked_sub(1)
}

/// Writes all of `bytes` to a descriptor that the caller keeps open.
pub fn write_all(descriptor: c_int, mut bytes: &[u8]) -> Result<()> {
    if descriptor < 0 {
        return Err(Errno::BADF.into());
    }
    // SAFETY: the number is not -1 and is used only for these writes, which fail if it is closed.
    let descriptor = unsafe { BorrowedFd::borrow_raw(descriptor) };
    while !bytes.is_empty() {
        match retry(|| rustix::io::write(descriptor, bytes))? {
            0 => return Err(Errno::IO.into()),
            written => bytes = bytes.get(written..).unwrap_or_default(),
        }
    }
    Ok(())
}

/// Whether the program runs with more rights than whoever set its environment.
pub fn is_set_uid() -> bool {
    let _errno = KeepErrno::save();
    // SAFETY: `getauxval` has no preconditions.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

#[inline]
pub(super) fn errno_location() -> *mut c_int {
    // SAFETY: `__errno_location` has no preconditions.
    unsafe { libc::__errno_location() }
}

pub(super) fn environ() -> *const *const c_char {
    unsafe extern "C" {
        static mut environ: *const *const c_char;
    }
    // SAFETY: libc defines `environ`, and only the pointer is copied here.
    unsafe { environ }
}
