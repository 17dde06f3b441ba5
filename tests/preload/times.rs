//! The times in `/proc/stat`.

use super::container::*;

/// One shell reads the file after each of `changes`. Each reading has the user, system and idle
/// ticks of all CPUs, then those of the first, and last the machine's uptime in ticks.
fn readings(container: &Container, changes: &[&str]) -> Vec<[u64; 7]> {
    let functions = r#"
        used() { printf 'user_usec %d0000\nsystem_usec %d0000\n' $1 $2 >cg/cpu.stat; }
        cpus() { echo ${1}00000 100000 >cg/cpu.max; sleep 0.05; }
        show() {
            { read -ra all; read -ra one; } </proc/stat; read -r up _ </proc/uptime
            echo ${all[1]} ${all[3]} ${all[4]} ${one[1]} ${one[3]} ${one[4]} ${up/./}
        }"#;
    let script = format!("{functions}\n{}\nshow", changes.join("\nshow\n"));
    let mut bash = container.command("bash");
    let printed = numbers(bash.args(["-ec", &script]).current_dir(container.path()));
    printed.chunks(7).map(|reading| reading.try_into().unwrap()).collect()
}

#[test]
fn they_are_the_cgroups_own_and_idle_is_the_rest() {
    let [[user, system, idle, each_user, each_system, each_idle, uptime]] =
        readings(&Container::new(), &["cpus 4; used 400 80"])[..]
    else {
        panic!("not one reading")
    };
    assert_eq!([user, system, each_user, each_system, each_idle], [400, 80, 100, 20, idle / 4]);
    // The uptime is read later, and counts a suspended machine too.
    let elapsed = (user + system + idle) / 4;
    assert!((uptime / 100..=uptime + 1).contains(&elapsed), "{elapsed} of {uptime}");
}

#[test]
fn no_counter_falls_through_a_burst_a_resize_a_failed_read_or_a_move() {
    let changes = [
        "cpus 4; used 400 80",
        "used 90400 80",
        "cpus 8",
        "cpus 1",
        "rm cg/cpu.stat",
        "used 90410 80",
        "used 7 1",
        "used 9 4; sleep 1.2",
    ];
    let readings = readings(&Container::new(), &changes);
    for pair in readings.windows(2) {
        assert!((0..6).all(|column| pair[0][column] <= pair[1][column]), "{readings:?}");
    }
    let [.., before, last] = readings[..] else { panic!("no readings") };
    assert_eq!(last[..2], [90412, 83]);
    assert!(last[2] > before[2], "idle never recovers from a burst: {readings:?}");
}
