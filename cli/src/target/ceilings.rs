//! Limits that the three answers leave out: those on mappings, the pool of huge pages, and the limit on
//! threads. They can make an allocation fail although there is memory.

use super::{View, number};

/// A limit on mappings, whether their pages are touched or not. In bytes.
#[derive(Clone, Copy)]
pub struct Ceiling {
    pub limit: u64,
    pub used: u64,
}

/// Memory that only mappings of huge pages can get. In bytes.
#[derive(Clone, Copy)]
pub struct HugePages {
    pub pool: u64,
    /// The part that no program uses or has reserved.
    pub idle: u64,
}

pub struct Ceilings {
    /// `RLIMIT_AS`.
    pub address_space: Option<Ceiling>,
    /// `RLIMIT_DATA`, on private mappings that can be written.
    pub data: Option<Ceiling>,
    /// `CommitLimit`, which binds all of the machine's programs under strict overcommit.
    pub commit: Option<Ceiling>,
    pub huge_pages: Option<HugePages>,
    /// `RLIMIT_NPROC`.
    pub processes: Option<u64>,
    /// The size of the process's own private mappings that can be written.
    pub own_data: u64,
}

impl Ceiling {
    pub fn left(self) -> u64 {
        self.limit.saturating_sub(self.used)
    }
}

impl Ceilings {
    pub fn read(view: &View) -> Self {
        let meminfo = view.text(b"/proc", "meminfo").unwrap_or_default();
        let [limits, status] =
            ["limits", "status"].map(|name| view.text_of_process(name).unwrap_or_default());
        let size = |key| number(&status, key).unwrap_or(0);
        let of_process = |row, used| Some(Ceiling { limit: number(&limits, row)?, used });
        let mode = view.text(b"/proc/sys/vm", "overcommit_memory");
        let commit = |_| {
            let limit = number(&meminfo, "CommitLimit:")?;
            Some(Ceiling { limit, used: number(&meminfo, "Committed_AS:")? })
        };
        Self {
            address_space: of_process("Max address space", size("VmSize:")),
            data: of_process("Max data size", size("VmData:")),
            commit: mode.filter(|mode| mode.trim() == "2").and_then(commit),
            huge_pages: huge_pages(&meminfo),
            processes: number(&limits, "Max processes"),
            own_data: size("VmData:"),
        }
    }
}

/// `Hugetlb` has the pools of all sizes, since Linux 4.16. The counts are of the default size.
fn huge_pages(meminfo: &str) -> Option<HugePages> {
    let page = number(meminfo, "Hugepagesize:").unwrap_or(0);
    let bytes = |key| number(meminfo, key).unwrap_or(0).saturating_mul(page);
    let pool = number(meminfo, "Hugetlb:").unwrap_or(bytes("HugePages_Total:"));
    let idle = bytes("HugePages_Free:").saturating_sub(bytes("HugePages_Rsvd:"));
    (pool > 0).then_some(HugePages { pool, idle })
}
