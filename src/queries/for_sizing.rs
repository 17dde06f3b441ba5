//! The figures that ergonomics and the heap guard decide from. They are read without a stamp, so
//! that the cache neither answers nor learns from other settings.

use super::Miss;
use crate::ergonomics::Machine;
use crate::heap_guard::Headroom;
use crate::limits::memory::{self, FreeCache};
use crate::limits::{Kind, processors};
use crate::options::{Overrides, Settings};
use crate::sys::{self, Clock};

pub fn machine(overrides: &Overrides) -> Machine {
    let (mut miss, _) = Miss::begin(Clock::Coarse);
    miss.settings = overridden(miss.settings, overrides);
    let probe = miss.probe();
    let mut machine = Machine::host(0, 1);
    super::memory::with_limits(&miss, &probe, None, |reading| {
        machine.physical_memory = memory::physical(reading.limits);
        machine.is_memory_limited = reading.limits.tightest().is_some();
    });

    // The quota throttles a VM that ignores it too, so it is read either way.
    let heeds_cgroup = core::mem::replace(&mut miss.settings.limit_cpus_by_cgroup, true);
    super::processors::with_limits(&miss, &probe, None, processors::affinity(&probe), |limits| {
        let detected = if heeds_cgroup {
            processors::count(limits).0
        } else {
            processors::as_count(limits.host)
        };
        machine.processor_count = miss.settings.processor_count.unwrap_or(detected);
        let quota = limits.tightest().filter(|limit| limit.kind() == Kind::Level);
        machine.cpu_quota = quota.map(|quota| quota.value as f64 / processors::ONE_CPU as f64);
    });
    machine.address_space_limit = sys::address_space_limit();
    machine
}

fn overridden(settings: Settings, overrides: &Overrides) -> Settings {
    let (support, count) = (overrides.use_container_support, overrides.active_processor_count);
    let positive = |count: i32| (count > 0).then_some(count.unsigned_abs());
    Settings {
        processor_count: count.map_or(settings.processor_count, positive),
        limit_cpus_by_cgroup: support.unwrap_or(settings.limit_cpus_by_cgroup),
        count_cpu_shares: overrides.use_container_cpu_shares.unwrap_or(settings.count_cpu_shares),
        limit_memory_by_cgroup: support.unwrap_or(settings.limit_memory_by_cgroup),
        memory_limit: overrides.memory_limit.filter(|&limit| limit > 0).or(settings.memory_limit),
    }
}

/// What is left before the kernel kills, read afresh.
pub fn headroom() -> Headroom {
    let (miss, _) = Miss::begin(Clock::Coarse);
    let probe = miss.probe();
    let left = super::memory::with_limits(&miss, &probe, None, |reading| {
        reading.headroom(&probe, FreeCache::All)
    });
    if left.had_failures { Headroom::AtMost(left.bytes) } else { Headroom::Exactly(left.bytes) }
}
