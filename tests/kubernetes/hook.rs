//! What `oslimits hook` makes of a configuration. The guests start containers from it.

use crate::preload::container::*;
use crate::support::*;
use serde_json::{Value, json};
use std::fs::{self, File};
use std::os::unix::fs::symlink;

const INSIDE: &str = "/dev/.oslimits/liboslimits_preload.so";
const ARCH: &str = std::env::consts::ARCH;

struct Bundle(Tree);

impl Bundle {
    fn with_musl() -> Self {
        let bundle = Self(Tree::host());
        bundle.0.write(&format!("root/lib/ld-musl-{ARCH}.so.1"), "");
        bundle
    }

    /// Laid out as Debian's are, with `/lib` a link.
    fn with_glibc(edit: impl FnOnce(&mut Vec<u8>)) -> Self {
        let (bundle, file) = (Self(Tree::host()), format!("lib/{ARCH}-linux-gnu/libc.so.6"));
        let mut libc = fs::read(format!("/{file}")).unwrap();
        edit(&mut libc);
        fs::write(bundle.0.vacate(&format!("root/libraries/{file}")), libc).unwrap();
        symlink("/libraries/lib", bundle.0.vacate("root/lib")).unwrap();
        bundle
    }

    fn config(&self) -> Value {
        json!({
            "ociVersion": "1.0.2",
            "process": {"env": ["PATH=/bin"], "rlimits": [{"hard": u64::MAX}]},
            "root": {"path": self.0.path().join("root")},
            "mounts": [{"destination": "/dev", "type": "tmpfs"}],
        })
    }

    /// What the hook prints and what it says. It must succeed.
    fn hook(&self, input: &[u8]) -> (Vec<u8>, String) {
        let file = self.0.vacate("input");
        fs::write(&file, input).unwrap();
        let output = tool().arg("hook").stdin(File::open(file).unwrap()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        (output.stdout, String::from_utf8(output.stderr).unwrap())
    }

    fn precreate(&self, config: &Value) -> (Value, String) {
        let (printed, said) = self.hook(config.to_string().as_bytes());
        (serde_json::from_slice(&printed).unwrap(), said)
    }

    #[track_caller]
    fn assert_left_alone(&self, config: &Value, cause: &str) {
        let (after, said) = self.precreate(config);
        let given = said.strip_prefix("oslimits: the container starts unchanged: ").unwrap();
        assert_contains(given, cause);
        let mut expected = config.clone();
        expected["annotations"]["oslimits.unchanged"] = given.trim_end().into();
        assert_eq!(after, expected);
    }
}

#[test]
fn precreate_adds_a_mount_and_the_variable_once_and_changes_nothing_else() {
    for bundle in [Bundle::with_musl(), Bundle::with_glibc(|_| {})] {
        let mut expected = bundle.config();
        expected["process"]["env"] = json!(["PATH=/bin", format!("LD_PRELOAD={INSIDE}")]);
        expected["mounts"].as_array_mut().unwrap().push(json!({
            "destination": INSIDE,
            "type": "bind",
            "source": library().canonicalize().unwrap(),
            "options": ["bind", "ro", "nosuid", "nodev"],
        }));
        for config in [&bundle.config(), &expected] {
            assert_eq!(bundle.precreate(config), (expected.clone(), String::new()));
        }
    }
}

#[test]
fn the_containers_own_preloads_stay_first() {
    let bundle = Bundle::with_musl();
    let mut config = bundle.config();
    config["process"]["env"] = json!(["LD_PRELOAD=a.so b.so", "A=1"]);
    let expected = json!(["A=1", format!("LD_PRELOAD=a.so b.so:{INSIDE}")]);
    assert_eq!(bundle.precreate(&config).0["process"]["env"], expected);
}

#[test]
fn the_annotation_opts_in_or_out() {
    let bundle = Bundle::with_musl();
    let annotated = |word: &str| {
        let mut config = bundle.config();
        config["annotations"] = json!({"oslimits.preload": word});
        config
    };
    for word in ["off", "False", " no\n", "0"] {
        assert_eq!(bundle.precreate(&annotated(word)), (annotated(word), String::new()));
    }
    for word in ["on", "TRUE"] {
        assert_contains(&bundle.precreate(&annotated(word)).0.to_string(), "LD_PRELOAD");
    }
    bundle.assert_left_alone(&annotated("of"), "oslimits.preload is 'of', and not on or off");
    bundle.assert_left_alone(&annotated("\x1b[2J"), r"is '\x1b[2J', and not");
}

#[test]
fn the_guards_annotation_puts_the_guard_before_the_preload() {
    let bundle = Bundle::with_musl();
    let mut config = bundle.config();
    config["annotations"] = json!({"oslimits.guard": "on"});
    let after = bundle.precreate(&config).0;
    let guard = "/dev/.oslimits/liboslimits_guard.so";
    assert_eq!(after["process"]["env"][1], format!("LD_PRELOAD={guard}:{INSIDE}"));
    assert_eq!(after["mounts"][1]["destination"], guard);
    assert_eq!(
        after["mounts"][1]["source"],
        json!(artefact("liboslimits_guard.so").canonicalize().unwrap())
    );
}

#[test]
fn the_guard_brings_the_variables_that_the_container_lacks() {
    const POOL: &str = "ARROW_DEFAULT_MEMORY_POOL=";
    let bundle = Bundle::with_musl();
    let pools = |own: &str, guard: &str| {
        let mut config = bundle.config();
        config["annotations"] = json!({"oslimits.guard": guard});
        config["process"]["env"] = json!([own]);
        let after = bundle.precreate(&config).0["process"]["env"].take();
        let after: Vec<String> = serde_json::from_value(after).unwrap();
        after.iter().filter_map(|it| it.strip_prefix(POOL)).map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(pools("ARROW_DEFAULT_MEMORY_POOLS=1", "on"), ["system"]);
    assert_eq!(pools(&format!("{POOL}jemalloc"), "on"), ["jemalloc"]);
    assert_eq!(pools(POOL, "on"), [""]);
    assert_eq!(pools("A=1", "off"), [""; 0]);
}

/// Its dynamic linker would refuse to start any program.
#[test]
fn an_image_with_too_old_a_glibc_is_left_alone() {
    let bundle = Bundle::with_glibc(|libc| {
        // The first version, on x86 and on Arm.
        let version: &[u8] = if ARCH == "x86_64" { b"GLIBC_2.2.5\0" } else { b"GLIBC_2.17\0" };
        let at = libc.windows(version.len()).position(|text| text == version).unwrap();
        libc[at] = b'X';
    });
    bundle.assert_left_alone(&bundle.config(), "its glibc is too old: it lacks GLIBC_2.");
}

#[test]
fn an_image_without_a_c_library_for_this_processor_is_left_alone() {
    let of_another_processor = Bundle::with_glibc(|libc| libc[18] ^= 1);
    let cut_short = Bundle::with_glibc(|libc| libc.truncate(100));
    // On the host this link leads to a C library.
    let linked_out = Bundle(Tree::host());
    symlink("../../../../../../../lib", linked_out.0.vacate("root/lib")).unwrap();
    let with_a_fifo = Bundle(Tree::host());
    command("mkfifo").arg(with_a_fifo.0.vacate("root/lib/libc.so.6")).stdout_text();
    for bundle in [of_another_processor, cut_short, linked_out, with_a_fifo] {
        bundle.assert_left_alone(&bundle.config(), "neither glibc nor musl");
    }
}

#[test]
fn a_container_that_shares_the_hosts_dev_is_left_alone() {
    let bundle = Bundle::with_musl();
    let mut config = bundle.config();
    config["mounts"].as_array_mut().unwrap().push(json!({"destination": "/dev/", "type": "bind"}));
    bundle.assert_left_alone(&config, "no /dev of its own");
}

#[test]
fn bad_input_comes_back_unchanged_and_stops_nothing() {
    let bundle = Bundle::with_musl();
    let nested = "[".repeat(1 << 20);
    for input in [&b""[..], b"{\"mounts\": ", b"\xff", b"[]", b"7", b"null", nested.as_bytes()] {
        let (printed, said) = bundle.hook(input);
        assert_eq!(printed, input);
        assert_contains(&said, "the container starts unchanged: ");
    }
    for (place, cause) in [
        ("/process/env", "process.env"),
        ("/process", "no process"),
        ("/root", "no root.path"),
        ("/mounts", "no /dev"),
        ("/mounts/0", "no /dev"),
    ] {
        let mut config = bundle.config();
        *config.pointer_mut(place).unwrap() = json!(7);
        bundle.assert_left_alone(&config, cause);
    }
}

/// As from a hook file or a bundle that names `createContainer`.
#[test]
fn another_stage_is_told_what_to_use_and_stops_nothing() {
    let bundle = Bundle::with_glibc(|_| {});
    bundle.0.write("config.json", bundle.config());
    bundle.assert_left_alone(&json!({"bundle": bundle.0.path()}), "use `oslimits nri`");
}

/// The reader keeps a copy of each name, so these would take 500 MiB.
#[test]
fn a_libc_with_countless_long_versions_does_not_exhaust_the_hooks_memory() {
    const VERSIONS: u32 = 250_000;
    let bundle = Bundle::with_glibc(|libc| {
        let word = |libc: &[u8], at: usize| {
            u32::from_le_bytes(libc[at..][..4].try_into().unwrap()) as usize
        };
        // The section headers of the version definitions, and of their names.
        let mut headers = (word(libc, 0x28)..libc.len()).step_by(64);
        let versions = headers.clone().find(|at| word(libc, at + 4) == 0x6fff_fffd).unwrap();
        let names = headers.nth(word(libc, versions + 40)).unwrap();
        let definition = |name| [1, 1 << 16, 0, 20, 28, name, 0].map(u32::to_le_bytes).concat();
        for (header, content) in [
            (versions, (0..VERSIONS).flat_map(definition).collect::<Vec<_>>()),
            (names, [&[b'x'; 4000][..], &[0]].concat().repeat(100)),
        ] {
            libc.resize(libc.len().next_multiple_of(8), 0);
            let place = [libc.len(), content.len()].map(|it| (it as u64).to_le_bytes()).concat();
            libc[header + 24..][..16].copy_from_slice(&place);
            libc.extend(content);
        }
    });
    let input = bundle.0.vacate("input");
    fs::write(&input, bundle.config().to_string()).unwrap();
    let mut shell = command("sh");
    shell.args(["-c", "ulimit -d 131072; exec $0 hook 2>&1"]).arg(artefact("oslimits"));
    assert_contains(&shell.stdin(File::open(input).unwrap()).stdout_text(), "its glibc is too old");
}
