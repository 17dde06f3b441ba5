//! The CPU times that the preload shows, while the cgroup's counters and the count change in any way.

#![no_main]
#![allow(dead_code, reason = "the kernel is not read")]

#[path = "../../preload/src/cpu_times.rs"]
mod cpu_times;

mod sys {
    pub fn uptime() -> Option<u64> {
        None
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let counters = cpu_times::Counters::zero();
    let (mut before, mut shown) = ([0; 3], [[0; 3]; 2]);
    let (mut used, mut capacity, mut most_cpus) = ([0; 2], 0, 0);
    for &bytes in input.as_chunks::<16>().0.iter().take(64) {
        // Each figure is up to 12 days. The cgroup's may fall, as when the process is moved.
        let field = |index: u32| (u128::from_le_bytes(bytes) >> (40 * index)) as u64 % (1 << 40);
        let (now, count) = ([field(0), field(1), before[2] + field(2)], field(3) + 1);
        let times = *counters.advance(&before, &now, count).unwrap();

        let counts = [times.of_all, times.of_each];
        assert!(
            counts.as_flattened().iter().zip(shown.as_flattened()).all(|(new, old)| new >= old)
        );
        used = [0, 1].map(|mode| used[mode] + now[mode].saturating_sub(before[mode]));
        assert_eq!(times.of_all[..2], used);
        // No time is lost, and idle time never exceeds what the CPUs had.
        capacity += field(2) * count;
        most_cpus = count.max(most_cpus);
        assert!(times.of_all.iter().sum::<u64>() >= capacity && times.of_all[2] <= capacity);
        for (each, all) in times.of_each.into_iter().zip(times.of_all) {
            assert!(each <= all && (each + 64) * most_cpus >= all);
        }
        (before, shown) = (now, counts);
    }
});
