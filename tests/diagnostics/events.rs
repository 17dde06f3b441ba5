use crate::support::*;
use std::io::Write;

/// So long that only inotify can end a wait.
const NO_TICK: &str = "3600000";

struct Watcher {
    tree: Tree,
    driver: Driver,
}

impl Watcher {
    /// Runs the probe under `wrapper`, in `/pod/app`.
    fn start(wrapper: &[&str], interval: &str) -> Self {
        let tree = Tree::v2("/pod/app");
        tree.limit_v2("cg/pod", 900 * MIB, 0, 4);
        tree.limit_v2("cg/pod/app", 512 * MIB, 0, 2);
        for file in ["app/memory.events", "app/memory.events.local", "memory.events.local"] {
            tree.write(&format!("cg/pod/{file}"), "high 0\nmax 0\noom_kill 0");
        }
        let mut watcher = command("env");
        watcher.args(wrapper).arg(probe("watcher.c", Some(Link::Shared), &[])).arg(interval);
        let mut driver = Driver::start(watcher.env("OSLIMITS_ROOT", tree.path()));
        assert_eq!(driver.say("0"), format!("{} 2 nothing", 512 * MIB));
        Self { tree, driver }
    }

    /// Overwrites a file in place, as the kernel's are, and expects what the probe then reports.
    #[track_caller]
    fn expect(&mut self, (file, content): (&str, &str), mebibytes: u64, rest: &str) {
        let file = std::fs::File::options().write(true).open(self.tree.path().join(file));
        file.unwrap().write_all(content.as_bytes()).unwrap();
        assert_eq!(self.driver.say("20000"), format!("{} {rest}", mebibytes * MIB));
    }
}

#[test]
fn a_write_on_any_level_wakes_the_descriptor_without_the_timer() {
    let mut watcher = Watcher::start(&[], NO_TICK);
    watcher.expect(("cg/pod/app/memory.max", "629145600"), 600, "2 limits");
    watcher.expect(("cg/pod/memory.max", "419430400"), 400, "2 limits");
    watcher.expect(("cg/pod/cpu.max", "100000"), 400, "1 limits count");
    assert_eq!(watcher.driver.say("0"), format!("{} 1 nothing", 400 * MIB));
}

#[test]
fn pressure_on_any_level_and_a_kill_wake_it_too() {
    let mut watcher = Watcher::start(&[], NO_TICK);
    watcher.expect(("cg/pod/app/memory.events.local", "high 1"), 512, "2 pressure");
    watcher.expect(("cg/pod/memory.events.local", "high 0\nmax 5"), 512, "2 pressure");
    watcher.expect(("cg/pod/app/memory.events", "high 0\nmax 0\noom_kill 1"), 512, "2 kill");
}

#[test]
fn the_timer_finds_a_move_and_a_new_affinity() {
    let mut watcher = Watcher::start(&[], "10");
    watcher.expect(("proc/self/cgroup", "0::/pod/new"), 900, "4 limits count cgroup");
    watcher.expect(("sys/devices/system/cpu/online", "0-2"), 900, "3 count");
}

#[test]
fn without_inotify_the_timer_finds_everything() {
    for fault in ["inject=inotify_init1:error=EMFILE", "inject=inotify_add_watch:error=ENOSPC"] {
        let mut watcher = Watcher::start(&["strace", "-o", "/dev/null", "-e", fault], "10");
        watcher.expect(("cg/pod/memory.max", "419430400"), 400, "2 limits");
    }
}
