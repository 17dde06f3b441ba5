//! ZFS's cache, the ARC. It shrinks when memory is short, but `MemAvailable` counts most of it as used.
//!
//! ```text
//! name                            type data
//! c_min                           4    1073741824
//! size                            4    25769803776
//! ```

use super::features::Feature;
use super::{FilePath, Files, Keeping, values};
use crate::base::{Error, Result, if_readable};
use core::cmp::Ordering;

const DIRECTORY: &[u8] = b"/proc/spl/kstat/zfs";
const STATISTICS: FilePath = FilePath::new(DIRECTORY, "arcstats").kept(Keeping::ForMachine);
const BUFFERS: FilePath = FilePath::new(DIRECTORY, "abdstats").kept(Keeping::ForMachine);
const VERSION: FilePath = FilePath::new(b"/sys/module/zfs", "version");

impl Files {
    /// Under lxcfs the statistics are the host's, while `/proc/meminfo` is the container's.
    pub(super) fn has_zfs(&self) -> Result<bool> {
        Ok(if_readable(self.has(&STATISTICS))? == Some(true)
            && !self.way_to(b"/proc/meminfo")?.ends_on_a_mount)
    }

    /// From OpenZFS 2.2.7 on, the cache's headers, dnodes and smallest buffers are reclaimable slab.
    /// A version that is unknown is taken to be that new.
    pub(super) fn has_zfs_slab(&self) -> Result<bool> {
        let is_older = self.read(&VERSION, |file| {
            let mut order = Ordering::Equal;
            for first_with_slab in [2, 2, 7] {
                order = order.then(file.number().ok_or(Error::Garbled)?.cmp(&first_with_slab));
                file.eat(b'.');
            }
            Ok(order.is_lt())
        });
        Ok(if_readable(is_older)? != Some(true))
    }

    /// The bytes that ZFS would give up and `MemAvailable` lacks, on a machine with `total` bytes.
    pub(super) fn zfs_cache(&self, total: u64) -> Result<u64> {
        if !self.has_feature(Feature::Zfs, total)? {
            return Ok(0);
        }
        let mut cache = [0; 4];
        self.fill(&STATISTICS, &["c_min", "size", "hdr_size", "dnode_size"], &mut cache)?;
        let [least, size, headers, dnodes] = cache;
        let mut slab = [0];
        if self.has_feature(Feature::ZfsSlab, total)? {
            self.fill(&BUFFERS, &["linear_data_size"], &mut slab)?;
            slab[0] = slab[0].saturating_add(headers).saturating_add(dnodes);
        }
        Ok(size.saturating_sub(least).saturating_sub(slab[0]))
    }

    /// Reads statistics in the file's order, up to the first that is missing or garbled.
    #[inline(never)]
    fn fill(&self, file: &FilePath, names: &[&str], statistics: &mut [u64]) -> Result<()> {
        let outcome = self.read(file, |file| {
            for (name, statistic) in names.iter().zip(&mut *statistics) {
                let _type = values::find_key(file, &[name]).and_then(|_| file.number());
                file.skip_blanks();
                *statistic = values::number(file)?;
            }
            Ok(())
        });
        if_readable(outcome).map(drop)
    }
}
