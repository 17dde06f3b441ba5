//! The figures that ergonomics and the heap guard decide from.

use super::Miss;
use super::memory::Reading;
use crate::ergonomics::Machine;
use crate::heap_guard::Headroom;
use crate::limits::memory::{self, FreeCache};
use crate::limits::{Kind, processors};
use crate::options::{Overrides, Settings, Variables, parse_size};
use crate::probe::Probe;
use crate::sys::{self, Clock};
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed};
use once_cell::race::OnceBool;

pub fn machine(overrides: &Overrides) -> Machine {
    let (mut miss, _) = Miss::begin(Clock::Coarse);
    miss.settings = overridden(miss.settings, overrides);
    let probe = miss.probe();
    let mut machine = Machine::host(0, 1);
    read_memory(&miss, &probe, &mut |reading| {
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
    let mut headroom = Headroom::AtMost(u64::MAX);
    read_memory(&miss, &probe, &mut |Reading { limits, cgroup, host }| {
        let left = memory::available(limits, &probe, cgroup, host, FreeCache::All);
        headroom = if left.had_failures {
            Headroom::AtMost(left.bytes)
        } else {
            Headroom::Exactly(left.bytes)
        };
    });
    headroom
}

/// Reads without a stamp, so that the cache neither answers nor learns from other settings.
/// Not generic, as each use of `with_limits` is another copy of it.
fn read_memory(miss: &Miss, probe: &Probe, take: &mut dyn FnMut(Reading)) {
    super::memory::with_limits(miss, probe, None, take);
}

/// `OSLIMITS_HEAP_CAP` and `OSLIMITS_HEAP_SIZING`, which are read once like all our variables.
pub fn heap_variables() -> (Option<u64>, Option<bool>) {
    /// Off and on, by turns.
    const SWITCH_WORDS: [&str; 8] = ["off", "on", "0", "1", "false", "true", "no", "yes"];
    static READ: OnceBool = OnceBool::new();
    static HAS_REPORTER: AtomicBool = AtomicBool::new(false);
    // In both, 0 is unset.
    static CAP: AtomicU64 = AtomicU64::new(0);
    static SIZING: AtomicU8 = AtomicU8::new(0);

    let read = || {
        let variables = Variables { reports: !HAS_REPORTER.swap(true, Relaxed) };
        variables.take("OSLIMITS_HEAP_CAP", |value, refuse| match parse_size(value) {
            Ok(cap) if cap < 2 << 20 => refuse(&"the cap must be at least 2 MiB"),
            Ok(cap) => CAP.store(cap, Relaxed),
            Err(error) => refuse(&error),
        });
        variables.take("OSLIMITS_HEAP_SIZING", |value, refuse| {
            match SWITCH_WORDS.iter().position(|word| word.as_bytes().eq_ignore_ascii_case(value)) {
                Some(index) => SIZING.store(1 + index as u8 % 2, Relaxed),
                None => refuse(&"expected on or off"),
            }
        });
        true
    };
    // Threads that race here all store the same values. Before there is an environment, none is set.
    let _ = READ.get_or_try_init(|| sys::environment_is_ready().then(read).ok_or(()));
    let (cap, sizing) = (CAP.load(Relaxed), SIZING.load(Relaxed));
    ((cap > 0).then_some(cap), (sizing > 0).then_some(sizing == 2))
}
