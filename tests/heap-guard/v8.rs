//! The V8 embedding.

use super::example;
use crate::support::*;
use std::process::Command;

fn run(tree: &Tree, options: &[&str], script: &str) -> Command {
    let mut vm = example("example-v8", "v8-vm");
    vm.env("OSLIMITS_ROOT", tree.path())
        .args(options)
        .arg(project().join("examples/v8").join(script));
    vm
}

#[test]
#[ignore = "needs libnode: make test-heap-guard"]
fn the_heap_and_the_worker_pool_follow_the_container() {
    let tree = Tree::v2("/");
    for (limit, cpus, options, heap) in
        [(512, 1, &[][..], 384), (2048, 3, &[], 1536), (2048, 3, &["-Xmx64m"], 64)]
    {
        tree.limit_v2("cg", limit * MIB, 0, cpus);
        let output = run(&tree, options, "sizes.js").stdout_text();
        let numbers: Vec<f64> =
            output.split_whitespace().filter_map(|it| it.parse().ok()).collect();
        // V8 rounds its young generation up.
        assert!((1.0..1.1).contains(&(numbers[0] / f64::from(heap))), "{output}");
        assert_eq!(numbers[1], cpus as f64, "{output}");
    }
}

#[test]
#[ignore = "needs libnode: make test-heap-guard"]
fn a_full_heap_ends_the_script_and_not_the_process() {
    assert_eq!(run(&Tree::host(), &["-Xmx64m"], "fill.js").refusal(), "v8-vm: the heap is full\n");
}
