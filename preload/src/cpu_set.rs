//! A set of CPU numbers, laid out as the kernel's masks are on a little-endian machine.

use core::fmt;
use core::ops::Range;
use oslimits::internal::{Scratch, parse_cpu_list};

/// The most CPUs that a kernel can be built for. `cpu_set_t` stops at 1024.
pub const MAX_CPUS: usize = 8192;

type Words = [u32; MAX_CPUS / 32];

/// It takes 1 KiB, which is claimed from a [`Scratch`] to spare the stack. So making one can fail.
pub struct CpuSet(Scratch<Words>);

impl CpuSet {
    pub fn empty() -> Option<Self> {
        Self::from_mask(&[])
    }

    /// `None` also if the mask has a CPU beyond [`MAX_CPUS`].
    pub fn from_mask(mask: &[u8]) -> Option<Self> {
        let mut set = Self(Scratch::claim().ok()?);
        set.0.fill(0);
        set.as_mask_mut().iter_mut().zip(mask).for_each(|(ours, theirs)| *ours = *theirs);
        mask.iter().skip(MAX_CPUS / 8).all(|&byte| byte == 0).then_some(set)
    }

    /// Those of `cpus` that are below [`MAX_CPUS`].
    #[inline(never)]
    pub fn of(cpus: &mut dyn Iterator<Item = usize>) -> Option<Self> {
        let mut set = Self::empty()?;
        cpus.for_each(|cpu| set.set(cpu, true));
        Some(set)
    }

    /// From a list such as `0-3,8`.
    pub fn parse(list: &[u8]) -> Option<Self> {
        let mut set = Self::empty()?;
        parse_cpu_list(list, &mut |run| set.add(run)).ok().map(|_| set)
    }

    pub fn add(&mut self, run: Range<u64>) {
        run.take(MAX_CPUS).for_each(|cpu| self.set(cpu as usize, true));
    }

    pub fn words(&self) -> &Words {
        &self.0
    }

    pub fn as_mask_mut(&mut self) -> &mut [u8] {
        bytemuck::bytes_of_mut(&mut *self.0)
    }

    pub fn contains(&self, cpu: usize) -> bool {
        self.0.get(cpu / 32).is_some_and(|word| word >> (cpu % 32) & 1 == 1)
    }

    pub fn set(&mut self, cpu: usize, is_member: bool) {
        if let Some(word) = self.0.get_mut(cpu / 32) {
            *word = *word & !(1 << (cpu % 32)) | u32::from(is_member) << (cpu % 32);
        }
    }

    pub fn len(&self) -> usize {
        self.0.iter().filter(|&&word| word != 0).map(|word| word.count_ones() as usize).sum()
    }

    /// One past the highest member.
    #[inline(never)]
    pub fn end(&self) -> usize {
        let last = self.0.iter().enumerate().rfind(|(_, word)| **word != 0);
        last.map_or(0, |(index, word)| (index + 1) * 32 - word.leading_zeros() as usize)
    }

    pub fn members(&self) -> impl Iterator<Item = usize> {
        (0..self.end()).filter(|&cpu| self.contains(cpu))
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.0.iter().zip(&*other.0).all(|(ours, theirs)| ours & !theirs == 0)
    }

    /// Writes the set over a mask, without the CPUs that do not fit.
    pub fn copy_to(&self, mask: &mut [u8]) {
        mask.fill(0);
        let ours = bytemuck::bytes_of(&*self.0);
        mask.iter_mut().zip(ours).for_each(|(theirs, ours)| *theirs = *ours);
    }
}

/// As the kernel lists CPUs: `0-3,8`.
impl fmt::Display for CpuSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut separator = "";
        for cpu in self.members() {
            if cpu == 0 || !self.contains(cpu - 1) {
                f.write_str(separator)?;
                separator = ",";
            } else if self.contains(cpu + 1) {
                continue;
            } else {
                f.write_str("-")?;
            }
            cpu.fmt(f)?;
        }
        Ok(())
    }
}
