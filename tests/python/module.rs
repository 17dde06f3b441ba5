//! What `import oslimits` answers, on the oldest Python and the newest.

use super::*;
use serde_json::json;

/// Prints each answer in the form that Python writes it, so that 2 is not 2.0.
const EVERY_CALL: &str = "import json, oslimits
print(json.dumps({name: repr(getattr(oslimits, name)()) for name in oslimits.__all__}))";

fn on_each_python(test: impl Fn(&Installation)) {
    for python in [oldest_python(), newest_python()] {
        test(&Installation::in_target(python));
    }
}

/// No two answers are equal unless they must be, and each size needs more than 32 bits.
pub fn assert_answers_under_every_limit(package: &Installation) {
    const GIB: u64 = 1 << 30;
    let tree = Tree::v2("/app");
    let meminfo = [("MemTotal", 64), ("MemAvailable", 48), ("SwapTotal", 8), ("SwapFree", 6)]
        .map(|(name, size): (_, u64)| format!("{name}: {} kB", size << 20));
    tree.write("proc/meminfo", meminfo.join("\n"));
    for (file, size) in [("max", 32), ("high", 30), ("current", 10), ("swap.current", 0)] {
        tree.write(&format!("cg/app/memory.{file}"), size * GIB);
    }
    tree.write(
        "cg/app/memory.stat",
        format!("anon {}\nfile {1}\ninactive_file {1}", 7 * GIB, 3 * GIB),
    );
    tree.write("cg/app/cpu.max", "250000 100000");
    let rlimits = "from resource import *
setrlimit(RLIMIT_AS, (100 << 30, -1))
setrlimit(RLIMIT_DATA, (90 << 30, -1))";
    let mut python = package.script(&tree, &format!("{rlimits}\n{EVERY_CALL}"));
    let size = |size: u64| (size * GIB).to_string();
    let mut expected = json!({
        "physical_memory": size(32), "available_memory": size(22), "active_processor_count": "3",
        // What is left under memory.high, with the cache and the swap.
        "memory_headroom": size(20 + 3 + 6),
        "cpu_quota": "2.5", "processor_count_override": "None", "memory_limit": size(32),
        "memory_throttle_limit": size(30), "memory_throttle_left": size(20), "swap_left": size(6),
        "address_space_limit": size(100), "data_limit": size(90),
        "host_memory": size(64), "host_available_memory": size(48), "host_processor_count": "8",
        "refresh": "None",
    });
    assert_eq!(python.json(), expected);
    expected["processor_count_override"] = "5".into();
    expected["active_processor_count"] = "5".into();
    assert_eq!(python.env("OSLIMITS_ACTIVE_PROCESSOR_COUNT", "5").json(), expected);
}

#[test]
#[ignore = "needs the packages: make test-python"]
fn each_call_gives_its_own_figure() {
    on_each_python(assert_answers_under_every_limit);
}

#[test]
#[ignore = "needs the packages: make test-python"]
fn no_limit_is_none_and_a_limit_of_zero_is_zero() {
    let script = "print(memory_limit(), memory_throttle_limit(), memory_throttle_left(), \
                  cpu_quota(), address_space_limit(), data_limit())";
    let full = Tree::v2("/app");
    full.limit_v2("cg/app", 0, 0, 1);
    full.write("cg/app/memory.high", 0);
    on_each_python(|package| {
        for layout in ["docker-v2-no-limits", "v1-unlimited-4k-pages"] {
            let printed = package.script(&Tree::layout(layout), script).stdout_text();
            assert_eq!(printed, "None None None None None None\n", "{layout}");
        }
        assert_eq!(package.script(&full, script).stdout_text(), "0 0 0 1.0 None None\n");
    });
}

#[test]
#[ignore = "needs the packages: make test-python"]
fn it_answers_as_each_layout_expects() {
    let package = Installation::in_target(oldest_python());
    assert_sees_every_layout(&mut [package.script(&Tree::host(), ANSWERS)]);
}

#[test]
#[ignore = "needs the packages: make test-python"]
fn refresh_shows_a_new_limit_at_once() {
    let script = "import os
for size in range(1, 9):
    with open(os.environ['OSLIMITS_ROOT'] + '/cg/app/memory.max', 'w') as file: print(size << 30, file=file)
    refresh()
    print(physical_memory() >> 30, end='')";
    let tree = Tree::v2("/app");
    tree.limit_v2("cg/app", MIB, 0, 1);
    let package = Installation::in_target(oldest_python());
    assert_eq!(package.script(&tree, script).stdout_text(), "12345678");
}

#[test]
#[ignore = "needs the packages: make test-python"]
fn threads_call_it_with_the_gil_still_off() {
    let script = "import sys, concurrent.futures as futures
def ask(_): return {(refresh(), physical_memory() >> 20, cpu_quota()) for _ in range(500)}
print(set().union(*futures.ThreadPoolExecutor(8).map(ask, range(8))), sys._is_gil_enabled())";
    let printed =
        Installation::in_target(newest_python()).script(&container(), script).stdout_text();
    assert_eq!(printed, "{(None, 512, 2.0)} False\n");
}

#[test]
#[ignore = "needs the packages: make test-python"]
fn it_is_typed_has_our_version_and_imports_little() {
    let script = "import ctypes, os, sys
before = set(sys.modules)
import oslimits
print(sorted(set(sys.modules) - before - {'__future__'}))
from importlib.metadata import version
print(oslimits.__version__, version('oslimits'), os.path.isfile(oslimits.__path__[0] + '/py.typed'))";
    on_each_python(|package| {
        let printed = package.command(&package.python).args(["-c", script]).stdout_text();
        assert_eq!(printed, format!("['oslimits']\n{VERSION} {VERSION} True\n"));
    });
}

#[test]
#[ignore = "needs the packages: make test-python"]
fn the_examples_in_the_manual_and_the_description_run() {
    let package = Installation::in_target(oldest_python());
    for page in ["docs/python.md", "python/description.md"] {
        let text = std::fs::read_to_string(project().join(page)).unwrap();
        let example = text.split("```python\n").nth(1).unwrap().split("```").next().unwrap();
        let printed = package.script(&container(), example).stdout_text();
        assert!(printed.starts_with("2 workers\n512 MiB in all\n"), "{page}: {printed}");
    }
}
