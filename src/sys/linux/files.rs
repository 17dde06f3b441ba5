//! Files are read with raw system calls, which no `LD_PRELOAD` library can interpose.

use super::retry;
use crate::base::Result;
use crate::sys::{Input, Node, Scratch};
use core::ffi::CStr;
use core::mem::MaybeUninit;
use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, RawDir, SeekFrom};

/// A FIFO or a terminal in place of a file must neither block us nor become ours.
const READ_ONLY: OFlags = OFlags::RDONLY
    .union(OFlags::CLOEXEC)
    .union(OFlags::NONBLOCK)
    .union(OFlags::NOFOLLOW)
    .union(OFlags::NOCTTY);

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
            device: stat.st_dev.into(),
            inode: stat.st_ino.into(),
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
        // This holds one entry with the longest name. Entries after the one that is taken are
        // thrown away.
        let mut buffer = Scratch::<[u8; 512]>::claim()?;
        // SAFETY: the types have one layout, and the kernel writes only initialised bytes.
        let buffer = unsafe { &mut *(&raw mut *buffer).cast::<[MaybeUninit<u8>; 512]>() };
        let mut entries = RawDir::new(&self.0, buffer);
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

    fn seek(&mut self, offset: u64) -> Result<()> {
        retry(|| fs::seek(&self.0, SeekFrom::Start(offset))).map(drop)
    }
}
