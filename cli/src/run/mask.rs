//! Telling the preload of an affinity mask that the operator has set, as with `taskset`.
//!
//! The preload cannot tell such a mask from one that a program has given its child. The tool's own mask
//! can only be the operator's.

use crate::target::{cpus_in, read_text};
use oslimits::internal::{Question, Reader};
use std::process::Command;

const VARIABLE: &str = "OSLIMITS_RUN_CPUS";

pub fn pass_on(command: &mut Command, mask: &[u64]) {
    if is_narrowed(mask) == Some(true) {
        command.env(VARIABLE, mask.iter().map(u64::to_string).collect::<Vec<_>>().join(","));
    } else {
        command.env_remove(VARIABLE);
    }
}

/// Whether the mask lacks a CPU that a process here would have by default. Isolated CPUs do not count,
/// as no process has them by default, and programs ask for them by their real numbers.
fn is_narrowed(mask: &[u64]) -> Option<bool> {
    let reader = Reader::new(Question::Own);
    let isolated = cpus_in(&read_text("/sys/devices/system/cpu/isolated").unwrap_or_default());
    let is_usual = |cpu: &u64| !isolated.contains(cpu);

    let mut in_cpuset = 0;
    let by_default = match reader.cpuset(&mut |run| in_cpuset += run.filter(is_usual).count()) {
        Ok(Some(_)) => in_cpuset,
        _ => (reader.online_cpus().ok()? as usize).saturating_sub(isolated.len()),
    };
    Some(reader.is_live() && mask.iter().copied().filter(is_usual).count() < by_default)
}
