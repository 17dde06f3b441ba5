//! Plans compared with those of real OpenJDKs. `JDK` names the release, and
//! `make test-plans` fetches each one.

use super::figures;
use crate::support::*;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

/// The figures, or the message of a refusal.
type Verdict = Result<String, String>;

fn jdk() -> u32 {
    std::env::var("JDK").map_or(25, |release| release.parse().unwrap())
}

fn launcher() -> String {
    format!("{}/target/fetched/jdk{}/bin/java", project().display(), jdk())
}

fn ergonomics(arguments: &str) -> Command {
    super::ergonomics(&format!("--jdk {} {arguments}", jdk()))
}

fn java(memory: u64, cpus: u32, options: &str) -> Command {
    let mut java = command(launcher());
    java.env("LD_PRELOAD", probe("plans/pretend_memory.c", None, &["-shared", "-fPIC"]))
        .env("PRETEND_MEMORY", memory.to_string())
        .arg(format!("-XX:ActiveProcessorCount={cpus}"))
        .args(["-XX:-UseContainerSupport", "-XX:-UsePerfData", "-XX:+SuppressFatalErrorMessage"])
        .args(options.split_whitespace())
        .args(["-XX:+PrintFlagsFinal", "-version"]);
    java
}

/// A JVM that printed its flags has accepted them, even if it then cannot boot in its heap.
fn hotspots_verdict(java: &mut Command) -> Verdict {
    let output = java.output().unwrap();
    printed_flags(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

fn printed_flags(text: String) -> Verdict {
    let flag = |name: &str| {
        let line = text.lines().find(|line| line.split_whitespace().nth(1) == Some(name));
        line.and_then(|line| line.split_whitespace().nth(3)).ok_or_else(|| text.clone())
    };
    let is_used = |gc: &&str| flag(&format!("Use{}GC", gc.trim_end_matches("GC"))) == Ok("true");
    let gc = ["G1", "Parallel", "ZGC", "Shenandoah"].into_iter().find(is_used);
    let mut figures = vec![gc.unwrap_or("Serial")];
    for name in
        "MaxHeapSize InitialHeapSize ParallelGCThreads ConcGCThreads CICompilerCount".split(' ')
    {
        figures.push(flag(name)?);
    }
    Ok(figures.join("\t"))
}

fn our_verdict(tool: &mut Command) -> Verdict {
    let output = tool.output().unwrap();
    match output.status.code() {
        Some(0) => Ok(figures(&serde_json::from_slice(&output.stdout).unwrap())),
        Some(1) => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{tool:?} ended with {output:?}"),
    }
}

/// Returns how many of the cases HotSpot accepted.
fn compare(cases: impl IntoIterator<Item = (u64, u32, String)>) -> usize {
    let (mut accepted, mut differences) = (0, Vec::new());
    for (memory, cpus, options) in cases {
        let arguments = format!("--json --memory {memory} --cpus {cpus} -- {options}");
        let ours = our_verdict(&mut ergonomics(&arguments));
        let theirs = hotspots_verdict(&mut java(memory, cpus, &options));
        accepted += usize::from(theirs.is_ok());
        // Java's own classes need more than the least heap that HotSpot allows.
        let ran_out = |message: &String| message.contains("GC triggered before VM initialization");
        let agree = match (&ours, &theirs) {
            (Ok(ours), Ok(theirs)) => ours == theirs,
            (ours, Err(message)) => ours.is_ok() == ran_out(message),
            (Err(_), Ok(_)) => false,
        };
        if !agree {
            differences.push(format!("{arguments}\n  ours:    {ours:?}\n  HotSpot: {theirs:?}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    accepted
}

/// Spread evenly over the powers of two, with many at or next to a round number.
fn bytes(powers: std::ops::Range<u32>) -> impl Strategy<Value = u64> {
    (powers, any::<u64>(), select(&[0, 1, 3, 8, 64][..]), select(&[0, 0, 4096, -4096][..]))
        .prop_map(|(power, noise, precision, nudge)| {
            let dropped = power.saturating_sub(precision).max(12);
            let round = ((1 << power) | (noise % (1 << power))) >> dropped << dropped;
            round.saturating_add_signed(nudge)
        })
}

fn option() -> impl Strategy<Value = String> {
    let named = |names: &'static str| select(names.split_whitespace().collect::<Vec<_>>());
    let sizes = "-Xmx -Xmx -Xms -Xms -XX:MaxHeapSize= -XX:InitialHeapSize= -XX:MinHeapSize= \
        -XX:MaxRAM= -XX:MaxRAM= -XX:ErgoHeapSizeLimit=";
    let switches = "UseG1GC UseParallelGC UseSerialGC UseCompressedOops TieredCompilation \
        AlwaysActAsServerClassMachine NeverActAsServerClassMachine";
    let counts = "ParallelGCThreads ConcGCThreads CICompilerCount ActiveProcessorCount";
    let others = "-Xint -Xmixed -XX:TieredStopAtLevel=0 -XX:TieredStopAtLevel=1 \
        -XX:TieredStopAtLevel=3 -XX:TieredStopAtLevel=4 -Xms0 -XX:InitialHeapSize=0 -XX:MinHeapSize=0 \
        -XX:MaxRAMFraction=2 -XX:MinRAMFraction=3 -XX:InitialRAMFraction=7 -XX:+ZGenerational";
    prop_oneof![
        4 => (named(sizes), bytes(20..37)).prop_map(|(name, size)| format!("{name}{size}")),
        3 => (named("Max Max Min Initial"), 0..=1000)
            .prop_map(|(name, share)| format!("-XX:{name}RAMPercentage={:.1}", f64::from(share) / 10.0)),
        3 => (named("+ + -"), named(switches)).prop_map(|(sign, name)| format!("-XX:{sign}{name}")),
        2 => (named(counts), 1..20).prop_map(|(name, count)| format!("-XX:{name}={count}")),
        1 => named(others).prop_map(String::from),
    ]
}

#[test]
#[ignore = "needs a JDK: make test-plans"]
fn random_machines_and_options() {
    let count = std::env::var("CASES").map_or(500, |count| count.parse().unwrap());
    let memory = prop_oneof![9 => bytes(24..39), 1 => (1790..1794u64).prop_map(|size| size * MIB)];
    let collectors =
        ["", "", "-XX:+UseG1GC", "-XX:+UseParallelGC", "-XX:+UseZGC", "-XX:+UseShenandoahGC"];
    let known = match jdk() {
        8 => 4,
        11 => 5,
        _ => 6,
    };
    let options = (select(collectors[..known].to_vec()), prop::collection::vec(option(), 0..5))
        .prop_map(|(gc, words)| {
            format!("-XX:+UnlockExperimentalVMOptions {gc} {}", words.join(" "))
        });
    let case = (memory, prop_oneof![1..5u32, 1..300u32], options);
    let mut runner = TestRunner::deterministic();
    let accepted = compare((0..count).map(|_| case.new_tree(&mut runner).unwrap().current()));
    println!("{count} cases agree, and JDK {} accepts {accepted} of them", jdk());
    assert!(accepted > count / 2);
}

#[test]
#[ignore = "needs a JDK: make test-plans"]
fn spellings_and_extreme_values() {
    let sizes = "64m 64M 0x40m 0X4000000 065536k 1g 1.5g 64mb 64Mi +64m -64m 0 1 1m 2047k 2m m 0x 1e9 \
        16777216t 18446744073709551616 ";
    let shares = "75 75. .5 75.5 0 100 100.1 -1 -0 +5 1e1 1E+1 1e 0x10 0x1p4 75% 7,5 nan inf 75f 1k \
        1e-400 33.333333333333333333333 ";
    let counts = "0 1 2 3 0x4 04 -1 +4 1.5 abc 4294967296 ";
    let mut options = Vec::new();
    for (names, values) in [
        ("-Xmx -Xms -XX:MaxHeapSize= -XX:InitialHeapSize= -XX:MinHeapSize= -XX:MaxRAM=", sizes),
        ("-XX:MaxRAMPercentage= -XX:InitialRAMPercentage=", shares),
        (
            "-XX:ParallelGCThreads= -XX:ConcGCThreads= -XX:CICompilerCount= -XX:TieredStopAtLevel=",
            counts,
        ),
        ("-XX: -XX:+ -XX:-", "UseG1GC UseG1GC=true useg1gc MaxRAM MaxRAM=1g UseFooGC UseParNewGC"),
        ("-XX:", "MaxRAMFraction=2 MaxRAMPercent=75 MaxRamPercentage=75 -UseZGC"),
        ("-XX:-", "UseMaximumCompactionOnSystemGC UseAdaptiveSizePolicyWithSystemGC"),
        ("-mx -ms", "64m"),
    ] {
        for name in names.split(' ') {
            options.extend(values.split(' ').map(|value| format!("{name}{value}")));
        }
    }
    if jdk() < 25 {
        // The older parsers differ among themselves on such values, and plans take JDK 25's.
        let odd = [
            "100.1",
            "Level=-1",
            "0x",
            "0X",
            "e1",
            "E+1",
            "=+",
            "=-0",
            "=.5",
            "75.",
            "1k",
            "4294967296",
            "16777216t",
            "18446744073709551616",
            "UseParNewGC",
        ];
        options.retain(|option| !odd.iter().any(|odd| option.contains(odd)));
    }
    for unknown in ["-XX:MaxRAMFraction=2", "-XX:+UseFooGC", "-XX:+UseShenandoahGC", "-XX:UseG1GC"]
    {
        options.push(format!("{unknown} -XX:+IgnoreUnrecognizedVMOptions"));
    }
    assert!(compare(options.into_iter().map(|option| (4 << 30, 4, option))) > 50);
}

#[test]
#[ignore = "needs a JDK: make test-plans"]
fn the_java_variables_have_the_same_order() {
    let names = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];
    let values = [" -Xmx'10'0m\t\"-Da=b -Xms1g\"\n", "\"-Xmx200m\" -Xms20m", "-Xmx400m"];
    for chosen in 0..16 {
        let variables =
            (0..3).filter(|bit| chosen >> bit & 1 == 1).map(|bit| (names[bit], values[bit]));
        let options = if chosen < 8 { "-XX:MaxRAMPercentage=90.0" } else { "-Xmx300m" };
        let mut tool = ergonomics(&format!("--json --memory 4g --cpus 4 -- {options}"));
        assert_eq!(
            our_verdict(tool.envs(variables.clone())).unwrap(),
            hotspots_verdict(java(4 << 30, 4, options).envs(variables)).unwrap()
        );
    }
}

#[test]
#[ignore = "needs a JDK: make test-plans"]
fn an_address_space_limit_has_the_same_effect() {
    let limited = |inner: &Command| {
        let mut outer = command("prlimit");
        outer.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
        outer.arg("--as=12000000000").arg(inner.get_program()).args(inner.get_args());
        outer
    };
    let tree = Tree::host();
    for options in [
        "-XX:MaxRAMPercentage=90.0",
        "-XX:InitialRAMPercentage=90.0",
        "-Xmx7g",
        "-Xms7g",
        "-Xmx7g -XX:InitialRAMPercentage=90.0",
    ] {
        let mut tool = ergonomics(&format!("--json -- {options}"));
        assert_eq!(
            our_verdict(&mut limited(tool.env("OSLIMITS_ROOT", tree.path()))).unwrap(),
            hotspots_verdict(&mut limited(&java(HOST.0, 8, options))).unwrap(),
            "{options}"
        );
    }
}

#[test]
#[ignore = "needs a JDK: make test-plans"]
fn a_running_jvm_is_planned_as_it_sized_itself() {
    let (launcher, classes) = launcher_and_classes();
    assert_planned_as_it_runs(command(&launcher), &classes);
    let mut preloaded = tool();
    preloaded.args(["run", "--memory", "1500m", "--cpus", "1", &launcher]);
    assert_planned_as_it_runs(preloaded, &classes);
}

#[test]
#[ignore = "needs a JDK: make test-plans"]
fn a_full_heap_fails_where_an_rlimit_is_warned_of_and_survives_the_advice() {
    let (launcher, classes) = launcher_and_classes();
    let options = ["-XX:+UseG1GC", "-XX:ActiveProcessorCount=2"];
    for (limit, warning) in
        [("--data=268435456", "data_limit"), ("--as=3221225472", "address_space_limit")]
    {
        let limited = |program: &std::ffi::OsStr| {
            let mut limited = command("prlimit");
            limited.args(["--core=0", limit]).arg(program).current_dir(classes.path());
            limited
        };
        let mut tool = limited(artefact("oslimits").as_ref());
        let plan = tool.args(["ergonomics", "--json", "--", "-Xmx2g"]).args(options).json();
        assert_contains(&plan["warnings"].to_string(), warning);
        let survives = |heap: &str| {
            let mut java = limited(launcher.as_ref());
            java.args(options).args([heap, "FillHeap"]).output().unwrap().stdout == b"survived\n"
        };
        assert!(
            !survives("-Xmx2g") && survives(&format!("-Xmx{}", plan["advised_max_heap"])),
            "{limit}"
        );
    }
}

fn launcher_and_classes() -> (String, Scratch) {
    let (launcher, classes) = (launcher(), scratch());
    let source = project().join("tests/plans/programs/FillHeap.java");
    command(format!("{launcher}c")).arg("-d").arg(classes.path()).arg(source).stdout_text();
    (launcher, classes)
}

fn assert_planned_as_it_runs(mut java: Command, classes: &Scratch) {
    java.env("JAVA_TOOL_OPTIONS", "-Xms50m -XX:+UseG1GC").env("JDK_JAVA_OPTIONS", "-Xms70m");
    java.args(["-XX:MaxRAMPercentage=10.0", "-XX:+PrintFlagsFinal", "-cp"]).arg(classes.path());
    java.args(["FillHeap", "wait", "-Xmx64m"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut jvm = java.spawn().unwrap();
    let lines = BufReader::new(jvm.stdout.take().unwrap()).lines().map(|line| line.unwrap() + "\n");
    let theirs = printed_flags(lines.take_while(|line| line != "waiting\n").collect());
    let plan = super::ergonomics(&format!("--json --pid {}", jvm.id())).json();
    jvm.wait().unwrap();
    assert_eq!(Ok(figures(&plan)), theirs);
    assert_eq!(plan["jdk"], jdk());
}
