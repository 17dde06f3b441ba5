//! The stack that the wrappers take. `--nocapture` shows the figures.

use super::container::*;
use crate::support::*;
use std::collections::BTreeMap;

#[test]
fn each_takes_at_most_3_kib() {
    // Lazy binding would add the dynamic linker's own frame.
    let program = probe("preload/stack.c", None, &["-Wl,-z,now"]);
    let containers = [
        "docker-v2-private-namespace",
        "ecs-v1-task-limit-hidden-above-mount",
        "v2-host-tree-mounted-over-private-namespace",
        "nsenter-path-outside-namespace",
    ]
    .map(|name| Container { tree: Tree::layout(name) });
    let mut commands: Vec<_> = containers.iter().map(|it| it.command(&program)).collect();
    for container in &containers {
        let mut moved = container.command(&program);
        moved.arg("moved").env("OSLIMITS_ACTIVE_PROCESSOR_COUNT", "1");
        commands.push(moved);
    }
    for count in ["1", "77"] {
        let mut live = preloaded(&program);
        live.env("OSLIMITS_ACTIVE_PROCESSOR_COUNT", count).env("OSLIMITS_MEMORY_LIMIT", "512m");
        commands.push(live);
    }

    let mut most = BTreeMap::<String, u64>::new();
    for command in &mut commands {
        // A bad value, so that its warning counts too.
        command.env("OSLIMITS_PRELOAD_FILE_VIEWS", "?").env("OSLIMITS_PRELOAD_PROGRAMS", &program);
        for line in command.stdout_text().lines() {
            let (bytes, call) = line.split_once(' ').unwrap();
            let entry = most.entry(call.to_owned()).or_default();
            *entry = bytes.parse::<u64>().unwrap().max(*entry);
        }
    }
    println!("{most:#?}");
    assert!(
        most.len() == 19 && most.values().all(|bytes| (512..=3072).contains(bytes)),
        "{most:#?}"
    );
}

#[test]
fn the_smallest_thread_and_a_signal_stack_of_8_kib_are_enough() {
    let (container, program) = (Container::new(), probe("preload/stack.c", None, &[]));
    for stack in ["thread", "signal"] {
        container.command(&program).arg(stack).stdout_text();
        preloaded(&program).arg(stack).stdout_text();
    }
}
