//! The lines of `/proc/PID/mountinfo`, as the library's parser reads them.

use oslimits::internal::parse_mount;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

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
        let (id, parent) = (ids.id, ids.parent);
        Some(Self { id, parent, device, root, point, options, kind, super_options })
    }

    pub fn is_cgroup(&self) -> bool {
        matches!(&*self.kind, b"cgroup" | b"cgroup2")
    }
}
