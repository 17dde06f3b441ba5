//! `oslimits ergonomics`

use super::{ergonomics, figures};
use crate::support::*;

fn max_heap(command: &mut std::process::Command) -> u64 {
    command.json()["max_heap"].as_u64().unwrap() / MIB
}

#[test]
fn all_rows_of_what_openjdk_25_chose() {
    let rows: Vec<_> = include_str!("hotspot-25-ergonomics.tsv").lines().skip(1).collect();
    assert_eq!(rows.len(), 240);
    for row in rows {
        let [memory, cpus, options, expected] = row.splitn(4, '\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let arguments = format!("--json --memory {memory}Mi --cpus {cpus} -- {options}");
        assert_eq!(figures(&ergonomics(&arguments).json()), expected, "{arguments}");
    }
}

/// From OpenJDK 8u472, 11.0.30, 17.0.18, 21.0.10 and 25.0.2, on machines and options drawn at random.
#[test]
fn all_rows_of_what_five_jdks_chose() {
    let rows: Vec<_> = include_str!("five-jdks.tsv").lines().skip(1).collect();
    assert_eq!(rows.len(), 250);
    for row in rows {
        let [jdk, memory, cpus, options, expected] = row.splitn(5, '\t').collect::<Vec<_>>()[..]
        else {
            panic!("{row}")
        };
        let arguments = format!("--json --jdk {jdk} --memory {memory} --cpus {cpus} -- {options}");
        match expected {
            "refused" => assert_contains(&ergonomics(&arguments).refusal(), "bad option '-X"),
            _ => assert_eq!(figures(&ergonomics(&arguments).json()), expected, "{arguments}"),
        }
    }
}

/// From the changes that OpenJDK has published, as conda-forge has neither release.
#[test]
fn jdk_26_and_27_differ_from_25_as_announced() {
    let huge = "--memory 1024g --cpus 2 -- -XX:-UseCompressedOops";
    let small = "--memory 1g --cpus 1 --";
    // The collector, the two heap sizes in MiB, and the compiler threads.
    for (shape, option, expected) in [
        (small, "", ["Serial 256 16 2", "Serial 256 8 2", "G1 256 8 2"]),
        (
            small,
            "-XX:InitialRAMPercentage=10",
            ["Serial 256 104 2", "Serial 256 104 2", "G1 256 104 2"],
        ),
        (small, "-XX:MaxRAM=2g", ["Serial 512 32 2", "Serial 512 8 2", "G1 256 8 2"]),
        (
            small,
            "-XX:+NeverActAsServerClassMachine",
            ["Serial 256 16 1", "Serial 256 8 1", "G1 256 8 2"],
        ),
        (small, "-XX:+UseSerialGC", ["Serial 256 16 2", "Serial 256 8 2", "Serial 256 8 2"]),
        (huge, "", ["G1 32768 2048 2", "G1 262144 32 2", "G1 262144 32 2"]),
    ] {
        let planned = [25, 26, 27].map(|jdk| {
            let plan = ergonomics(&format!("--json --jdk {jdk} {shape} {option}")).json();
            let [max, initial] =
                ["max_heap", "initial_heap"].map(|key| plan[key].as_u64().unwrap() / MIB);
            format!("{} {max} {initial} {}", plan["gc"].as_str().unwrap(), plan["compiler_threads"])
        });
        assert_eq!(planned, expected, "{shape} {option}");
    }
}

#[test]
fn a_command_gives_the_same_plan_however_it_is_quoted() {
    let plan = |words: &[&str]| {
        let mut command = ergonomics("--json --memory 4g --cpus 2 --");
        command.args(words);
        command
    };
    let expected = plan(&["java", "-Xmx3g", "-jar", "a.jar"]).json();
    assert_eq!(expected["max_heap"], 3072 * MIB);
    for words in [
        &["java -Xmx3g -jar a.jar"][..],
        &["  java -Xmx3g \\\n  -jar 'my app.jar'\n"],
        &["'/my jdk/bin/java' -cp /opt/java -Xmx3g Main"],
        &["/Bob's jdk/bin/java", "-Xmx3g", "-jar", "a.jar"],
        &["java -Xmx3g", "-jar", "a.jar"],
        &[&format!("'{}/bin/java' -Xmx3g Main", "/a long path".repeat(50))],
        &["-Xms64m -Xmx3g"],
        &["exec", "env", "HOME=/opt/java", "java", "-Xmx3g", "-jar", "a.jar"],
        &["sh", "-c", "exec java -Xmx3g -jar a.jar"],
    ] {
        assert_eq!(plan(words).json(), expected, "{words:?}");
    }
    assert_contains(&plan(&["java -Xmx3g -jar 'a.jar"]).refusal(), "a quote is not closed");
    assert_contains(&plan(&["java", "-Xmx3g -jar a.jar"]).refusal(), "bad option '-Xmx3g -jar");
    for misquoted in ["-server -Xmx3g", " -Xmx3g"] {
        let warnings = plan(&["java", misquoted, "-jar", "a.jar"]).json()["warnings"].to_string();
        assert_contains(&warnings, "skipped_options");
    }
}

#[test]
fn a_java_command_is_planned_without_its_programs_arguments() {
    for (line, expected, is_pointed_out) in [
        ("-jar app.jar -Xmx64m", 1024, true),
        ("/opt/jdk/bin/java -Xmx2g -cp lib Main -Xmx64m", 2048, true),
        ("java -jar -Xmx64m app.jar --port 80", 64, false),
    ] {
        let plan = ergonomics(&format!("--json --memory 4g --cpus 2 -- {line}")).json();
        assert_eq!(plan["max_heap"], expected * MIB, "{line}");
        assert_eq!(
            plan["warnings"].to_string().contains("skipped_options"),
            is_pointed_out,
            "{line}"
        );
    }
}

#[test]
fn a_heap_that_leaves_too_little_gets_the_options_that_would() {
    let text = |options| ergonomics(&format!("--memory 512Mi --cpus 1 -- {options}")).stdout_text();
    assert_contains(&text("-Xmx512m"), "exceed 512 MiB: expect a kill.\n      Use -Xmx406m,");
    assert_contains(&text("-Xmx512m -Xms512m"), "Use -Xmx406m -Xms406m,");
    assert_contains(&text("-Xmx406m -XX:MaxDirectMemorySize=200m"), "Use -Xmx208m,");
    assert_contains(&text("-Xmx64m -XX:MaxDirectMemorySize=1g"), "No heap fits");
    assert!(!text("-Xmx406m").contains("expect a kill"));
}

#[test]
fn the_metaspace_and_the_code_cache_that_options_allow_count_too() {
    let plan = |heap| {
        let allowed = "-XX:MaxMetaspaceSize=384m -XX:ReservedCodeCacheSize=240m";
        ergonomics(&format!("--jdk 21 --memory 1g --cpus 2 -- java {heap} {allowed} -jar a.jar"))
            .stdout_text()
    };
    let text = plan("-XX:MaxRAMPercentage=80");
    assert_contains(&text, "exceed 1 GiB: expect a kill if it uses the 624 MiB that options allow");
    assert_contains(&text, "Use -Xmx244m,");
    assert!(!text.contains("no effect") && !plan("-Xmx244m").contains("a kill"), "{text}");
    assert_contains(&plan("-Xmx1000m"), "expect a kill.");
}

#[test]
fn a_program_that_is_no_jvm_gets_no_plan() {
    for words in [&["python", "tool/job.py"][..], &["python job.py"], &["./start.sh", "-Xmx1g"]] {
        assert_contains(&ergonomics("--").args(words).refusal(), "' is not java");
    }
    for words in [&["@options"][..], &[""], &["", "-Xmx1g"]] {
        assert_contains(&ergonomics("--").args(words).stdout_text(), "maximum heap");
    }
}

#[test]
fn advice_stays_under_whatever_bounds_the_heap() {
    let limits = |row: &str| Some(("proc/self/limits", format!("{row}  unlimited  bytes")));
    for (layout, file, warning, advised) in [
        ("stalled-above-memory-high", None, "memory_high", Some(178)),
        ("hugetlb-pool", None, "huge_page_pool", Some(10672)),
        ("strict-overcommit", None, "strict_overcommit", Some(1652)),
        ("swapping", limits("Max data size  536870912"), "data_limit", Some(336)),
        ("swapping", limits("Max address space  4563402752"), "address_space_limit", Some(610)),
        ("swapping", limits("Max address space  409600000"), "address_space_limit", None),
    ] {
        let tree = Tree::layout(layout);
        file.into_iter().for_each(|(name, content)| tree.write(name, content));
        let plan = |arguments: &str| ergonomics(arguments).env("OSLIMITS_ROOT", tree.path()).json();
        let made = plan("--json");
        assert_eq!(made["warnings"][0], warning, "{made}");
        assert_eq!(made["advised_max_heap"].as_u64(), advised.map(|size| size * MIB), "{warning}");
        // Neither the advised heap nor a pod elsewhere is warned of.
        let others = advised
            .map(|size| format!("-- -Xmx{size}m"))
            .into_iter()
            .chain(["--memory 64g".into()]);
        for arguments in others {
            let warnings = plan(&format!("--json {arguments}"))["warnings"].to_string();
            assert!(!warnings.contains(warning), "{arguments}: {warnings}");
        }
    }
    let mut large =
        ergonomics("--json --replay tests/layouts/hugetlb-pool.case -- -XX:+UseLargePages");
    assert_eq!(large.json()["warnings"], serde_json::json!(["unmodelled_option"]));
}

#[test]
fn a_replay_is_not_planned_under_the_tools_own_address_space_limit() {
    let mut limited = command("prlimit");
    limited.arg("--as=1000000000").arg(artefact("oslimits"));
    limited.args(["ergonomics", "--json", "--replay", "tests/layouts/swapping.case"]);
    assert_eq!(max_heap(&mut limited), 1024);
}

#[test]
fn a_release_is_planned_for_the_limits_that_it_can_see() {
    for (layout, jdk, memory, is_blind) in [
        ("systemd-v2-limit-on-parent-slice", 17, 16283412 << 10, true),
        ("systemd-v2-limit-on-parent-slice", 21, 2000 * MIB, false),
        ("podman-rootless-no-cpu-delegation", 25, 16283412 << 10, true),
        ("lone-limit-file", 25, 62 << 30, true),
        ("numa-membind", 25, 32 << 30, true),
    ] {
        let plan =
            ergonomics(&format!("--json --jdk {jdk} --replay tests/layouts/{layout}.case")).json();
        assert_eq!(plan["physical_memory"].as_u64().unwrap() / MIB, memory / MIB, "{layout}");
        assert_eq!(plan["warnings"][0] == "cgroup_not_seen", is_blind, "{layout}: {plan}");
    }
}

#[test]
fn limits_are_kubernetes_quantities_and_memory_names_the_other_reading() {
    for (shape, bytes, gc, note) in [
        ("--limits cpu=1500m,memory=1800M", 1_800_000_000, "Serial", ""),
        ("--limits memory=1288490188800m,cpu=2", 1_288_490_189, "Serial", ""),
        ("--limits cpu=1001m,memory=2e9", 2_000_000_000, "G1", ""),
        (
            "--cpus 2 --memory 1800M",
            1800 * MIB,
            "G1",
            "reads it as 1716 MiB: for that, use --limits",
        ),
        ("--cpus 2 --memory 1288490188800m", 1_288_490_188_800 * MIB, "G1", "reads it as 1228 MiB"),
        ("--cpus 2 --memory 1800m", 1800 * MIB, "G1", ""),
        ("--cpus 2 --memory 1.2Gi", 1_288_490_188, "Serial", ""),
        ("--cpus 2 --memory 512", 512, "Serial", "512 bytes. For 512 MiB, write 512Mi"),
    ] {
        let mut command = ergonomics(&format!("--json {shape} -- -Xmx64m"));
        let plan = command.json();
        assert!(plan["physical_memory"] == bytes && plan["gc"] == gc, "{shape}: {plan}");
        let printed = String::from_utf8(command.output().unwrap().stderr).unwrap();
        assert!(
            printed.contains(note) && printed.is_empty() == note.is_empty(),
            "{shape}: {printed}"
        );
    }
}

#[test]
fn the_published_pod_table() {
    for (cpus, memory, expected) in [
        ("500m", "512Mi", "1 Serial 128 0 0 2"),
        ("1", "1Gi", "1 Serial 256 0 0 2"),
        ("1", "2Gi", "1 Serial 512 0 0 2"),
        ("1500m", "2Gi", "2 G1 512 2 1 2"),
        ("1.5", "2Gi", "2 G1 512 2 1 2"),
        ("2", "1Gi", "2 Serial 256 0 0 2"),
        ("2", "1700Mi", "2 Serial 426 0 0 2"),
        ("2", "1800Mi", "2 G1 450 2 1 2"),
        ("2", "4Gi", "2 G1 1024 2 1 2"),
    ] {
        let plan = ergonomics(&format!("--json --memory {memory} --cpus {cpus}")).json();
        let row = format!(
            "{} {} {} {} {} {}",
            plan["processor_count"],
            plan["gc"].as_str().unwrap(),
            plan["max_heap"].as_u64().unwrap() / MIB,
            plan["parallel_gc_threads"],
            plan["conc_gc_threads"],
            plan["compiler_threads"],
        );
        assert_eq!(row, expected, "{cpus} and {memory}");
    }
}

#[test]
fn without_a_shape_it_plans_for_this_process() {
    let tree = Tree::v2("/");
    tree.limit_v2("cg", 2048 * MIB, 0, 3);
    let heap = |arguments| max_heap(ergonomics(arguments).env("OSLIMITS_ROOT", tree.path()));
    assert_eq!(heap("--json"), 512);
    assert_eq!(heap("--json --policy container"), 1536);
    assert_eq!(heap("--json --policy container -- -XX:-UseContainerSupport"), 4096);
    assert_eq!(heap("--json --policy embedded -- -XX:-UseContainerSupport"), 256);
}

#[test]
fn the_java_variables_are_read_in_hotspots_order() {
    let mut command = ergonomics("--json --memory 4g --cpus 2");
    assert_eq!(max_heap(command.env("JAVA_TOOL_OPTIONS", "-Dx='a b' \"-Xmx100m\"\n")), 100);
    assert_eq!(max_heap(command.env("JDK_JAVA_OPTIONS", "-Xmx200m")), 200);
    assert_eq!(max_heap(command.args(["--", "-Xmx300m"])), 300);
    assert_eq!(max_heap(command.env("_JAVA_OPTIONS", "-Xmx400m")), 400);
    let refusal = command.env("JDK_JAVA_OPTIONS", "-Xmx2GB").refusal();
    assert_contains(&refusal, "JDK_JAVA_OPTIONS: bad option '-Xmx2GB'");
}

#[test]
fn variables_move_the_cap_or_switch_the_sizing_off() {
    for (name, value, expected, is_bad) in [
        ("OSLIMITS_HEAP_CAP", " 1.5Gi\n", 1536, false),
        ("OSLIMITS_HEAP_CAP", "lots", 4096, true),
        ("OSLIMITS_HEAP_CAP", "512", 4096, true),
        ("OSLIMITS_HEAP_SIZING", "Off", 256, false),
        ("OSLIMITS_HEAP_SIZING", "maybe", 4096, true),
    ] {
        let mut command = ergonomics("--json --policy capped --memory 64g");
        assert_eq!(max_heap(command.env(name, value)), expected, "{name}={value}");
        let warnings = String::from_utf8(command.output().unwrap().stderr).unwrap();
        assert_eq!(warnings.matches(name).count(), usize::from(is_bad), "{warnings}");
    }
}

#[test]
fn the_plain_form_points_out_each_surprise_where_it_holds() {
    let surprises =
        ["Serial was chosen", "three quarters", "more GC threads", "floor", "no effect"];
    for (arguments, expected) in [
        ("--memory 1g --cpus 2", &["Serial was chosen", "three quarters"][..]),
        ("--memory 1g --cpus 2 -- -XX:+UseSerialGC -XX:MaxRAMPercentage=75", &[]),
        ("--memory 4g --cpus 1500m -- -Xmx3g", &["more GC threads"]),
        ("--memory 128m --cpus 2 --policy capped -- -XX:+UseG1GC", &["floor"]),
        ("--memory 4g --cpus 2 --policy container -- -xmx1g", &["no effect"]),
    ] {
        let text = ergonomics(arguments).stdout_text();
        let found: Vec<_> = surprises.into_iter().filter(|it| text.contains(it)).collect();
        assert_eq!(found, expected, "{text}");
    }
}

#[test]
fn a_bad_shape_or_another_collector_is_named() {
    for (arguments, cause) in [
        ("--cpus 0", "above 0"),
        ("--cpus 1,5", "such as 2, 1.5 or 1500m"),
        ("--memory 2 ", "under 4 MiB"),
        ("--memory 2gigs", "expected a size"),
        ("--policy greedy", "hotspot, container, capped, embedded"),
        ("--memory 1e9", "use --limits memory=1e9"),
        ("--limits memory=1g", "'memory=1g': expected a Kubernetes quantity"),
        ("--limits cpu=0", "above 0"),
        ("--limits cpu=1,cpu=2", "given twice"),
        ("--limits cpus=1", "expected cpu=QUANTITY or memory=QUANTITY"),
        ("--jdk 12", "expected 8, 11, 17, 21, 25, 26 or 27"),
        ("--jdk 26 -- -XX:+ZGenerational", "JDK 26 has no such flag"),
        ("--jdk 8 -- -XX:+UseZGC", "'-XX:+UseZGC': JDK 8 has no such flag"),
        ("--jdk 8 -- -XX:MaxRAMPercentage=75", "needs a decimal point"),
        ("--jdk 11 -- -XX:+UseZGC", "UnlockExperimentalVMOptions must come before it"),
        ("--jdk 11 -- -XX:+UseConcMarkSweepGC", "only Serial, Parallel, G1, ZGC and Shenandoah"),
    ] {
        assert_contains(&ergonomics(arguments).refusal(), cause);
    }
}
