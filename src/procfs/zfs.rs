//! ZFS's cache, the ARC. It shrinks when memory is short, but `MemAvailable` counts it as used.
//!
//! ```text
//! name                            type data
//! c_min                           4    1073741824
//! size                            4    25769803776
//! ```

use super::features::Feature;
use super::{FilePath, Files, Keeping, Scanner, values};
use crate::base::{Error, Result, if_readable};

const STATISTICS: FilePath =
    FilePath::new(b"/proc/spl/kstat/zfs", "arcstats").kept(Keeping::ForMachine);

impl Files {
    /// Under lxcfs the statistics are the host's, while `/proc/meminfo` is the container's.
    pub(super) fn has_zfs(&self) -> Result<bool> {
        Ok(if_readable(self.has(&STATISTICS))? == Some(true)
            && !self.way_to(b"/proc/meminfo")?.ends_on_a_mount)
    }

    /// The bytes that ZFS would give up, on a machine with `total` bytes of memory.
    pub(super) fn zfs_cache(&self, total: u64) -> Result<u64> {
        if !self.has_feature(Feature::Zfs, total)? {
            return Ok(0);
        }
        Ok(if_readable(self.read(&STATISTICS, above_least_size))?.unwrap_or(0))
    }
}

fn above_least_size(file: &mut Scanner) -> Result<u64> {
    let mut statistic = |name| {
        let _type = values::find_key(file, &[name]).and_then(|_| file.number());
        file.skip_blanks();
        values::number(file).or(Err(Error::Garbled))
    };
    let least = statistic("c_min")?;
    Ok(statistic("size")?.saturating_sub(least))
}
