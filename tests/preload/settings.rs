//! The variables, and passing through.

use super::container::*;
use super::views::{Views, views_probe};
use crate::support::*;

fn sizes_with(name: &str, value: &str) -> (u64, u64, u64) {
    Views::of(Container::new().command(views_probe()).env(name, value)).sizes()
}

/// Whatever limits the machine that runs the tests has, this option leaves none.
#[test]
fn without_a_limit_everything_passes_through() {
    let unlimited = |program: &std::ffi::OsStr| {
        let mut command = preloaded(program);
        command.env("OSLIMITS_OPTIONS", "-XX:-UseContainerSupport");
        command
    };
    let (views, real) = (Views::of(&mut unlimited(views_probe().as_ref())), Views::real());
    assert_eq!(views.sizes(), real.sizes());
    assert_eq!(views.text("members.mask"), real.text("members.mask"));
    for path in ["/proc/meminfo", "/proc/cpuinfo", "/proc/stat", "/sys/devices/system/cpu/online"] {
        let script = format!("readlink /proc/self/fd/0 <{path}");
        assert_eq!(unlimited("bash".as_ref()).args(["-c", &script]).stdout_text().trim_end(), path);
        assert_contains(&Container::new().shell(&script), "memfd:oslimits");
    }
}

#[test]
fn the_linked_librarys_overrides_apply() {
    assert_eq!(sizes_with("OSLIMITS_OPTIONS", "-Xmx1g -XX:ActiveProcessorCount=2"), (2, 2, LIMIT));
    assert_eq!(sizes_with("OSLIMITS_ACTIVE_PROCESSOR_COUNT", " 2\n"), (2, 2, LIMIT));
    assert_eq!(sizes_with("OSLIMITS_MEMORY_LIMIT", "256Mi"), (1, 1, 256 * MIB));
    assert_eq!(sizes_with("OSLIMITS_MEMORY_LIMIT", "1g"), (1, 1, LIMIT));
}

#[test]
fn cpu_and_memory_views_switch_off_whole() {
    let (count, mask, total) = Views::real().sizes();
    for off in ["off", "0", "False", " NO\r\n"] {
        assert_eq!(sizes_with("OSLIMITS_PRELOAD_CPU_VIEWS", off), (count, mask, LIMIT));
        assert_eq!(sizes_with("OSLIMITS_PRELOAD_MEMORY_VIEWS", off), (1, 1, total));
    }
    for on in ["on", "1", "TRUE", "yes", "", " "] {
        assert_eq!(sizes_with("OSLIMITS_PRELOAD_CPU_VIEWS", on), (1, 1, LIMIT));
    }
}

#[test]
fn file_views_switch_off_alone() {
    let (container, real) = (Container::new(), Views::real());
    let views = Views::of(container.command(views_probe()).env("OSLIMITS_PRELOAD_FILE_VIEWS", "0"));
    assert_eq!(
        ["count.sysconf", "mask.by_0", "total.sysinfo"].map(|it| views.get(it)),
        [1, 1, LIMIT]
    );
    for file in ["count.stat", "count.cpuinfo", "count.online", "count.package", "total.meminfo"] {
        assert_eq!(views.get(file), real.get(file), "{file}");
    }
}

#[test]
fn a_bad_switch_is_ignored_with_one_line_that_names_it() {
    let container = Container::new();
    let output =
        container.command("nproc").env("OSLIMITS_PRELOAD_CPU_VIEWS", "of").output().unwrap();
    assert_eq!(output.stdout, b"1\n");
    assert_eq!(
        String::from_utf8(output.stderr).unwrap(),
        "oslimits: ignoring OSLIMITS_PRELOAD_CPU_VIEWS='of': expected on or off\n"
    );
}

#[test]
fn only_named_programs_are_reached() {
    let container = Container::new();
    let count = |program: &std::ffi::OsStr, list: &str| {
        numbers(container.command(program).env("OSLIMITS_PRELOAD_PROGRAMS", list))[0]
    };
    for list in ["nproc", "java,nproc", "java, nproc ,", "java nproc", "a:/usr/bin/nproc\n", ""] {
        assert_eq!(count("nproc".as_ref(), list), 1, "{list:?}");
    }
    for list in ["java", "npro", "nproc2,proc"] {
        assert_eq!(count("nproc".as_ref(), list), real_cpus(), "{list:?}");
    }
    let link = container.path().join("my tool");
    std::os::unix::fs::symlink("/usr/bin/nproc", &link).unwrap();
    for list in ["java,my tool", "nproc"] {
        assert_eq!(count(link.as_ref(), list), 1, "{list:?}");
    }
    assert_eq!(sizes_with("OSLIMITS_PRELOAD_PROGRAMS", "java"), Views::real().sizes());
}
