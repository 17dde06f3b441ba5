//! The job's figures under the rules that every system shares.

use super::*;
use crate::base::HostMemory;
use crate::limits::processors::detected;
use crate::limits::{Limit, Limits};
use bytemuck::Zeroable;
use proptest::prelude::*;

const MIB: u64 = 1 << 20;
const HOST: HostMemory = HostMemory { total: 16384 * MIB, free: 0, available: Some(4096 * MIB) };
const REFUSED: Error = Error::Os(5);

fn limits_after(last_good: &Limits, add: impl FnOnce(&mut Update)) -> Limits {
    let mut limits = Limits::zeroed();
    let mut update = Update::start(&mut limits, last_good, Ok(0));
    update.set_host(Ok(HOST.total), || None);
    add(&mut update);
    limits
}

fn commit(now: u64) -> Result<Commit> {
    Ok(Commit { now, peak: u64::MAX })
}

/// Physical and available memory.
fn memory_answers(job: JobMemoryLimits, job_commit: u64, own_commit: u64) -> (u64, u64) {
    let limits = limits_after(&Limits::zeroed(), |update| add_memory_limits(Ok(job), update));
    let used =
        |limit: Limit, _| Ok(if limit.kind() == Kind::Job { job_commit } else { own_commit });
    (memory::physical(&limits), memory::available(&limits, Some(HOST), &used).bytes)
}

fn count(flags: u32, value: u32, machine_cpus: u32, allowed: u32) -> u32 {
    let control = Ok(JobCpuRate { flags, value, machine_cpus });
    let limits = limits_after(&Limits::zeroed(), |update| add_cpu_limit(control, update));
    detected(allowed.into(), &limits).cpus
}

#[test]
fn each_memory_limit_counts_only_with_its_flag_and_against_its_own_usage() {
    const WORKING_SET: u32 = 0x1;
    const BOTH: u32 = JOB_MEMORY | PROCESS_MEMORY;
    // In MiB: the job's and the process's limits, their commits, and the two answers.
    for (flags, [job, process], [job_commit, own_commit], expected) in [
        (0, [512, 256], [300, 100], (16384, 4096)),
        (WORKING_SET, [512, 256], [300, 100], (16384, 4096)),
        (JOB_MEMORY, [512, 256], [300, 100], (512, 212)),
        (PROCESS_MEMORY, [512, 256], [500, 100], (256, 156)),
        (BOTH, [512, 256], [300, 100], (256, 156)),
        (BOTH, [512, 256], [500, 100], (256, 12)),
        (BOTH, [512, 1024], [300, 100], (512, 212)),
        (JOB_MEMORY, [512, 0], [600, 100], (512, 0)),
        (JOB_MEMORY, [8192, 0], [100, 100], (8192, 4096)),
        (BOTH, [32768, 16384], [100, 100], (16384, 4096)),
    ] {
        let limits = JobMemoryLimits { flags, job: job * MIB, process: process * MIB };
        let (physical, available) = memory_answers(limits, job_commit * MIB, own_commit * MIB);
        assert_eq!((physical / MIB, available / MIB), expected, "{limits:?}");
    }
}

#[test]
fn without_the_jobs_commit_what_is_left_stands_in() {
    let usage_with = |whole_job, left| usage(512, whole_job, || commit(100), || left);
    assert_eq!(usage_with(commit(300), Err(REFUSED)), Ok(300));
    assert_eq!(usage_with(Err(REFUSED), Ok(200)), Ok(312));
    // What is left is the machine's here, which says nothing of the job.
    assert_eq!(usage_with(Err(REFUSED), Ok(9000)), Ok(100));
    assert_eq!(usage_with(Err(REFUSED), Err(REFUSED)), Err(REFUSED));
}

#[test]
fn a_failed_query_keeps_the_last_good_limits() {
    let job = JobMemoryLimits { flags: JOB_MEMORY | PROCESS_MEMORY, job: 512, process: 256 };
    let good = limits_after(&Limits::zeroed(), |update| add_memory_limits(Ok(job), update));
    let kept = limits_after(&good, |update| add_memory_limits(Err(REFUSED), update));
    assert!(kept.had_failures() && kept.iter().map(|limit| limit.value).eq([256, 512]));
    let lifted = limits_after(&good, |update| add_memory_limits(Ok(Default::default()), update));
    assert_eq!(lifted.tightest(), None);
}

#[test]
fn only_a_hard_cap_or_a_maximum_rate_lowers_the_count() {
    const NOTIFY: u32 = 0x8;
    for (flags, value, expected) in [
        (ENABLE | HARD_CAP, 1666, 2),
        (ENABLE | HARD_CAP, 1667, 3),
        (ENABLE | HARD_CAP | NOTIFY, 1, 1),
        (ENABLE | HARD_CAP, 0, 12),
        (ENABLE | HARD_CAP, 10_000, 12),
        (ENABLE | HARD_CAP, u32::MAX, 12),
        (ENABLE | MIN_MAX_RATE, 5000 << 16 | 100, 6),
        (ENABLE | MIN_MAX_RATE, 100, 12),
        (ENABLE | WEIGHT_BASED, 2, 12),
        (ENABLE | WEIGHT_BASED | HARD_CAP, 2, 12),
        (ENABLE | NOTIFY, 1666, 12),
        (ENABLE, 1666, 12),
        (HARD_CAP, 1666, 12),
    ] {
        assert_eq!(count(flags, value, 12, 12), expected, "flags {flags:#x}, value {value}");
    }
    // The rate is of all 128 CPUs, though the process is in a group of 64.
    assert_eq!(count(ENABLE | HARD_CAP, 625, 128, 64), 8);
}

#[test]
fn dockers_and_the_kubelets_whole_cpus_are_recovered_on_every_machine() {
    for machine in 1..=512 {
        for cpus in 1..=machine {
            let of_docker = (cpus * 10_000 / machine).max(1);
            let of_kubelet = (10 * (cpus * 1000) / machine).clamp(1, 10_000);
            let counts = [
                count(ENABLE | HARD_CAP, of_docker, machine, machine),
                count(ENABLE | MIN_MAX_RATE, of_kubelet << 16, machine, machine),
            ];
            assert_eq!(counts, [cpus; 2], "on {machine} CPUs");
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    /// The kubelet rounds down by up to a ten-thousandth of the machine: 52 millicores of 512 CPUs.
    #[test]
    fn a_limit_in_millicores_is_rounded_up(
        (machine, millicores, allowed) in (1..=512u32).prop_flat_map(|n| (Just(n), 1..n * 1100, 1..=n)),
    ) {
        let rate = (10 * millicores / machine).clamp(1, 10_000);
        let whole = |millicores: u32| millicores.div_ceil(1000).clamp(1, allowed);
        let expected = whole(millicores.saturating_sub(machine.div_ceil(10)))..=whole(millicores);
        prop_assert!(expected.contains(&count(ENABLE | HARD_CAP, rate, machine, allowed)));
    }

    #[test]
    fn memory_is_the_least_of_the_host_and_the_flagged_limits(
        flags: u32,
        [job, process, job_commit, own_commit] in [0..20_000 * MIB, 0..20_000 * MIB, 0..9000 * MIB, 0..9000 * MIB],
    ) {
        let (mut physical, mut available) = (HOST.total, 4096 * MIB);
        for (flag, limit, used) in [(0x200, job, job_commit), (0x100, process, own_commit)] {
            if flags & flag != 0 && limit < HOST.total {
                physical = physical.min(limit);
                available = available.min(limit.saturating_sub(used));
            }
        }
        let answers = memory_answers(JobMemoryLimits { flags, job, process }, job_commit, own_commit);
        prop_assert_eq!(answers, (physical, available));
    }
}
