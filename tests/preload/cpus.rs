//! The CPU views.

use super::container::*;
use super::views::{Views, views_probe};
use crate::support::*;
use std::fs;

#[test]
fn all_views_agree_and_the_kernels_mask_stays() {
    let views = Views::of(&mut Container::new().command(views_probe()));
    assert_eq!(views.sizes(), (1, 1, LIMIT));
    assert_eq!(views.text("members"), "0");
    assert_eq!(views.get("kernel"), real_cpus());
}

#[test]
fn configured_possible_and_present_cpus_stay_real() {
    let (views, real) = (Views::of(&mut Container::new().command(views_probe())), Views::real());
    for group in ["configured", "possible", "present"] {
        assert_eq!(views.get(group), real.get(group), "{group}");
    }
}

#[test]
fn an_override_above_the_machine_adds_no_cpu_to_a_mask() {
    let real = Views::real();
    let count = real.get("count") + 35;
    let variable = ("OSLIMITS_ACTIVE_PROCESSOR_COUNT", count.to_string());
    let views = Views::of(preloaded(views_probe()).envs([variable]));
    assert_eq!(views.get("count"), count);
    assert_eq!(views.get("mask"), real_cpus());
    assert_eq!(views.text("members.files").split(' ').count() as u64, count);
}

#[test]
fn masks_follow_a_resize_and_the_count_stays() {
    for (first, then) in [(1, 2), (2, 1)] {
        let container = Container::new();
        container.tree.limit_v2("cg", LIMIT, USAGE, first);
        let resize = || container.tree.limit_v2("cg", 2 * LIMIT, USAGE, then);
        let [before, after] = Views::around(&mut container.command(views_probe()), resize);
        assert_eq!(before.sizes(), (first, first, LIMIT));
        assert_eq!(after.sizes(), (first, then, 2 * LIMIT));
    }
}

fn view_of(path: &str, count: u64) -> String {
    let variable = ("OSLIMITS_ACTIVE_PROCESSOR_COUNT", count.to_string());
    preloaded("cat").arg(path).envs([variable]).stdout_text()
}

#[test]
fn stat_shares_its_times_among_the_cpus_and_keeps_the_other_lines() {
    let names = |text: &str| -> Vec<String> {
        text.lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect()
    };
    let mut others = names(&fs::read_to_string("/proc/stat").unwrap());
    others.retain(|name| !name.starts_with("cpu"));
    for count in [1, 5] {
        let view = view_of("/proc/stat", count);
        let names = names(&view);
        assert_eq!(names[0], "cpu");
        assert_eq!(names[1 + count as usize..], others);

        let rows = view.lines().take(1 + count as usize).map(|line| -> Vec<u64> {
            line.split_whitespace().skip(1).map(|word| word.parse().unwrap()).collect()
        });
        let rows: Vec<_> = rows.collect();
        assert_eq!(rows[0].len(), rows[1].len());
        for (column, &sum) in rows[0].iter().enumerate() {
            assert!(rows[1..].iter().all(|row| row[column] == sum / count), "{view}");
        }
    }
}

#[test]
fn cpuinfo_has_whole_entries_for_as_many_cores() {
    let keys = |entry: &str| -> Vec<String> {
        entry.lines().map(|line| line.split(':').next().unwrap().to_owned()).collect()
    };
    let real = fs::read_to_string("/proc/cpuinfo").unwrap();
    let view = view_of("/proc/cpuinfo", 5);
    let entries: Vec<_> = view.split_terminator("\n\n").collect();
    assert_eq!(entries.len(), 5);
    for (index, entry) in entries.into_iter().enumerate() {
        assert_eq!(keys(entry), keys(real.split("\n\n").next().unwrap()));
        if cfg!(target_arch = "x86_64") {
            assert_contains(entry, &format!("siblings\t: 5\ncore id\t\t: {index}\ncpu cores\t: 5"));
        }
    }
}

#[test]
fn every_cpus_directory_describes_a_core_that_is_shown() {
    let script = "cd /sys/devices/system/cpu
        cat cpu[0-9]*/topology/{*_list,core_id,physical_package_id} cpu[0-9]*/cache/*/*_list | sort -u
        cat cpu[0-9]*/topology/*siblings cpu[0-9]*/cache/*/*_map | sed 's/^[0,]*//' | sort -u
        cat ../node/node*/cpulist | xargs";
    assert_eq!(Container::new().shell(script), "0\n1\n0\n");
}

#[test]
fn a_mask_has_a_comma_between_its_words() {
    let mask = view_of("/sys/devices/system/cpu/cpu0/topology/core_siblings", 40);
    assert_eq!(mask.trim_start_matches(['0', ',']), "ff,ffffffff\n");
}

#[test]
fn the_masks_of_the_nodes_hold_each_id_once() {
    let script = "cat /sys/devices/system/node/node*/cpumap | tr -d '0,\n'";
    assert_eq!(Container::new().shell(script), "1");
}

#[test]
fn a_file_that_is_only_named_like_a_cpuset_is_left_alone() {
    let script = "env -u LD_PRELOAD cat /sys/devices/system/cpu/online >cpuset.cpus
        cat cpuset.cpus | env -u LD_PRELOAD cmp - cpuset.cpus";
    Container::new().shell(script);
}
