//! What looks wrong, and what to do about it.

mod contents;
mod cpus;
mod dev_shm;
mod finding;
mod host;
mod io;
mod kills;
mod mappings;
mod memory;
mod neighbours;
mod tasks;

pub use finding::Finding;
pub use kills::limit_that_ran_out;
pub use tasks::binding_task_level;

use super::cpus::SLOW_PERCENT;
use super::facts::{Facts, LEAST_THROTTLED_PERCENT, LEAST_WAIT_PERCENT};
use super::levels::Level;
use finding::{any_warns, found, nine_tenths};
use oslimits::report::Controller;

/// The most serious come first: kills, stalls, failing calls, kills that are near, slowness, and risks.
/// Files left in memory come even before kills, as they cause a new kill after each restart.
pub fn all(facts: &Facts) -> impl Iterator<Item = Finding> {
    let troubles = [
        unmounted,
        neighbours::left_behind,
        kills::oom_kills,
        memory::memory_high,
        tasks::task_limit,
        tasks::process_limit,
        dev_shm::full,
        host::host_full,
        host::nodes_full,
        memory::swapping,
        neighbours::siblings,
        memory::nearly_full,
        memory::memory_pressure,
        cpus::throttling,
        cpus::hidden_quota,
        cpus::steal,
        cpus::isolated,
        cpus::starved,
        io::wait,
        mappings::address_space_limit,
        mappings::data_limit,
        mappings::strict_overcommit,
        host::huge_page_pool,
        overridden,
        host::host_overcommitted,
    ];
    let notes = [
        kills::kills_nearby,
        memory::cache_fills_limit,
        tasks::past_task_limit,
        cpus::past_throttling,
        cpus::busy,
        memory::limit_may_be_hidden,
    ];
    let notes = notes.into_iter().filter_map(|check| check(facts)).map(|it| it.note_if(true));
    troubles.into_iter().filter_map(|check| check(facts)).chain(notes)
}

fn unmounted(facts: &Facts) -> Option<Finding> {
    let is_in = |controller| facts.snapshot().hierarchy(controller).is_some();
    let which = match (facts.memory.is_empty(), facts.cpu.is_empty()) {
        (true, true) => "",
        (true, false) if is_in(Controller::Memory) => " for memory",
        (false, true) if is_in(Controller::Cpu) => " for the CPU",
        _ => return None,
    };
    found(
        "cgroup_not_mounted",
        None,
        format!(
            "no cgroup mount is visible{which} that holds this process, so its limits cannot be read."
        ),
        "Mount its cgroup at /sys/fs/cgroup, or set OSLIMITS_MEMORY_LIMIT and OSLIMITS_ACTIVE_PROCESSOR_COUNT.",
    )
}

fn overridden(facts: &Facts) -> Option<Finding> {
    let snapshot = facts.snapshot();
    let count = f64::from(snapshot.processor_count);
    let too_many =
        facts.cpu.iter().filter_map(|it| it.quota_cpus).any(|cpus| cpus.ceil().max(1.0) < count);
    let mut limits = facts.memory.iter().filter_map(|level| level.memory.limit.known());
    (too_many || limits.any(|limit| limit < snapshot.physical_memory)).then_some(())?;
    found(
        "override_exceeds_limit",
        None,
        "an override makes the answers larger than what the kernel enforces.".into(),
        "Check OSLIMITS_OPTIONS and OSLIMITS_ACTIVE_PROCESSOR_COUNT.",
    )
}
