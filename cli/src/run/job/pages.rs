//! The memory of one process, in bytes, from lines such as `RssAnon:   1024 kB`.

use crate::target::{number, read_text, value};

/// From `/proc/PID/status`, which costs the same for a process of any size.
#[derive(Clone, Copy, Default)]
pub struct Pages {
    /// Anonymous pages, in memory or in swap. For a fork, that includes those shared with its parent.
    pub anonymous: u64,
    /// Mapped from tmpfs or from shared memory.
    pub shared: u64,
    /// Mapped from other files, which the kernel can read again.
    pub files: u64,
    /// Those of `files` that may be locked in memory, and the page tables.
    pub pinned: u64,
    /// The most that was ever resident, with files.
    pub high_water: u64,
}

impl Pages {
    /// `None` if the process has ended, or is being killed and may have lost its memory already.
    pub fn read(directory: &str) -> Option<Self> {
        Self::parse(&read_text(format!("{directory}/status"))?)
    }

    pub fn parse(status: &str) -> Option<Self> {
        let pending = u128::from_str_radix(value(status, "ShdPnd:").unwrap_or("0"), 16).ok()?;
        (pending >> (libc::SIGKILL - 1) & 1 == 0).then_some(())?;
        let size = |key| number(status, key).unwrap_or(0);
        let (resident, files, shared) =
            (number(status, "VmRSS:")?, size("RssFile:"), size("RssShmem:"));
        let anonymous = resident.saturating_sub(files).saturating_sub(shared);
        let locked_files =
            size("VmLck:").saturating_sub(anonymous).saturating_sub(shared).min(files);
        Some(Self {
            anonymous: anonymous.saturating_add(size("VmSwap:")),
            shared,
            files,
            pinned: locked_files.saturating_add(size("VmPTE:")),
            high_water: size("VmHWM:"),
        })
    }

    /// What the kernel cannot take back without swap.
    pub fn needed(&self) -> u64 {
        self.anonymous.saturating_add(self.shared).saturating_add(self.pinned)
    }
}

/// The process's anonymous and shared memory, in which a page that N processes map counts as 1/N.
/// `None` before Linux 5.3, and for a process that may not be traced.
pub fn proportional(directory: &str) -> Option<u64> {
    let sums = read_text(format!("{directory}/smaps_rollup"))?;
    ["Pss_Anon:", "Pss_Shmem:", "SwapPss:"].into_iter().map(|key| number(&sums, key)).sum()
}
