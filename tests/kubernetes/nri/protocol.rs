//! Frames, bad messages, and a runtime that comes and goes.

use super::protobuf::*;
use super::runtime::*;
use crate::support::*;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;
use std::cell::RefCell;
use std::fs;

#[track_caller]
fn assert_serves(runtime: &mut Runtime) {
    assert_eq!(runtime.create(&Container::that_asks()).unwrap().preloads, PRELOAD);
}

#[test]
fn it_waits_for_the_runtime_and_registers_again_when_that_restarts() {
    let node = Node::new();
    let plugin = node.start_plugin(&[]);
    wait_for(|| plugin.log().contains("cannot reach NRI at nri.sock: No such file").then_some(()));
    for _ in 0..2 {
        assert_serves(&mut Runtime::register(&node.listen()));
    }
    assert_contains(&plugin.log(), "the runtime closed the connection; trying again");
}

#[test]
fn a_refused_registration_is_logged_once_and_tried_again() {
    let node = Node::new();
    let (listener, plugin) = (node.listen(), node.start_plugin(&[]));
    for _ in 0..2 {
        let mut runtime = Runtime::accept(&listener);
        runtime.send(&frame(2, &message(1, 2, &field(1, [number(1, 7), field(2, "no")].concat()))));
        runtime.assert_closed();
    }
    assert_serves(&mut Runtime::register(&listener));
    assert_eq!(plugin.log().matches("the runtime refused the plugin: no").count(), 1);
}

#[test]
fn sigterm_ends_it_cleanly_whether_it_is_connected_or_not() {
    let node = Node::new();
    let end = |mut plugin: Plugin| {
        command("kill").arg(plugin.process.id().to_string()).stdout_text();
        assert_eq!(wait_for(|| plugin.process.try_wait().unwrap()).code(), Some(0));
    };
    let waiting = node.start_plugin(&[]);
    wait_for(|| waiting.log().contains("trying again").then_some(()));
    end(waiting);
    let (connected, mut runtime) = node.serve(&[]);
    end(connected);
    runtime.assert_closed();
}

#[test]
fn messages_may_be_cut_into_frames_anywhere() {
    let node = Node::new();
    let (_plugin, mut runtime) = node.serve(&[]);
    let body = request("CreateContainer", &Container::that_asks().encode());
    let both = [message(101, 1, &body), message(103, 1, &body)].concat();
    for size in [1, 7, both.len()] {
        // Among them come empty frames, and messages of the other channel.
        let others = [frame(1, &[]), frame(2, &message(1, 2, &[]))].concat();
        let frames: Vec<_> = both.chunks(size).map(|part| frame(1, part)).collect();
        runtime.send(&frames.join(&others[..]));
        for stream in [101, 103] {
            assert_eq!(Change::of(&runtime.answer(stream)).unwrap().preloads, PRELOAD);
        }
    }
}

#[test]
fn it_idles_in_under_10_mib_after_the_largest_messages() {
    let node = Node::new();
    let (plugin, mut runtime) = node.serve(&["--copy-to", "copies"]);
    let pods = field(1, vec![0; (4 << 20) - 100]);
    for _ in 0..3 {
        assert_eq!(runtime.call("Synchronize", &[&pods[..], &number(3, 1)].concat()), number(2, 1));
    }
    assert_serves(&mut runtime);
    let status = fs::read_to_string(format!("/proc/{}/status", plugin.process.id())).unwrap();
    let (_, resident) = status.split_once("VmRSS:").unwrap();
    let kibibytes: u64 = resident.split_whitespace().next().unwrap().parse().unwrap();
    assert!(kibibytes < 10 << 10, "{status}");
}

#[test]
fn a_call_that_is_unknown_or_damaged_succeeds() {
    let node = Node::new();
    let (plugin, mut runtime) = node.serve(&[]);
    for method in ["StateChange", "Shutdown", "NotInventedYet"] {
        assert_eq!(runtime.call(method, &Container::that_asks().encode()), b"");
    }
    assert_eq!(runtime.call("CreateContainer", &[]), b"");
    // The last is a group in a group, and so on.
    for payload in [&b"\x0a\xff\xff\xff\xff\x0f"[..], b"\x08\x01", &[0x7b; 100_000]] {
        assert_eq!(runtime.call("CreateContainer", payload), b"");
    }
    assert_eq!(plugin.log().matches("a call of the runtime changes nothing: ").count(), 3);

    let whole =
        request("CreateContainer", &Container::that_asks().variable("LD_PRELOAD=a").encode());
    let runtime = RefCell::new(runtime);
    let damage = proptest::collection::vec(any::<(Index, u8)>(), 1..4);
    let outcome = TestRunner::new(seeded(1000)).run(&damage, |damage| {
        let mut body = whole.clone();
        damage.into_iter().for_each(|(place, byte)| *place.get_mut(&mut body) = byte);
        runtime.borrow_mut().call_with_body(&body);
        Ok(())
    });
    outcome.unwrap();
    assert_serves(&mut runtime.borrow_mut());
}

#[test]
fn a_frame_that_is_too_large_or_makes_no_sense_ends_only_the_connection() {
    let node = Node::new();
    let (listener, plugin) = (node.listen(), node.start_plugin(&[]));
    let too_large = [0, 0x40, 0, 1, 0, 0, 0, 1, 1, 0];
    for (bytes, cause) in [
        (vec![0, 0, 0, 1, 0xff, 0xff, 0xff, 0xff], "4294967295 bytes, and the limit is 4 MiB"),
        (frame(1, &too_large), "4194305 bytes, and the limit is 4 MiB"),
        (frame(3, b"hello"), "unknown channel 3"),
        (frame(1, &message(1, 9, &[])), "unexpected type 9"),
    ] {
        let mut runtime = Runtime::register(&listener);
        runtime.send(&bytes);
        runtime.assert_closed();
        wait_for(|| plugin.log().contains(cause).then_some(()));
    }
    assert_serves(&mut Runtime::register(&listener));
}
