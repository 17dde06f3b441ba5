//! What a tree of files cannot easily show: ties, and reads that fail at a chosen moment.

use super::processors::{Bound, ONE_CPU};
use super::*;
use crate::base::{Error, HostMemory, Result};
use bytemuck::Zeroable;

const GROUP: Result<u64> = Ok(7);

fn read(last_good: &Limits, scope: Result<u64>, fill: impl FnOnce(&mut Update)) -> Limits {
    let mut limits = Limits::zeroed();
    fill(&mut Update::start(&mut limits, last_good, scope));
    limits
}

/// A limit for each level, from the process's own up.
fn levels(values: &[u64]) -> Limits {
    let mut limits = Limits::zeroed();
    values.iter().zip(0..).for_each(|(&value, level)| limits.push(Kind::Level, level, value));
    limits
}

#[test]
fn a_lost_cgroup_keeps_its_last_good_limits_but_not_that_of_the_nodes() {
    let mut last_good = levels(&[500]);
    last_good.push(Kind::Nodes, 0, 300);
    let limits = read(&last_good, Err(Error::Garbled), |_| ());
    assert_eq!(Vec::from_iter(limits.iter().map(|limit| limit.value)), [500]);
}

#[test]
fn an_unreadable_host_keeps_its_last_good_figure_or_else_is_guessed() {
    let failed = Err(Error::Garbled);
    for (last, now, expected) in
        [(100, Ok(200), (200, false)), (100, failed, (100, true)), (0, failed, (300, true))]
    {
        let last_good = read(&Limits::zeroed(), GROUP, |it| it.set_host(Ok(last), || None));
        let limits = read(&last_good, GROUP, |it| it.set_host(now, || Some(300)));
        assert_eq!((limits.host, limits.had_failures()), expected, "{last}, then {now:?}");
        assert_eq!(limits.is_complete(), now.is_ok());
    }
}

#[test]
fn only_the_used_start_of_a_list_needs_copying() {
    let used = size_of::<Limits>() - levels(&[1, 2]).spare();
    assert_eq!(used, Limits::HEAD_WORDS * size_of::<u32>() + 2 * size_of::<Limit>());
}

#[test]
fn on_an_unknown_host_every_limit_binds_but_a_kernels_unlimited() {
    let unlimited_on_32_bits = i32::MAX as u64 * 4096;
    let sizes = [1 << 20, 1 << 41, unlimited_on_32_bits, u64::MAX];
    assert_eq!(sizes.map(|it| memory::binds(&Limits::zeroed(), it)), [true, true, false, false]);
}

#[test]
fn available_memory_names_the_nearest_limit_that_leaves_least_unless_the_host_has_less() {
    for (usages, on_host, expected) in [
        ([0, 0], 900, (500, Some(0))),
        ([100, 400], 900, (400, Some(0))),
        ([100, 401], 900, (399, Some(1))),
        ([100, 0], 400, (400, Some(0))),
        ([100, 0], 399, (399, None)),
    ] {
        let host = HostMemory { total: 1000, free: 0, available: Some(on_host) };
        let usage = |limit: Limit, _| Ok(usages[limit.level as usize]);
        let found = memory::available(&levels(&[500, 800]), Some(host), &usage);
        let level = found.binding.map(|limit| limit.level);
        assert_eq!((found.bytes, level), expected, "{usages:?} used, {on_host} on the host");
    }
}

#[test]
fn a_quota_sets_the_count_only_below_the_allowed_cpus() {
    let bound = |quota| processors::detected(4, &levels(&[quota])).bound;
    assert!(matches!(bound(4 * ONE_CPU - 1), Bound::Limit(_)));
    assert_eq!(bound(4 * ONE_CPU), Bound::Allowed);
}

#[test]
fn all_nodes_or_one_that_is_not_told_apart_are_no_confinement() {
    let (all, beyond) = (nodes::set_of(0..3) | nodes::set_of(250..252), nodes::set_of(63..64));
    assert_eq!(nodes::confinement(0b111, 0b111, 0), 0);
    assert_eq!(nodes::confinement(all, 1 | beyond, 0), 0);
    assert_eq!(nodes::confinement(all | 1 << 62, nodes::set_of(62..63), 0), 1 << 62);
}
