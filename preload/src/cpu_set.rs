//! A set of CPU numbers, laid out as the kernel's masks are on a little-endian machine.

/// The most CPUs that a kernel can be built for. `cpu_set_t` stops at 1024.
pub const MAX_CPUS: usize = 8192;

#[derive(Clone, PartialEq, Eq)]
pub struct CpuSet(pub [u8; MAX_CPUS / 8]);

impl CpuSet {
    pub const EMPTY: Self = Self([0; MAX_CPUS / 8]);

    /// `None` if the mask has a CPU beyond [`MAX_CPUS`].
    pub fn from_mask(mask: &[u8]) -> Option<Self> {
        let mut set = Self::EMPTY;
        set.0.iter_mut().zip(mask).for_each(|(ours, theirs)| *ours = *theirs);
        mask.iter().skip(set.0.len()).all(|&byte| byte == 0).then_some(set)
    }

    pub fn contains(&self, cpu: usize) -> bool {
        self.0.get(cpu / 8).is_some_and(|byte| byte >> (cpu % 8) & 1 == 1)
    }

    pub fn len(&self) -> usize {
        self.0.iter().filter(|&&byte| byte != 0).map(|byte| byte.count_ones() as usize).sum()
    }

    /// Adds from `cpus` until there are `count`.
    pub fn fill_up(&mut self, count: usize, cpus: impl Iterator<Item = usize>) {
        let mut len = self.len();
        for cpu in cpus {
            let is_new = !self.contains(cpu);
            let Some(byte) = self.0.get_mut(cpu / 8).filter(|_| len < count) else { return };
            *byte |= 1 << (cpu % 8);
            len += usize::from(is_new);
        }
    }

    /// Keeps `count` members in a row, from the one that `start` picks and round the end.
    /// Tells whether any was removed.
    pub fn trim(&mut self, count: usize, start: usize) -> bool {
        let len = self.len();
        if len <= count {
            return false;
        }
        let mut places = (0..len).cycle().skip(len - start % len);
        for byte in self.0.iter_mut().filter(|byte| **byte != 0) {
            for bit in (0..8).map(|shift| 1 << shift) {
                if *byte & bit != 0 && places.next().is_some_and(|place| place >= count) {
                    *byte &= !bit;
                }
            }
        }
        true
    }
}
