//! Trouble with the whole machine's memory.

use super::{Facts, Finding, found};
use oslimits::internal::text::Size;
use oslimits::report::Source;

fn host_is_full(facts: &Facts) -> bool {
    let host = facts.snapshot().host;
    host.available_memory < host.physical_memory / 20
}

fn host(facts: &Facts) -> &'static str {
    if facts.meminfo_is_covered { "the machine that /proc/meminfo shows" } else { "the host" }
}

fn advice(facts: &Facts, for_a_real_host: &'static str) -> &'static str {
    match facts.meminfo_is_covered {
        true => {
            "That file is not the kernel's here. Under lxcfs it shows a container's own limit: raise that, or use less."
        }
        false => for_a_real_host,
    }
}

pub fn host_full(facts: &Facts) -> Option<Finding> {
    let snapshot = facts.snapshot();
    (snapshot.available_memory_source == Source::Host && host_is_full(facts)).then_some(())?;
    found(
        "host_full",
        None,
        format!(
            "{} has only {} of its {} available.",
            host(facts),
            Size(snapshot.host.available_memory),
            Size(snapshot.host.physical_memory)
        ),
        advice(facts, "The kernel may kill here whatever the limit is. Move work to another host."),
    )
}

pub fn nodes_full(facts: &Facts) -> Option<Finding> {
    let snapshot = facts.snapshot();
    let is_full = snapshot.memory_headroom < snapshot.physical_memory / 20;
    (snapshot.available_memory_source == Source::Nodes && is_full).then_some(())?;
    found(
        "nodes_full",
        None,
        format!(
            "the NUMA nodes that it may use have only {} available.",
            Size(snapshot.available_memory)
        ),
        "The kernel may kill here while other nodes have memory. Allow it more nodes (cpuset.mems, numactl), or move work off these.",
    )
}

pub fn host_overcommitted(facts: &Facts) -> Option<Finding> {
    let snapshot = facts.snapshot();
    let host_binds =
        snapshot.is_memory_limited() && snapshot.available_memory_source == Source::Host;
    (host_binds && !host_is_full(facts)).then_some(())?;
    found(
        "host_overcommitted",
        None,
        format!(
            "{} has only {} available, which is less than the limit leaves.",
            host(facts),
            Size(snapshot.available_memory)
        ),
        advice(
            facts,
            "The host is overcommitted, and may kill below the limit. Move work to another.",
        ),
    )
}

/// A pool that is in use belongs to a database or a hypervisor, and is only worth a note.
pub fn huge_page_pool(facts: &Facts) -> Option<Finding> {
    let (snapshot, huge) = (facts.snapshot(), facts.ceilings.huge_pages?);
    let rest = snapshot.host.physical_memory.saturating_sub(huge.pool);
    (huge.pool > rest).then_some(())?;
    let finding = found(
        "huge_page_pool",
        None,
        format!(
            "{} of the host's {} are set aside as huge pages, and {} of those are unused. Ordinary memory has only {}.",
            Size(huge.pool),
            Size(snapshot.host.physical_memory),
            Size(huge.idle),
            Size(rest)
        ),
        format!(
            "Size heaps from that, or have them use huge pages{}, or lower vm.nr_hugepages.",
            if facts.survey.is_jvm { " (-XX:+UseLargePages)" } else { "" }
        ),
    );
    finding.map(|it| it.note_if(huge.idle < huge.pool / 2 || snapshot.physical_memory <= rest))
}
