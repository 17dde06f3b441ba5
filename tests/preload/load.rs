//! The load average. The tree lists threads of this machine; the guests have busy neighbours.

use super::container::*;

/// `/proc/loadavg` without its last field, then the figures of `getloadavg` and of `sysinfo`.
const SHOW: &str = "cut -d ' ' -f 1-4 /proc/loadavg
    /usr/bin/python3 -c 'import os; print(\"%.2f %.2f %.2f\" % os.getloadavg())'
    busybox uptime | sed 's/.*: //; s/,//g'";

#[test]
fn a_cgroup_whose_threads_sleep_has_none() {
    let script = format!(
        "sleep 60 >/dev/null & trap 'kill $!' EXIT
        until grep -q '(sleep) S' /proc/$!/stat; do sleep 0.01; done
        printf '%s\\n' $! 999999999 >cg/cgroup.threads; {SHOW}"
    );
    let none = "0.00 0.00 0.00";
    assert_eq!(Container::new().shell(&script), format!("{none} 1/2\n{none}\n{none}\n"));
}

/// The second count stands for a fifth of a second or more, of the 60 that the first average spans.
#[test]
fn a_later_count_moves_the_average_by_the_time_since_the_last() {
    let script = r"(while :; do :; done) >/dev/null & trap 'kill $!' EXIT
        echo 999999999 >cg/cgroup.threads
        start=${EPOCHREALTIME/./}; read -r before _ </proc/loadavg
        for _ in {1..100}; do echo $!; done >cg/cgroup.threads
        sleep 0.2; read -r after _ </proc/loadavg; end=${EPOCHREALTIME/./}
        host=$(env -u LD_PRELOAD cut -d ' ' -f 1 /proc/loadavg)
        echo $before $after $host $((end - start)) | tr -d .";
    let container = Container::new();
    let printed =
        numbers(container.command("bash").args(["-ec", script]).current_dir(container.path()));
    let [before, after, host, micros] = printed[..] else { panic!("{printed:?}") };
    // In hundredths, 100 threads add about a sixth for each millisecond. The host's load moves too.
    assert!(before == 0 && (33.min(host / 2)..=micros / 6000 + 1).contains(&after), "{printed:?}");
}

#[test]
fn each_running_thread_counts_up_to_the_hosts_load() {
    let script = "(printf 'a) S (b' >/proc/self/comm; while :; do :; done) >/dev/null & trap 'kill $!' EXIT
        until grep -q 'b) R' /proc/$!/stat; do sleep 0.01; done
        echo $! >cg/cgroup.threads
        host() { env -u LD_PRELOAD cut -d ' ' -f 1-3 /proc/loadavg; }
        until before=$(host); shown=$(cut -d ' ' -f 1-4 /proc/loadavg); [[ $before == $(host) ]]; do :; done
        echo $before $shown | tr -d . | tr / ' '";
    let container = Container::new();
    let printed =
        numbers(container.command("bash").args(["-ec", script]).current_dir(container.path()));
    let capped: Vec<_> = printed[..3].iter().map(|&host| host.min(100)).collect();
    assert_eq!(printed[3..], [&capped[..], &[2, 1]].concat());
}
