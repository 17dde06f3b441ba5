//! Which containers are changed, and how.

use super::runtime::*;
use crate::support::*;
use std::fs;

#[test]
fn a_pod_that_asks_gets_the_installed_libraries() {
    let node = Node::new();
    let (plugin, mut runtime) = node.serve(&[]);
    let change = runtime.create(&Container::new(&[("oslimits.guard", "on")])).unwrap();
    let installed = ["guard", "preload"].map(|it| node.path(&format!("lib/liboslimits_{it}.so")));
    assert_eq!(change.destinations, [GUARD, PRELOAD]);
    assert_eq!(change.sources, installed);
    assert_eq!(change.preloads, format!("{GUARD}:{PRELOAD}"));
    assert_eq!(runtime.create(&Container::new(&[])), None);
    assert_eq!(
        plugin.log(),
        "oslimits: registered with stand-in 1.0\n\
         oslimits: shop/web/app gets liboslimits_guard.so and liboslimits_preload.so\n"
    );
}

#[test]
fn the_annotations_and_the_flag_choose_the_libraries() {
    const NONE: &[&str] = &[];
    const ONE: &[&str] = &[PRELOAD];
    const BOTH: &[&str] = &[GUARD, PRELOAD];
    // The annotations, what the container `app` gets, and what it gets under `--all`.
    let cases = [
        ("", NONE, ONE),
        ("preload=on", ONE, ONE),
        ("preload=True", ONE, ONE),
        ("preload= ON\r\n", ONE, ONE),
        ("preload=", NONE, ONE),
        ("preload=off", NONE, NONE),
        ("preload=false", NONE, NONE),
        ("preloads=on", NONE, ONE),
        ("guard=on", BOTH, BOTH),
        ("guard=off", NONE, ONE),
        ("guard=on,preload=on", BOTH, BOTH),
        ("guard=on,preload=off", &[GUARD], &[GUARD]),
        ("preload/app=on", ONE, ONE),
        ("preload/application=on,guard/ap=on", NONE, ONE),
        ("preload=on,preload/app=off", NONE, NONE),
        ("preload=off,preload/app=on", ONE, ONE),
        ("preload=on,preload/proxy=off", ONE, ONE),
        ("guard/app=on", BOTH, BOTH),
        ("guard=on,guard/app=off", NONE, ONE),
    ];
    let nodes = [Node::new(), Node::new()];
    let mut served = [nodes[0].serve(&[]), nodes[1].serve(&["--all"])];
    for (annotations, plainly, under_all) in cases {
        let pairs = annotations.split(',').filter_map(|pair| pair.split_once('='));
        let container = pairs.fold(Container::new(&[]), |container, (key, value)| {
            container.annotation(&format!("oslimits.{key}"), value)
        });
        for ((plugin, runtime), expected) in served.iter_mut().zip([plainly, under_all]) {
            let change =
                runtime.create(&container).map(|it| (it.destinations.join(":"), it.preloads));
            let list = expected.join(":");
            assert_eq!(change, (!list.is_empty()).then(|| (list.clone(), list)), "{annotations}");
            assert!(!plugin.log().contains("unchanged"), "{annotations}");
        }
    }
}

#[test]
fn the_containers_own_preloads_are_kept() {
    let node = Node::new();
    let (_plugin, mut runtime) = node.serve(&[]);
    let (own, long) = ("/opt/liboslimits_preload.so", "a.so ".repeat(20_000));
    for (before, mounts, after) in [
        ("", 2, format!("{GUARD}:{PRELOAD}")),
        ("a.so /b/é.so", 2, format!("{GUARD}:a.so /b/é.so:{PRELOAD}")),
        (&long, 2, format!("{GUARD}:{long}:{PRELOAD}")),
        (own, 1, format!("{GUARD}:{own}")),
        (&format!("a.so {own} b.so"), 1, format!("{GUARD}:a.so {own} b.so")),
        // As in an image that was made from a running container.
        (PRELOAD, 2, format!("{GUARD}:{PRELOAD}")),
    ] {
        let container = Container::new(&[("oslimits.guard", "on")])
            .variable(format!("LD_PRELOAD={before}"))
            .variable("LD_PRELOAD_NOT=c.so");
        let change = runtime.create(&container).unwrap();
        assert_eq!((change.sources.len(), change.preloads), (mounts, after));
    }
    assert_eq!(runtime.create(&Container::that_asks().variable(format!("LD_PRELOAD={own}"))), None);
}

#[test]
fn the_guard_brings_the_variables_that_the_container_lacks() {
    let node = Node::new();
    let (_plugin, mut runtime) = node.serve(&[]);
    let mut variables = |container: Container| runtime.create(&container).unwrap().variables;
    let guarded = || Container::new(&[("oslimits.guard", "on")]);
    let similar = guarded().variable("ARROW_DEFAULT_MEMORY_POOLS=1");
    assert_eq!(variables(similar), ["ARROW_DEFAULT_MEMORY_POOL=system"]);
    // From the image, the pod or an earlier plugin.
    for value in [&b"jemalloc"[..], b"", b"\xff"] {
        let own = [b"ARROW_DEFAULT_MEMORY_POOL=", value].concat();
        assert_eq!(variables(guarded().variable(own)), [""; 0]);
    }
    assert_eq!(variables(Container::that_asks()), [""; 0]);
}

#[test]
fn a_container_that_another_copy_of_the_plugin_has_served_is_left_alone() {
    let node = Node::new();
    let (_plugin, mut runtime) = node.serve(&[]);
    assert_eq!(runtime.create(&Container::that_asks().mount(PRELOAD, "bind")), None);
}

#[test]
fn it_goes_on_when_an_upgrade_replaces_the_tool() {
    let node = Node::new();
    let (_plugin, mut runtime) = node.serve(&[]);
    fs::remove_file(node.path("bin/oslimits")).unwrap();
    assert_eq!(runtime.create(&Container::that_asks()).unwrap().preloads, PRELOAD);
}

#[test]
fn bytes_that_are_not_ours_do_not_matter() {
    let node = Node::new();
    let (_plugin, mut runtime) = node.serve(&[]);
    let container = Container::that_asks().annotation("note", b"\xff").variable(b"KEY=\xff");
    assert_eq!(runtime.create(&container).unwrap().preloads, PRELOAD);
}

#[test]
fn on_any_trouble_it_logs_the_cause_and_changes_nothing() {
    let node = Node::new();
    let (plugin, mut runtime) = node.serve(&["--all"]);
    let mut assert_unchanged = |container: Container, cause: &str| {
        let before = plugin.log().len();
        assert_eq!(runtime.create(&container), None, "{cause}");
        let said = plugin.log().split_off(before);
        assert_contains(&said, "oslimits: shop/web/app starts unchanged: ");
        assert_contains(&said, cause);
        assert!(said.lines().count() == 1 && said.len() < 1000, "{said}");
    };
    let saying = |word: &[u8]| Container::new(&[]).annotation("oslimits.preload", word);
    assert_unchanged(saying(b"of"), "oslimits.preload is 'of', and not on or off");
    assert_unchanged(saying(b"app"), "write the annotation oslimits.preload/app: \"on\"");
    assert_unchanged(saying(b"\xff"), "not on or off");
    assert_unchanged(saying(b"\x1b[2J\noslimits: hello"), r"'\x1b[2J\x0aoslimits: hello'");
    assert_unchanged(saying("é".repeat(100_000).as_bytes()), "not on or off");
    assert_unchanged(Container::that_asks().mount("/dev/", "bind"), "no /dev of its own");
    assert_unchanged(Container::that_asks().variable(b"LD_PRELOAD=\xff.so"), "not UTF-8");
    let longest = format!("LD_PRELOAD={}", ":".repeat((128 << 10) - 12));
    assert_unchanged(Container::that_asks().variable(longest), "too long");

    fs::remove_file(node.path("lib/liboslimits_guard.so")).unwrap();
    assert_unchanged(Container::new(&[("oslimits.guard", "on")]), "guard.so is not installed");
    fs::remove_file(node.path("lib/liboslimits_preload.so")).unwrap();
    assert_unchanged(Container::that_asks(), "preload.so is not installed");
    assert_contains(&node.plugin(&[]).refusal(), "liboslimits_preload.so is in none of");
}
