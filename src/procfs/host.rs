//! What the system says of the machine and of the process, apart from cgroups. Where a file is
//! missing, a system call stands in for it.

use super::{FilePath, Files, Keeping, Scanner, cpu_list, values};
use crate::base::{Error, HostMemory, Result, optional};
use crate::limits::headroom::OwnKernelMemory;
use crate::sys;

pub const MEMINFO: FilePath = FilePath::new(b"/proc", "meminfo").kept(Keeping::ForMachine);
const ONLINE: FilePath =
    FilePath::new(b"/sys/devices/system/cpu", "online").kept(Keeping::ForMachine);
const SWAPPINESS: FilePath = FilePath::new(b"/proc/sys/vm", "swappiness").kept(Keeping::ForMachine);

impl Files {
    /// The machine's memory. What ZFS would give up of its cache counts as available.
    pub fn host_memory(&self) -> Result<HostMemory> {
        *self.host_memory.get_or_init(|| self.complete(self.read(&MEMINFO, values::host_memory)))
    }

    fn complete(&self, from_file: Result<HostMemory>) -> Result<HostMemory> {
        let mut host = optional(from_file)?.or_else(sys::host_memory).ok_or(Error::Absent)?;
        if let Some(available) = &mut host.available {
            *available = available.saturating_add(self.zfs_cache(host.total)?).min(host.total);
        }
        Ok(host)
    }

    /// The machine's swap space in bytes, and how much of it is free. It comes later in the same
    /// file, so after this call [`host_memory`](Self::host_memory) costs nothing.
    pub fn host_swap(&self) -> Result<[u64; 2]> {
        let mut host = None;
        let swap = self.read(&MEMINFO, |file| {
            host = values::host_memory(file).ok();
            file.rewind();
            values::keyed(file, ["SwapTotal", "SwapFree"])
        })?;
        if let Some(host) = host {
            self.host_memory.get_or_init(|| self.complete(Ok(host)));
        }
        Ok(swap.map(|bytes| bytes.unwrap_or(0)))
    }

    pub fn host_swappiness(&self) -> Result<u64> {
        self.read(&SWAPPINESS, values::number)
    }

    pub fn online_cpus(&self) -> Result<u64> {
        self.read(&ONLINE, cpu_list::count)
            .or_else(|error| sys::online_count().map(u64::from).ok_or(error))
    }

    /// How many online CPUs the process may run on. That is the main thread's mask, or the caller's
    /// once the main thread has exited.
    pub fn affinity(&self, main_thread_has_exited: bool) -> Result<u64> {
        let count = if self.is_live() {
            sys::affinity_count(if main_thread_has_exited { 0 } else { self.process.id() })
                .map(u64::from)
                .or_else(|error| self.listed_affinity().or(Err(error)))
        } else {
            match self.listed_affinity() {
                Err(Error::Absent) => self.guessed_affinity(),
                listed => listed,
            }
        };
        count.and_then(|count| if count > 0 { Ok(count) } else { Err(Error::Garbled) })
    }

    /// The best that can be said when the process's own mask cannot be had.
    pub fn guessed_affinity(&self) -> Result<u64> {
        let ours = || sys::affinity_count(sys::process_id()).map(u64::from);
        self.online_cpus().or_else(|_| ours())
    }

    /// The mask in the status file can name CPUs that are offline. But lxcfs numbers the CPUs in its
    /// online file from 0, so where that file is not the kernel's, the mask counts whole.
    fn listed_affinity(&self) -> Result<u64> {
        let (listed, online) = self.read(&self.of_process("status"), |status| {
            let seek = |status: &mut Scanner| {
                status.rewind();
                values::find_key(status, &["Cpus_allowed_list"]).ok_or(Error::Absent)
            };
            let listed = seek(status).and_then(|_| cpu_list::count(status))?;
            seek(status)?;
            let online = self.read(&ONLINE, |online| cpu_list::count_common(status, online));
            Ok((listed, online.unwrap_or(listed)))
        })?;
        let is_renumbered =
            online < listed && self.way_to(b"/sys/devices/system/cpu/online")?.ends_on_a_mount;
        Ok(if is_renumbered { listed } else { online })
    }

    /// The process's id as its cgroup lists it.
    pub fn listed_process_id(&self) -> Result<u64> {
        if self.is_live() || !self.process.is_calling() {
            return Ok(self.process.id().into());
        }
        let [group, id] = self.status(["Tgid", "Pid"])?;
        group.or(id).ok_or(Error::Absent)
    }

    /// The bytes that the process has in memory or, where limits are on commit, has committed.
    pub fn resident_size(&self) -> Result<u64> {
        if let Some(commit) = optional(sys::job::own_commit())? {
            return Ok(commit.now);
        }
        Ok(optional(self.status(["VmRSS"]))?.and_then(|[size]| size).unwrap_or(0))
    }

    pub fn own_kernel_memory(&self) -> Result<OwnKernelMemory> {
        let [page_tables, threads] = self.status(["VmPTE", "Threads"])?.map(|it| it.unwrap_or(0));
        Ok(OwnKernelMemory { threads, page_tables })
    }

    pub(super) fn status<const N: usize>(&self, keys: [&str; N]) -> Result<[Option<u64>; N]> {
        self.read(&self.of_process("status"), |file| values::keyed(file, keys))
    }
}
