#![allow(clippy::unwrap_used)]

use super::*;
use HeapReason::*;
use Policy::*;
use proptest::prelude::*;

const MIB: u64 = 1 << 20;

fn pod(mebibytes: u64) -> Machine {
    Machine::pod(mebibytes * MIB, 2.0)
}

fn host(mebibytes: u64) -> Machine {
    Machine::host(mebibytes * MIB, 8)
}

fn plan_with(machine: Machine, text: &str, policy: Policy) -> Result<Plan, Error> {
    let mut options = Options::default();
    options.parse(text)?;
    plan(&machine, &options, policy)
}

#[test]
fn each_policy_has_its_default_heap() {
    for (policy, machine, mebibytes, reason) in [
        (Hotspot, pod(2048), 512, MaxRamPercentage),
        (Hotspot, pod(300), 126, Floor),
        (Hotspot, pod(200), 100, MinRamPercentage),
        (Container, pod(2048), 1536, MaxRamPercentage),
        (Container, host(2048), 512, MaxRamPercentage),
        (Capped, host(8192), 2048, MaxRamPercentage),
        (Capped, host(65536), 4096, Cap),
        (Capped, pod(512), 256, Floor),
        (Capped, host(0), 256, Fixed),
        (Embedded, pod(8192), 2048, MaxRamPercentage),
        (Embedded, pod(65536), 4096, Cap),
        (Embedded, host(65536), 256, Fixed),
    ] {
        let plan = plan_with(machine, "", policy).unwrap();
        assert_eq!((plan.max_heap, plan.heap_reason), (mebibytes * MIB, reason), "{policy:?}");

        let given = plan_with(machine, "-Xmx8g -XX:MaxRAMPercentage=10", policy).unwrap();
        assert_eq!((given.max_heap, given.heap_reason), (8192 * MIB, Given), "{policy:?}");
    }
}

#[test]
fn the_caller_can_move_the_cap_or_switch_the_sizing_off() {
    for (heap_cap, heap_sizing, mebibytes) in [
        (Some(1024 * MIB), None, 1024),
        (Some(65536 * MIB), None, 16384),
        (Some(100 * MIB), None, 100),
        (None, Some(false), 256),
    ] {
        let options = Options { heap_cap, heap_sizing, ..Options::default() };
        assert_eq!(plan(&host(65536), &options, Capped).unwrap().max_heap, mebibytes * MIB);
    }
}

#[test]
fn a_floor_above_the_limit_is_warned_of() {
    let warns = |machine, text| plan_with(machine, text, Capped).unwrap().warnings;
    assert!(warns(pod(128), "").floor_exceeds_limit);
    assert!(!warns(pod(256), "").floor_exceeds_limit);
    let given = warns(pod(128), "-Xmx1g");
    assert!(given.heap_exceeds_limit && !given.floor_exceeds_limit);
}

#[test]
fn what_hotspot_refuses_names_the_option() {
    for (text, named) in [
        ("-Xmx1.5g", "-Xmx1.5g"),
        ("-Xmx64mb", "-Xmx64mb"),
        ("-Xmx0", "-Xmx0"),
        ("-Xmx1m", "-Xmx1m"),
        ("-Xms512k", "-Xms512k"),
        ("-Xms2g -Xmx1g", "-Xms2g"),
        ("-XX:MaxRAMPercentage=101", "-XX:MaxRAMPercentage=101"),
        ("-XX:MaxRAMFraction=2", "-XX:MaxRAMFraction=2"),
        ("-XX:+UseG1GC -XX:+UseSerialGC", "-XX:+UseG1GC"),
        ("-XX:-UseG1GC", "-XX:-UseG1GC"),
        ("-XX:ParallelGCThreads=0", "-XX:ParallelGCThreads=0"),
        ("-XX:CICompilerCount=1", "-XX:CICompilerCount=1"),
        ("-XX:+UseZGC", "-XX:+UseZGC"),
        ("-XX:+UseParallelGC", "-XX:+UseParallelGC"),
        ("-XX:+UseShenandoahGC", "-XX:+UseShenandoahGC"),
        ("-XX:+UseConcMarkSweepGC", "-XX:+UseConcMarkSweepGC"),
    ] {
        let message = plan_with(pod(4096), text, Hotspot).unwrap_err().to_string();
        assert!(message.contains(&format!("'{named}'")), "{text}: {message}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_machine_and_sizes_give_a_sound_plan_or_an_error(
        (memory, cpus, policy) in (any::<u64>(), any::<u32>(), 0..4usize),
        options in prop::collection::vec(
            "-(Xmx|Xms|XX:(MaxRAM|MinHeapSize|ErgoHeapSizeLimit|ParallelGCThreads)=)[0-9]{1,20}[kt]?",
            0..4,
        ),
    ) {
        let policy = [Hotspot, Container, Capped, Embedded].into_iter().nth(policy).unwrap();
        if let Ok(plan) = plan_with(Machine::host(memory, cpus), &options.join(" "), policy) {
            prop_assert!(plan.max_heap >= 2 * MIB && plan.initial_heap <= plan.max_heap);
            prop_assert!(plan.processor_count >= 1 && plan.compiler_threads >= 2);
        }
    }
}
