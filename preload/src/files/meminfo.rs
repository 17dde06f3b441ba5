//! `/proc/meminfo`, and each NUMA node's: the kernel's lines in the kernel's order and columns, with
//! the container's figures.
//!
//! ```text
//! MemTotal:       24681188 kB
//! Node 0 MemTotal:       24681188 kB
//! ```

use super::names::View;
use crate::cpu_set::CpuSet;
use crate::memory::MemoryUse;
use crate::text::{self, Output, read_lines};
use oslimits::internal::{Clock, Question, Reader, page_size};
use rustix::fs::OFlags;

/// The starts of keys that describe the machine, and are no part of `MemTotal`'s use.
const OF_THE_HOST: [&str; 5] = ["Commit", "Vmalloc", "Huge", "DirectMap", "HardwareCorrupted"];

pub fn write(out: &mut Output, view: &View, used: &MemoryUse) -> Option<()> {
    write_figures(out, view, &|key| kibibytes(key, used))
}

/// A limit belongs to no node, so the nodes that the process may use get equal parts of each figure.
#[inline(never)]
pub fn write_of_node(out: &mut Output, view: &View, used: &MemoryUse) -> Option<()> {
    let (place, nodes) = place_among_nodes(view.numbers[0])?;
    let page = page_size() as u64 / 1024;
    let part = |key: &[u8]| {
        let whole = kibibytes(key, used);
        let even = whole.checked_div(nodes * page).unwrap_or(0) * page;
        place.map_or(0, |place| if place == 0 { whole - even * (nodes - 1) } else { even })
    };
    write_figures(out, view, &|key| match key {
        b"MemUsed" => part(b"MemTotal").saturating_sub(part(b"MemFree")),
        _ => part(key),
    })
}

/// The place of `node` among those that the process may take memory from, and how many they are.
fn place_among_nodes(node: usize) -> Option<(Option<usize>, u64)> {
    let allowed = confined_nodes().or_else(nodes_of_cpuset)?;
    Some((allowed.members().position(|member| member == node), allowed.len() as u64))
}

/// These follow a memory policy too.
#[inline(never)]
fn confined_nodes() -> Option<CpuSet> {
    let reader = Reader::new(Question::Query(Clock::Coarse));
    let nodes = reader.is_live().then(|| reader.confined_nodes().ok())?.filter(|&it| it != 0)?;
    CpuSet::of(&mut (0..u64::BITS as usize).filter(|node| nodes >> node & 1 != 0))
}

#[inline(never)]
fn nodes_of_cpuset() -> Option<CpuSet> {
    let mut allowed = None;
    read_lines(text::open(c"/proc/self/status", OFlags::RDONLY)?, &mut |line| {
        if let Some((b"Mems_allowed_list", list)) = line.key_and_value() {
            allowed = CpuSet::parse(list);
        }
        Some(())
    })?;
    // A kernel without cpusets has no such line.
    let all = || text::read_list(text::open(c"/sys/devices/system/node/online", OFlags::RDONLY)?);
    allowed.or_else(all)
}

#[inline(never)]
fn write_figures(out: &mut Output, view: &View, figure: &dyn Fn(&[u8]) -> u64) -> Option<()> {
    read_lines(view.open_real()?, &mut |line| {
        let Some((label, _)) = line.key_and_value().filter(|(_, value)| value.ends_with(b" kB"))
        else {
            return out.bytes(line.text);
        };
        let key = label.rsplit(|&byte| byte == b' ').next()?;
        if OF_THE_HOST.iter().any(|start| key.starts_with(start.as_bytes())) {
            return out.bytes(line.text);
        }
        out.bytes(label)?;
        // The kernel's columns: 16 for the key and its colon, and 8 for the number.
        let width = 22usize.saturating_sub(key.len()).max(7);
        out.format(format_args!(": {:width$} kB\n", figure(key)))
    })
}

/// Defines [`kibibytes`] by two lists, which take a quarter of the code that a `match` would.
macro_rules! lines {
    ($($key:literal $($field:ident).+,)+) => {
        /// The sum of the fields that are listed for `key`. That is 0 for most, as the host's
        /// `Buffers` or `PageTables` could be more than the whole container.
        #[inline(never)]
        fn kibibytes(key: &[u8], used: &MemoryUse) -> u64 {
            let keys = concat!($($key, " "),+).as_bytes().split(|&byte| byte == b' ');
            let lines = keys.zip([$(&used$(.$field)+),+]).filter(|line| line.0 == key);
            lines.map(|(_, bytes)| bytes / 1024).sum()
        }
    };
}

lines! {
    "MemTotal" limit,
    "LowTotal" limit,
    "MemFree" unused,
    "LowFree" unused,
    "MemAvailable" headroom,
    "Cached" parts.cache,
    "FilePages" parts.cache,
    "Active" parts.active_anonymous,
    "Active" parts.active_file,
    "Inactive" parts.inactive_anonymous,
    "Inactive" parts.inactive_file,
    "Active(anon)" parts.active_anonymous,
    "Inactive(anon)" parts.inactive_anonymous,
    "Active(file)" parts.active_file,
    "Inactive(file)" parts.inactive_file,
    "SwapTotal" swap_limit,
    "SwapFree" swap_unused,
    "Dirty" parts.dirty,
    "Writeback" parts.writeback,
    "AnonPages" parts.anonymous,
    "Mapped" parts.mapped,
    "Shmem" parts.shared,
    "KReclaimable" parts.reclaimable_slab,
    "Slab" parts.reclaimable_slab,
    "Slab" parts.other_slab,
    "SReclaimable" parts.reclaimable_slab,
    "SUnreclaim" parts.other_slab,
}
