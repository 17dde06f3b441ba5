//! The NUMA nodes that the process is confined to, as one more limit on its memory.

use super::Reader;
use crate::base::{Result, combine, if_readable};
use crate::limits::nodes::{self as rules, NodeSet};
use crate::limits::{Kind, Limit, Update, memory};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Release};

/// Counts calls of `refresh`. Unlike a flag, it also expires a policy that another thread is
/// reading just then.
static REFRESHES: AtomicU32 = AtomicU32::new(0);

/// For when the program may have set a policy. It is read again once the cache has been expired.
pub fn forget_memory_policy() {
    REFRESHES.fetch_add(1, Release);
}

impl Reader {
    pub(super) fn add_node_limit(&self, update: &mut Update) {
        let bytes = match self.files.has_several_nodes(update.limits().host) {
            Ok(false) => return,
            several => several.and_then(|_| self.memory_of_nodes()),
        };
        let binds = |&bytes: &u64| bytes > 0 && memory::binds(update.limits(), bytes);
        update.add(Kind::Nodes, 0, bytes.map(|bytes| Some(bytes).filter(binds)));
    }

    /// 0 if the process is not confined, or may not read the nodes' files.
    #[inline(never)]
    fn memory_of_nodes(&self) -> Result<u64> {
        Ok(if_readable(self.files.pages_of_nodes(self.confinement()?))?.map_or(0, |it| it.total))
    }

    /// The bytes of the nodes' memory that cannot be had, whoever holds them.
    #[inline(never)]
    pub(super) fn usage_of_nodes(&self, limit: Limit) -> Result<u64> {
        match self.confinement()? {
            // The process is no longer confined, though it was when the limit was read.
            0 => Ok(0),
            nodes => Ok(limit.value.saturating_sub(self.files.available_on_nodes(nodes)?)),
        }
    }

    /// A bit for each node that the process is confined to, or 0 if it is not confined.
    pub fn confined_nodes(&self) -> Result<NodeSet> {
        let has_several = self.files.has_several_nodes(self.files.host_memory()?.total)?;
        if has_several { self.confinement() } else { Ok(0) }
    }

    #[inline(never)]
    fn confinement(&self) -> Result<NodeSet> {
        let last = self.history();
        if let Some(nodes) = last.and_then(|last| last.confinement.get(self.asked)) {
            return Ok(nodes);
        }
        let (with_memory, cpuset) =
            (self.files.nodes_with_memory()?, self.files.nodes_of_cpuset()?);
        // To show the policy, the kernel walks the process's pages, which is too slow to repeat. So
        // it is read again only after a refresh, or when the cpuset changes, which moves the policy
        // to other nodes.
        let (mut known, state) = ([0; 2], combine([cpuset, REFRESHES.load(Acquire).into()]));
        let is_known = last.is_some_and(|last| last.policy.load(&mut known)) && known[0] == state;
        let policy = if is_known { known[1] } else { self.files.nodes_of_policy()? };
        let nodes = rules::confinement(with_memory, cpuset, policy);
        if let Some(last) = last {
            if !is_known {
                last.policy.store(&[state, policy]);
            }
            last.confinement.set(self.asked, nodes);
        }
        Ok(nodes)
    }
}
