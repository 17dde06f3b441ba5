//! Programs that have an allocator of their own: Arrow is sent to `malloc`, and PHP keeps its own.

use super::*;

const ARROW: &str = "ARROW_DEFAULT_MEMORY_POOL";

/// What a command sees of Arrow's variable.
fn arrows_pool(flags: &[&str], users: Option<&str>) -> String {
    let mut run = tool();
    run.env_remove(ARROW).envs(users.map(|value| (ARROW, value))).arg("run").args(flags);
    run.args(["--", "sh", "-c", &format!("printf %s \"${{{ARROW}-unset}}\"")]).stdout_text()
}

#[test]
fn only_the_guard_sends_arrow_to_malloc() {
    assert_eq!(arrows_pool(&["--guard"], None), "system");
    assert_eq!(arrows_pool(&[], None), "unset");
}

#[test]
fn the_users_own_value_is_kept() {
    for value in ["mimalloc", ""] {
        assert_eq!(arrows_pool(&["--guard"], Some(value)), value);
    }
}

/// Returns whether `fill.php` finished, and all that it printed.
fn fill_php(flags: &[&str], memory_limit: &str, kind: &str, mebibytes: u64) -> (bool, String) {
    let tree = Tree::with_own_size();
    let mut run = tree.tool();
    run.args(["run", "--memory", &LIMIT.to_string()]).args(flags);
    run.args(["--", "php", "-n", "-d", &format!("memory_limit={memory_limit}")]);
    run.arg(project().join("tests/malloc-guard/programs/fill.php"));
    let Output { status, stdout, stderr } =
        run.args([kind, &mebibytes.to_string()]).output().unwrap();
    assert!(status.code().is_some(), "{run:?} ended with {status}");
    (status.success(), String::from_utf8([stdout, stderr].concat()).unwrap())
}

#[test]
#[ignore = "needs PHP: make test-malloc-guard"]
fn php_ends_in_its_own_error_only_if_it_outgrows_the_limit() {
    let fitted = (true, "fitted\n".to_owned());
    for kind in ["small", "large", "array", "text"] {
        assert_eq!(fill_php(&[], "-1", kind, 100), fitted, "{kind} without the guard");
        assert_eq!(fill_php(&["--guard"], "-1", kind, 12), fitted, "{kind}");
        let (has_finished, output) = fill_php(&["--guard"], "-1", kind, 100);
        assert!(!has_finished, "{kind}: {output}");
        assert_contains(&output, "oslimits: refused");
        assert_contains(&output, "Out of memory");
    }
}

#[test]
#[ignore = "needs PHP: make test-malloc-guard"]
fn php_keeps_its_own_memory_limit() {
    let [with, without] = [&["--guard"][..], &[]].map(|flags| fill_php(flags, "16M", "large", 30));
    assert_contains(&without.1, "Allowed memory size");
    assert_eq!(with, without);
}
