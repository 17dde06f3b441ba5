//! Features that few machines have. They are looked for once, so that other machines pay nothing
//! for them.

use super::Files;
use crate::base::Result;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub enum Feature {
    /// More than one NUMA node has memory.
    SeveralNodes = 1,
    /// ZFS keeps a cache in the memory that `/proc/meminfo` describes.
    Zfs = 2,
    /// Part of that cache is slab, which `MemAvailable` has already.
    ZfsSlab = 4,
}

const FEATURE_BITS: u32 = 3;

/// The features in the low bits, and above them a number that identifies the machine. 0 until they
/// have been looked for.
static FOUND: AtomicU64 = AtomicU64::new(0);

/// For when the root has changed.
pub fn forget_features() {
    FOUND.store(0, Relaxed);
}

impl Files {
    /// `total` is the machine's memory. When that changes we look again, as a node may have come.
    pub fn has_feature(&self, feature: Feature, total: u64) -> Result<bool> {
        // A query before `main` may see the real machine, and later ones `OSLIMITS_ROOT`.
        let machine = (total | 1) << 1 | u64::from(self.is_live());
        let mut found = FOUND.load(Relaxed);
        // A capture must include the files that show the features.
        if found >> FEATURE_BITS != machine || self.recorder.is_some() {
            found = machine << FEATURE_BITS | self.look_for_features()?;
            FOUND.store(found, Relaxed);
        }
        Ok(found & feature as u64 != 0)
    }

    #[cold]
    #[inline(never)]
    fn look_for_features(&self) -> Result<u64> {
        let bit = |feature, is_there: bool| feature as u64 * u64::from(is_there);
        let has_several_nodes = self.count_nodes()? > 1;
        let has_zfs = self.has_zfs()?;
        Ok(bit(Feature::SeveralNodes, has_several_nodes)
            | bit(Feature::Zfs, has_zfs)
            | bit(Feature::ZfsSlab, has_zfs && self.has_zfs_slab()?))
    }
}
