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
        ("-XX:+AggressiveHeap", "-XX:+AggressiveHeap"),
        ("-XX:+UseConcMarkSweepGC", "-XX:+UseConcMarkSweepGC"),
    ] {
        let message = plan_with(pod(4096), text, Hotspot).unwrap_err().to_string();
        assert!(message.contains(&format!("'{named}'")), "{text}: {message}");
    }
}

#[test]
fn arguments_after_the_program_are_the_programs() {
    let heap = |is_java, line: &str| {
        let mut options = Options::default();
        let command = CommandLine { is_java, ..CommandLine::default() };
        command.parse(&mut options, line.split(' ').map(str::as_bytes)).unwrap();
        options.max_heap.map(|bytes| bytes / MIB)
    };
    for (line, as_java, as_any_vm) in [
        ("-jar app.jar -Xmx64m", None, None),
        ("-Xmx32m -jar app.jar -Xmx64m -Xms1.5g", Some(32), Some(32)),
        ("-jar -Xmx64m app.jar", Some(64), Some(64)),
        ("-jar -cp lib -Xmx64m app.jar", Some(64), Some(64)),
        ("Main -Xmx64m", None, Some(64)),
        ("-cp lib --add-opens a/b=c @file -Xmx32m Main -Xmx64m", Some(32), Some(64)),
        ("-p mods -m app/Main -Xmx64m", None, Some(64)),
        ("--module=app/Main -Xmx64m", None, Some(64)),
    ] {
        assert_eq!((heap(true, line), heap(false, line)), (as_java, as_any_vm), "{line}");
    }
}

#[test]
fn overrides_stop_at_the_jar_file_as_plans_do() {
    let line = "vm -XX:ActiveProcessorCount=2 -jar -XX:-UseContainerSupport app.jar \
        -XX:ActiveProcessorCount=3 -XX:UseContainerSupport it's";
    let words = || line.split(' ').map(str::as_bytes);
    let (mut options, mut overrides) = (Options::default(), [crate::Overrides::default(); 3]);
    options.parse(line).unwrap();
    overrides[0].parse(line).unwrap();
    overrides[1].parse_arguments(words()).unwrap();
    overrides[2].parse_with_java_variables(words()).unwrap();
    for taken in overrides.into_iter().chain([options.overrides]) {
        assert_eq!(
            (taken.active_processor_count, taken.use_container_support),
            (Some(2), Some(false))
        );
    }
}

#[test]
fn ignoring_unrecognized_options_counts_wherever_it_stands() {
    let (on, off) = ("-XX:+IgnoreUnrecognizedVMOptions", "-XX:-IgnoreUnrecognizedVMOptions");
    for unknown in ["-XX:MaxRAMFraction=1", "-XX:+UseConcMarkSweepGC", "-XX:MaxRamPercentage=50"] {
        let heap = |text: String| plan_with(pod(4096), &text, Hotspot).ok().map(|it| it.max_heap);
        assert_eq!(heap(format!("{on} {unknown}")), Some(1024 * MIB));
        assert_eq!(heap(format!("{unknown} {on}")), Some(1024 * MIB));
        assert_eq!(heap(format!("{on} {unknown} {off}")), None);
        assert_eq!(heap(format!("{unknown} {on} -XX:MaxRAMPercentage=many")), None);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_advised_heap_fits_and_is_not_rounded_up(
        mebibytes in prop_oneof![80..2048u64, 2048..1_000_000u64],
        collector in "(Serial|Parallel|G1|Z|Shenandoah)",
    ) {
        let with = |heap| plan_with(pod(mebibytes), &format!("-XX:+Use{collector}GC -Xmx{heap}"), Hotspot);
        let greedy = with(mebibytes * MIB).unwrap();
        prop_assert!(greedy.warnings.total_exceeds_limit);
        let advice = greedy.advised_max_heap(mebibytes * MIB).unwrap();
        let advised = with(advice).unwrap();
        prop_assert!(advised.max_heap == advice && !advised.warnings.total_exceeds_limit);
        prop_assert!(mebibytes < 512 || advice > mebibytes * MIB / 10 * 7);
    }

    #[test]
    fn any_machine_and_sizes_give_a_sound_plan_or_an_error(
        (memory, cpus, policy) in (any::<u64>(), any::<u32>(), 0..4usize),
        jdk in prop::sample::select(Jdk::ALL),
        collector in "(-XX:\\+Use(Parallel|G1|Z|Shenandoah)GC)?",
        options in prop::collection::vec(
            "-(Xmx|Xms|XX:(MaxRAM|MinHeapSize|ErgoHeapSizeLimit|ParallelGCThreads)=)[0-9]{1,20}[kt]?",
            0..4,
        ),
    ) {
        let policy = [Hotspot, Container, Capped, Embedded].into_iter().nth(policy).unwrap();
        let (text, mut options) = (options.join(" "), Options { jdk, ..Options::default() });
        let parsed = options.parse(&format!("-XX:+UnlockExperimentalVMOptions {collector} {text}"));
        if let Ok(plan) = parsed.and_then(|()| plan(&Machine::host(memory, cpus), &options, policy)) {
            prop_assert!(plan.advised_max_heap(memory).is_none_or(|heap| heap < memory));
            prop_assert!(plan.max_heap >= 2 * MIB && plan.initial_heap <= plan.max_heap);
            prop_assert!(plan.processor_count >= 1 && plan.compiler_threads >= 2);
        }
    }
}
