//! Mounts: the lines of `/proc/PID/mountinfo` as the library's parser reads them, and their sizes.

use oslimits::internal::parse_mount;
use std::ffi::{CString, OsString};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

pub struct Mount {
    pub id: u32,
    pub parent: u32,
    pub device: Vec<u8>,
    pub root: PathBuf,
    pub point: PathBuf,
    pub options: Vec<u8>,
    pub kind: Vec<u8>,
    pub super_options: Vec<u8>,
}

impl Mount {
    /// Lines that are no mounts are left out.
    pub fn list(mountinfo: &[u8]) -> impl DoubleEndedIterator<Item = Self> {
        mountinfo.split(|&byte| byte == b'\n').filter_map(Self::parse)
    }

    fn parse(line: &[u8]) -> Option<Self> {
        let mut fields: [Vec<u8>; 6] = Default::default();
        let ids = parse_mount(line, &mut fields)?;
        let [device, root, point, options, kind, super_options] = fields;
        let [root, point] = [root, point].map(|path| OsString::from_vec(path).into());
        Some(Self {
            id: ids.id,
            parent: ids.parent,
            device,
            root,
            point,
            options,
            kind,
            super_options,
        })
    }

    pub fn is_cgroup(&self) -> bool {
        matches!(&*self.kind, b"cgroup" | b"cgroup2")
    }
}

/// What the kernel says of the mount that `path` is on.
pub fn file_system(path: &Path) -> io::Result<libc::statvfs> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: all zeroes is a valid `statvfs`, and the path is a C string.
    let (status, found) = unsafe {
        let mut found: libc::statvfs = std::mem::zeroed();
        (libc::statvfs(path.as_ptr(), &raw mut found), found)
    };
    if status == 0 { Ok(found) } else { Err(io::Error::last_os_error()) }
}
