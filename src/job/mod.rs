//! What a Windows job object says, as limits and plain figures. Other systems have no job, and so
//! add nothing.

#[cfg(test)]
mod tests;

use crate::base::{Error, Result};
use crate::limits::processors::fraction;
use crate::limits::{Kind, Update, memory};
use crate::log::log;
use crate::sys::{Commit, JobCpuRate, JobMemoryLimits};

// `JOB_OBJECT_LIMIT_*`.
const PROCESS_MEMORY: u32 = 0x100;
const JOB_MEMORY: u32 = 0x200;

// `JOB_OBJECT_CPU_RATE_CONTROL_*`.
const ENABLE: u32 = 0x1;
const WEIGHT_BASED: u32 = 0x2;
const HARD_CAP: u32 = 0x4;
const MIN_MAX_RATE: u32 = 0x10;

/// The rate that stands for all of the machine's CPUs.
const FULL_RATE: u32 = 10_000;

/// Adds the commit limits of the process and of the whole job. A size means nothing without its flag.
pub fn add_memory_limits(read: Result<JobMemoryLimits>, update: &mut Update) {
    let read = read.inspect_err(|error| log_failure("memory limits", error));
    for (kind, flag, bytes) in [
        (Kind::Process, PROCESS_MEMORY, read.map_or(0, |limits| limits.process)),
        (Kind::Job, JOB_MEMORY, read.map_or(0, |limits| limits.job)),
    ] {
        let binds = memory::binds(update.limits(), bytes);
        let limit = read.map(|limits| (limits.flags & flag != 0 && binds).then_some(bytes));
        update.add(kind, 0, limit);
    }
}

/// Adds the hard cap or the maximum rate.
pub fn add_cpu_limit(read: Result<JobCpuRate>, update: &mut Update) {
    let read = read.inspect_err(|error| log_failure("CPU rate", error));
    update.add(Kind::Job, 0, read.map(capped_cpus));
}

/// In millionths of a CPU.
fn capped_cpus(control: JobCpuRate) -> Option<u64> {
    let has = |flag: u32| control.flags & flag != 0;
    // With WEIGHT_BASED the value is a weight, even beside HARD_CAP.
    if !has(ENABLE) || has(WEIGHT_BASED) || !has(HARD_CAP | MIN_MAX_RATE) {
        return None;
    }
    // The least rate is in the lower half, and the greatest in the upper.
    let rate = if has(MIN_MAX_RATE) { control.value >> 16 } else { control.value };
    let cpus = fraction(u64::from(rate) * u64::from(control.machine_cpus), FULL_RATE.into());
    (rate < FULL_RATE && cpus > 0).then_some(cpus)
}

/// What counts against the job's `limit`: the commit of all its processes.
///
/// The query for that is undocumented. Where it fails, the job has used at least this process's
/// `own` commit, and at least the limit minus what the process has `left` to commit.
pub fn usage(
    limit: u64,
    whole_job: Result<Commit>,
    own: impl FnOnce() -> Result<Commit>,
    left: impl FnOnce() -> Result<u64>,
) -> Result<u64> {
    whole_job.map(|commit| commit.now).or_else(|error| {
        log_failure("commit", &error);
        Ok(own()?.now.max(limit.saturating_sub(left()?)))
    })
}

fn log_failure(what: &str, error: &Error) {
    log!(Info, "Cannot read the job's {what}: {error}");
}
