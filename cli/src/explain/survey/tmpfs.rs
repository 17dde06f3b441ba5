//! The file systems in memory that a process sees.

use crate::target::Mount;
use rustix::fs::statvfs;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const DEV_SHM: &str = "/dev/shm";

pub struct Mounts {
    mountinfo: Vec<u8>,
    /// The process's root, which only its user and root can enter.
    root: PathBuf,
}

impl Mounts {
    /// `process` is its directory under `/proc`.
    pub fn of(process: &Path) -> Option<Self> {
        Some(Self {
            mountinfo: fs::read(process.join("mountinfo")).ok()?,
            root: process.join("root"),
        })
    }

    /// A tmpfs of the default size does not name it in its options.
    pub fn dev_shm_size(&self) -> Option<u64> {
        let measured = dev_shm(&self.mountinfo).and_then(|it| self.size_and_used(&it));
        measured.map(|[size, _]| size).or_else(|| dev_shm_size(&self.mountinfo))
    }

    pub fn dev_shm_used(&self) -> Option<u64> {
        Some(self.size_and_used(&dev_shm(&self.mountinfo)?)?[1])
    }

    /// In all of them, unless one does not tell.
    pub fn used(&self) -> Option<u64> {
        let in_memory = Mount::list(&self.mountinfo).filter(is_tmpfs);
        let each_once: BTreeMap<_, _> = in_memory.map(|it| (it.device.clone(), it)).collect();
        each_once.values().map(|mount| Some(self.size_and_used(mount)?[1])).sum()
    }

    /// One that is mounted without a limit on its size counts nothing.
    fn size_and_used(&self, mount: &Mount) -> Option<[u64; 2]> {
        let point = self.root.join(mount.point.strip_prefix("/").ok()?);
        let found = statvfs(point.as_os_str().as_encoded_bytes()).ok()?;
        let (all, free) = (found.f_blocks, found.f_bfree);
        let bytes = |blocks: u64| blocks.saturating_mul(found.f_frsize);
        (all > 0).then(|| [all, all.saturating_sub(free)].map(bytes))
    }
}

/// From its options, as in `rw,size=65536k`.
pub fn dev_shm_size(mountinfo: &[u8]) -> Option<u64> {
    let options = String::from_utf8(dev_shm(mountinfo)?.super_options).ok()?;
    let size = options.split(',').find_map(|it| it.strip_prefix("size=")?.strip_suffix('k'))?;
    size.parse::<u64>().ok()?.checked_mul(1024).filter(|&size| size > 0)
}

/// The last mount there covers the others.
fn dev_shm(mountinfo: &[u8]) -> Option<Mount> {
    Mount::list(mountinfo).rfind(|mount| mount.point == Path::new(DEV_SHM)).filter(is_tmpfs)
}

fn is_tmpfs(mount: &Mount) -> bool {
    mount.kind == b"tmpfs"
}
