//! Querying inside `malloc`, before `main`, in a handler, after `fork` and under a filter.

use crate::support::*;

fn container() -> Tree {
    let tree = Tree::v2("/");
    tree.limit_v2("cg", 8192 * MIB, 100 * MIB, 2);
    tree
}

scenarios!(
    container(),
    probe("core/contexts.c", Some(Link::Static), &[WRAP_CLOCK]),
    [
        inside_malloc,
        before_main,
        a_million_calls_leave_no_descriptor,
        descriptors_can_be_closed_and_reused,
        a_cached_query_makes_no_system_call,
        clearing_the_environment_does_not_end_caching,
        usage_lasts_1_ms_and_limits_20,
        a_filter_that_refuses_everything_leaves_the_last_answers,
        a_handler_queries_in_the_middle_of_a_query,
        threads_query_and_override_while_one_forks,
    ]
);

#[test]
fn the_library_can_be_loaded_and_unloaded_again_and_again() {
    let reload = probe("core/reload.c", None, &["-ldl"]);
    container().command(reload).arg(artefact("liboslimits.so")).stdout_text();
}

#[test]
fn the_queries_make_only_the_system_calls_that_the_manual_lists() {
    let manual = std::fs::read_to_string(project().join("docs/linking.md")).unwrap();
    let list = manual.split("must allow these calls:").nth(1).unwrap().split(';').next().unwrap();
    let directory = scratch();
    let (orders, trace) = (directory.path().join("orders"), directory.path().join("trace"));
    std::fs::write(&orders, "query\nrefresh\nlimit 1000000000\n").unwrap();
    let mut strace = command("strace");
    strace.arg("-o").arg(&trace).arg(Driver::command(Link::Static).get_program());
    strace.env_remove("KEEP_DESCRIPTORS").stdin(std::fs::File::open(orders).unwrap()).stdout_text();
    let trace = std::fs::read_to_string(trace).unwrap();
    let calls = trace.lines().skip_while(|line| !line.starts_with("read(0,"));
    let is_listed = |line: &&str| list.contains(&format!("`{}`", line.split('(').next().unwrap()));
    let is_the_probes = |line: &&str| line.contains("(1, ") || line.contains("exit");
    let (listed, others): (Vec<_>, Vec<_>) =
        calls.filter(|it| !is_the_probes(it)).partition(is_listed);
    assert!(listed.len() > 20 && others.is_empty(), "{others:#?}");
}
