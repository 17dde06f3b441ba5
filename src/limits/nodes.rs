//! NUMA nodes as a limit: the kernel takes no page from a node that the process may not use, and
//! kills it once the others are full.

use core::ops::Range;

/// A bit for each node. The last bit stands for its node and for all beyond it.
pub type NodeSet = u64;

const LAST: u64 = NodeSet::BITS as u64 - 1;

pub fn set_of(nodes: Range<u64>) -> NodeSet {
    let [first, last] = [nodes.start, nodes.end.saturating_sub(1)].map(|node| node.min(LAST));
    NodeSet::MAX << first & NodeSet::MAX >> (LAST - last)
}

/// The nodes that the process is confined to, or none if it is not confined. A cpuset or a policy
/// that would leave no node is ignored, as the kernel ignores it.
pub fn confinement(with_memory: NodeSet, cpuset: NodeSet, policy: NodeSet) -> NodeSet {
    let narrow = |nodes: NodeSet, to: NodeSet| if nodes & to == 0 { nodes } else { nodes & to };
    let usable = narrow(narrow(with_memory, cpuset), policy);
    if usable == with_memory || usable >> LAST != 0 { 0 } else { usable }
}

/// The memory of some nodes, or of the machine, in bytes.
#[derive(Clone, Copy, Default)]
pub struct Pages {
    pub total: u64,
    /// What is free, file cache, and reclaimable slab.
    pub free_or_cache: u64,
    /// The kernel's estimate of what can be had, which it makes only for the machine.
    pub available: u64,
}

/// What the nodes can still give. The kernel holds some free pages and cache back, and ZFS would
/// give up `zfs_cache`. Only the machine's sums of those are known, so the nodes get their share.
pub fn available(nodes: Pages, host: Pages, zfs_cache: u64) -> u64 {
    // In KiB and MiB, so that the product fits 64 bits.
    let share = |bytes: u64| {
        let product = (bytes >> 10).saturating_mul(nodes.total >> 20);
        product.checked_div(host.total >> 20).unwrap_or(0).saturating_mul(1024)
    };
    let held_back =
        if host.available == 0 { 0 } else { host.free_or_cache.saturating_sub(host.available) };
    let left = nodes.free_or_cache.saturating_sub(share(held_back));
    left.saturating_add(share(zfs_cache)).min(nodes.total)
}
