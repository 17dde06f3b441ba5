//! NUMA nodes: those that the process may take memory from, and how much they have.

use super::features::Feature;
use super::{FilePath, Files, Keeping, MEMINFO, Scanner, Stops, cpu_list, values};
use crate::base::{Error, Result, if_readable};
use crate::limits::nodes::{self as rules, NodeSet, Pages};

const DIRECTORY: &[u8] = b"/sys/devices/system/node";
const WITH_MEMORY: FilePath = FilePath::new(DIRECTORY, "has_memory").kept(Keeping::ForMachine);

impl Files {
    pub fn has_several_nodes(&self, host_total: u64) -> Result<bool> {
        self.has_feature(Feature::SeveralNodes, host_total)
    }

    /// Keeps no descriptor, as a machine with one node does not read the file again.
    pub(super) fn count_nodes(&self) -> Result<u32> {
        let file = WITH_MEMORY.kept(Keeping::Never);
        Ok(if_readable(self.read(&file, set))?.map_or(0, NodeSet::count_ones))
    }

    pub fn nodes_with_memory(&self) -> Result<NodeSet> {
        Ok(if_readable(self.read(&WITH_MEMORY, set))?.unwrap_or(0))
    }

    /// The nodes of the process's cpuset, or none if the kernel does not say.
    pub fn nodes_of_cpuset(&self) -> Result<NodeSet> {
        let listed = self.read(&self.of_process("status"), |status| {
            values::find_key(status, &["Mems_allowed_list"]).ok_or(Error::Absent)?;
            set(status)
        });
        Ok(if_readable(listed)?.unwrap_or(0))
    }

    /// The nodes that the main thread's memory policy binds it to, or none if it does not bind.
    ///
    /// `get_mempolicy` would be cheaper. But it tells only of the calling thread, Docker refuses
    /// it, and a seccomp filter that was written from our manual would kill for it.
    pub fn nodes_of_policy(&self) -> Result<NodeSet> {
        let maps = self.of_process("numa_maps").kept(Keeping::Never);
        Ok(if_readable(self.read(&maps, binding))?.unwrap_or(0))
    }

    /// The sums of the nodes' figures.
    #[inline(never)]
    pub fn pages_of_nodes(&self, nodes: NodeSet) -> Result<Pages> {
        let mut pages = Pages::default();
        for node in (0..NodeSet::BITS as u8).filter(|node| nodes >> node & 1 != 0) {
            let (mut short, mut long) = (*b"node0/meminfo", *b"node00/meminfo");
            (short[4], long[4], long[5]) = (b'0' + node, b'0' + node / 10, b'0' + node % 10);
            let name = str::from_utf8(if node < 10 { &short } else { &long }).unwrap_or_default();
            let file = FilePath::new(DIRECTORY, name).kept(Keeping::ForMachine);
            pages = self.read(&file, |file| add_pages(file, pages))?;
        }
        Ok(pages)
    }

    /// What the nodes can still give.
    #[inline(never)]
    pub fn available_on_nodes(&self, nodes: NodeSet) -> Result<u64> {
        let of_nodes = self.pages_of_nodes(nodes)?;
        let of_host = self.read(&MEMINFO, |file| add_pages(file, Pages::default()));
        let of_host = if_readable(of_host)?.unwrap_or_default();
        Ok(rules::available(of_nodes, of_host, self.zfs_cache(self.host_memory()?.total)?))
    }
}

/// `0-1,4`
fn set(list: &mut Scanner) -> Result<NodeSet> {
    let mut nodes = 0;
    while list.peek().is_some_and(|byte| byte.is_ascii_digit()) {
        nodes |= cpu_list::next_range(list)?.map_or(0, rules::set_of);
    }
    Ok(nodes)
}

/// `numa_maps` gives each mapping's own policy, or else the thread's. Programs give their heaps
/// policies, but not their code, so the first mapping of a file shows the thread's policy.
///
/// ```text
/// 55d0c0000000 bind=static:0-1 file=/usr/bin/vm mapped=4 N0=4
/// ```
fn binding(maps: &mut Scanner) -> Result<NodeSet> {
    let word = |maps: &mut Scanner| maps.word(const { Stops::of(b" =:") });
    while !maps.at_end() {
        let binds = maps.skip_past(b' ') && *word(maps) == *b"bind" && maps.skip_past(b':');
        let nodes = if binds { set(maps)? } else { 0 };
        while maps.skip_past(b' ') {
            if *word(maps) == *b"file" {
                return Ok(nodes);
            }
        }
        maps.skip_line();
    }
    Ok(0)
}

/// `/proc/meminfo`, or a node's, in which each line starts as in `Node 0 MemTotal:`.
fn add_pages(file: &mut Scanner, mut pages: Pages) -> Result<Pages> {
    while !file.at_end() {
        let key = file.word(const { Stops::of(b": ") });
        file.eat(b':');
        file.skip_blanks();
        let sum = match &*key {
            b"Node" => {
                file.skip_past(b' ');
                continue;
            }
            b"MemTotal" => Some(&mut pages.total),
            b"MemAvailable" => Some(&mut pages.available),
            b"MemFree" | b"Active(file)" | b"Inactive(file)" | b"SReclaimable" => {
                Some(&mut pages.free_or_cache)
            }
            _ => None,
        };
        if let Some(sum) = sum {
            *sum = sum.saturating_add(values::size(file)?);
        }
        file.skip_line();
    }
    Ok(pages)
}
