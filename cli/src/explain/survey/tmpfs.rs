//! The tmpfs mounts that a process sees.

use crate::target::Mount;
use rustix::fs::statvfs;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Mounts {
    list: Vec<Mount>,
    /// The process's root, which only its user and root can enter.
    root: PathBuf,
}

impl Mounts {
    /// `process` is its directory under `/proc`.
    pub fn of(process: &Path) -> Option<Self> {
        let list = Mount::list(&fs::read(process.join("mountinfo")).ok()?).collect();
        Some(Self { list, root: process.join("root") })
    }

    /// The size of `/dev/shm`, and how much of it is in use. Measuring comes first, because the
    /// options of a tmpfs do not name a size that is the default.
    pub fn dev_shm(&self) -> (Option<u64>, Option<u64>) {
        let (size, used) = dev_shm(&self.list).and_then(|it| self.size_and_used(it)).unzip();
        (size.or_else(|| dev_shm_size(&self.list)), used)
    }

    /// What they hold together. `None` if one of them cannot be measured.
    pub fn used(&self) -> Option<u64> {
        let in_memory = self.list.iter().filter(|mount| mount.kind == b"tmpfs");
        let each_once: BTreeMap<_, _> = in_memory.map(|it| (&it.device, it)).collect();
        each_once.values().map(|mount| Some(self.size_and_used(mount)?.1)).sum()
    }

    /// `None` for a tmpfs without a limit on its size, as the kernel then counts no blocks.
    fn size_and_used(&self, mount: &Mount) -> Option<(u64, u64)> {
        let point = self.root.join(mount.point.strip_prefix("/").ok()?);
        let found = statvfs(point.as_os_str().as_encoded_bytes()).ok()?;
        let (all, free) = (found.f_blocks, found.f_bfree);
        let bytes = |blocks: u64| blocks.saturating_mul(found.f_frsize);
        (all > 0).then(|| (bytes(all), bytes(all.saturating_sub(free))))
    }
}

/// The size that the mount's options give, as in `rw,size=65536k`.
pub fn dev_shm_size(mounts: &[Mount]) -> Option<u64> {
    let options = str::from_utf8(&dev_shm(mounts)?.super_options).ok()?;
    let size = options.split(',').find_map(|it| it.strip_prefix("size=")?.strip_suffix('k'))?;
    size.parse::<u64>().ok()?.checked_mul(1024).filter(|&size| size > 0)
}

/// The last mount there covers the others.
fn dev_shm(mounts: &[Mount]) -> Option<&Mount> {
    mounts.iter().rfind(|it| it.point == Path::new("/dev/shm")).filter(|it| it.kind == b"tmpfs")
}
