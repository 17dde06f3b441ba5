//! Finding and reading files in a root that is not trusted.

use std::ffi::CString;
use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

pub struct Root(File);

impl Root {
    pub fn at(path: &Path) -> io::Result<Self> {
        let opened = OpenOptions::new().read(true).custom_flags(libc::O_PATH).open(path);
        let explain = |error: io::Error| io::Error::other(format!("{}: {error}", path.display()));
        opened.map(Self).map_err(explain)
    }

    /// What `path` means to a process that has this root. The file is found and not opened, so a
    /// device or a FIFO does not notice.
    pub fn find(&self, path: &str) -> io::Result<File> {
        // `struct open_how`: the flags, the mode and the rules.
        let rules = libc::RESOLVE_IN_ROOT | libc::RESOLVE_NO_MAGICLINKS;
        let how = [(libc::O_PATH | libc::O_CLOEXEC) as u64, 0, rules];
        let (base, path) = (self.0.as_raw_fd(), CString::new(path)?);
        let mut tries = 0..100;
        loop {
            // SAFETY: the path is a C string, and the size is that of `how`.
            let file = unsafe {
                libc::syscall(libc::SYS_openat2, base, path.as_ptr(), &how, size_of_val(&how))
            };
            if file >= 0 {
                // SAFETY: the descriptor is new, and has no other owner.
                return Ok(unsafe { File::from_raw_fd(file as i32) });
            }
            let error = io::Error::last_os_error();
            // Any mount or rename on the machine makes the kernel doubt a `..`.
            if error.kind() != io::ErrorKind::WouldBlock || tries.next().is_none() {
                return Err(error);
            }
        }
    }

    /// Opens only an ordinary file, of at most `most` bytes.
    pub fn open(&self, path: &str, most: u64) -> io::Result<File> {
        let found = self.find(path)?;
        let metadata = found.metadata()?;
        if !metadata.is_file() || metadata.len() > most {
            return Err(io::Error::other(format!("it is not a file of at most {most} bytes")));
        }
        File::open(format!("/proc/self/fd/{}", found.as_raw_fd()))
    }
}
