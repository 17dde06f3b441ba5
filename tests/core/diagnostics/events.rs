use crate::support::*;
use std::io::{Read, Write};
use std::os::unix::net::UnixListener;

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
        watcher.args(wrapper).arg(probe("core/watcher.c", Some(Link::Shared), &[])).arg(interval);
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
    watcher.expect(("cg/pod/app/memory.events.local", "high 1"), 512, "2 pressure throttled");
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
        // Under strace on a busy machine, a shorter interval has passed again after each read.
        let mut watcher = Watcher::start(&["strace", "-o", "/dev/null", "-e", fault], "200");
        watcher.expect(("cg/pod/memory.max", "419430400"), 400, "2 limits");
    }
}

/// As systemd starts a service, with its default request.
fn under_service_manager(source: &std::path::Path) -> Watcher {
    let watch = format!("MEMORY_PRESSURE_WATCH={}", source.display());
    Watcher::start(&[&watch, "MEMORY_PRESSURE_WRITE=c29tZSAyMDAwMDAgMjAwMDAwMAA="], NO_TICK)
}

#[test]
fn a_service_managers_socket_gets_the_request_and_may_hang_up() {
    let directory = scratch();
    let path = directory.path().join("socket");
    let listener = UnixListener::bind(&path).unwrap();
    let mut watcher = under_service_manager(&path);
    let (mut manager, mut request) = (listener.accept().unwrap().0, [0; 20]);
    manager.read_exact(&mut request).unwrap();
    assert_eq!(&request, b"some 200000 2000000\0");
    manager.write_all(b"now").unwrap();
    assert_eq!(watcher.driver.say("20000"), format!("{} 2 pressure", 512 * MIB));
    drop(manager);
    assert_eq!(watcher.driver.say("100"), format!("{} 2 nothing", 512 * MIB));
    watcher.expect(("cg/pod/memory.max", "419430400"), 400, "2 limits");
}

#[test]
fn a_service_managers_fifo_tells_of_pressure_once() {
    let directory = scratch();
    let path = directory.path().join("fifo");
    command("mkfifo").arg(&path).stdout_text();
    let mut watcher = under_service_manager(&path);
    std::fs::write(&path, [0; 1000]).unwrap();
    assert_eq!(watcher.driver.say("20000"), format!("{} 2 pressure", 512 * MIB));
    assert_eq!(watcher.driver.say("0"), format!("{} 2 nothing", 512 * MIB));
}

#[test]
fn stalls_are_ours_to_judge_unless_the_manager_turns_that_off() {
    let directory = scratch();
    let (ordinary, missing) = (directory.path().join("file"), directory.path().join("missing"));
    std::fs::write(&ordinary, "kept").unwrap();
    for (source, expected) in [
        (&*ordinary, "2 limits pressure"),
        (&missing, "2 limits pressure"),
        ("/dev/null".as_ref(), "2 limits"),
    ] {
        let mut watcher = under_service_manager(source);
        let stall = |total| format!("some avg10=0.00 avg60=0.00 avg300=0.00 total={total}");
        watcher.tree.write("cg/pod/app/memory.pressure", stall(0));
        watcher.expect(("cg/pod/app/memory.max", "419430400"), 400, "2 limits");
        watcher.tree.write("cg/pod/app/memory.pressure", stall(900_000_000));
        watcher.expect(("cg/pod/app/memory.max", "314572800"), 300, expected);
    }
    assert_eq!(std::fs::read_to_string(ordinary).unwrap(), "kept");
}

#[test]
fn pressure_is_seen_where_v1_counts_no_hit_of_the_limit_on_memory_and_swap() {
    let tree = super::busy_v1();
    tree.write("cg/app/memory.memsw.failcnt", 0);
    let mut watcher = tree.command(probe("core/watcher.c", Some(Link::Shared), &[]));
    let mut driver = Driver::start(watcher.arg(NO_TICK));
    driver.say("0");
    let mut watcher = Watcher { tree, driver };
    // The limit is 640 MiB. A write to the memory limit wakes the watcher, and is always a change.
    for (limit, peak, usage, charges, expected) in [
        (500, 600, 600, 100, "2 limits"),
        (501, 640, 300, 200, "2 limits pressure"),
        (502, 640, 400, 300, "2 limits"),
        (503, 640, 639, 400, "2 limits pressure"),
        (504, 640, 639, 400, "2 limits"),
        (505, 640, 638, 500, "2 limits pressure"),
    ] {
        watcher.tree.write("cg/app/memory.memsw.max_usage_in_bytes", peak * MIB);
        watcher.tree.write("cg/app/memory.memsw.usage_in_bytes", usage * MIB);
        watcher.tree.write("cg/app/memory.stat", format!("total_pgpgin {charges}"));
        watcher.expect(
            ("cg/app/memory.limit_in_bytes", &(limit * MIB).to_string()),
            limit,
            expected,
        );
    }
}
