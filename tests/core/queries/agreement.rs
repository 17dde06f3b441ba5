//! Every route gives the same answers, on every layout and under any settings.

use crate::support::*;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

/// Options, and a memory limit in bytes or 0.
fn settings() -> impl Strategy<Value = (String, u64)> {
    let switch = |name: &'static str| {
        prop::option::of("[+-]".prop_map(move |sign| format!("-XX:{sign}{name}")))
    };
    let count = (-1..20).prop_map(|count| format!("-XX:ActiveProcessorCount={count}"));
    let options = (
        switch("UseContainerSupport"),
        switch("UseContainerCpuShares"),
        switch("PreferContainerQuotaForCPUCount"),
        prop::option::weighted(0.3, count),
    );
    let join = |words: [Option<String>; 4]| Vec::from_iter(words.into_iter().flatten()).join(" ");
    (options.prop_map(move |words| join(words.into())), prop_oneof![Just(0), 64 * MIB..4096 * MIB])
}

fn answers_by_route(tree: &Tree, options: &str, limit: u64) -> Vec<(String, Answers)> {
    let variables = [
        ("OSLIMITS_OPTIONS", options.to_owned()),
        ("OSLIMITS_MEMORY_LIMIT", if limit > 0 { limit.to_string() } else { String::new() }),
    ];
    let mut probe = tree.command(probe("core/routes.c", Some(Link::Static), &[]));
    probe.env("LD_PRELOAD", artefact("liboslimits_preload.so")).envs(variables.clone());
    let parse = |line: &str| {
        let words: Vec<_> = line.split(' ').collect();
        (words[0].to_owned(), [1, 2, 3].map(|index| words[index].parse().unwrap()).into())
    };
    let mut routes: Vec<_> =
        probe.args([options, &limit.to_string()]).stdout_text().lines().map(parse).collect();
    let shown = tree.tool().envs(variables).args(["show", "--json"]).json();
    routes.push(("tool".into(), answers_in(&shown)));
    routes
}

#[test]
fn queries_snapshot_plan_tool_and_preload_agree() {
    // One runner for all, so that each layout meets other settings.
    let mut runner = TestRunner::new(seeded(1));
    for layout in Layout::all() {
        let tree = Tree::unpack(&layout.file);
        let random = (0..6).map(|_| settings().new_tree(&mut runner).unwrap().current());
        for (options, limit) in random.chain([Default::default()]) {
            let routes = answers_by_route(&tree, &options, limit);
            let is_plain = options.is_empty() && limit == 0;
            let expected = if is_plain { layout.expected } else { routes[0].1 };
            assert!(
                routes.len() >= 4 && routes.iter().all(|(_, answers)| *answers == expected),
                "{:?} with {options:?} and limit {limit}: {routes:#?}",
                layout.file
            );
        }
    }
}
