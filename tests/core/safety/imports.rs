//! What the libraries need from the process that loads them.

use crate::support::*;
use std::collections::BTreeSet;

/// None of these allocates, locks or starts a thread.
const PLAIN: &str = "__errno_location abort bcmp clock_gettime environ getauxval getrlimit \
    memcmp memcpy memmove memset program_invocation_name strlen strnlen syscall";
/// What the wrappers of stdio call on the stream that they are given, what stands in for `getauxval`
/// on an old glibc, and the other names of two variables, which GNU ld adds.
const OF_THE_PRELOAD: &str = "fflush fileno __libc_stack_end __environ __progname_full";

/// Each with what else it may import, and the size in KiB that it must stay under.
const LIBRARIES: [(&str, &str, u64); 3] = [
    ("liboslimits.so", "", 256),
    ("liboslimits_preload.so", OF_THE_PRELOAD, 192),
    ("liboslimits_guard.so", OF_THE_PRELOAD, 160),
];

#[test]
fn they_import_no_allocator_lock_or_thread() {
    for (library, more, _) in LIBRARIES {
        let allowed: BTreeSet<_> = PLAIN.split(' ').chain(more.split(' ')).collect();
        let mut nm = command("nm");
        nm.args(["-Dju", "--without-symbol-versions"]).arg(artefact(library));
        let imports = nm.stdout_text();
        assert_contains(&imports, "getauxval");
        let is_hook = |name: &str| name.starts_with("__tsan_") || name.starts_with("__msan_");
        let others = imports.lines().filter(|name| !allowed.contains(name) && !is_hook(name));
        let others: Vec<_> = others.collect();
        assert_eq!(others, [""; 0], "{library}");
    }
}

#[test]
fn they_are_small_and_need_only_libc() {
    let directory = scratch();
    let stripped = directory.path().join("stripped");
    for (library, _, kibibytes) in LIBRARIES {
        command("strip").arg("-o").arg(&stripped).arg(artefact(library)).stdout_text();
        let size = stripped.metadata().unwrap().len();
        assert!(size < kibibytes << 10, "{library} has {size} bytes");

        let dynamic = command("readelf").arg("--dynamic").arg(&stripped).stdout_text();
        assert_eq!(dynamic.matches("(NEEDED)").count(), 1, "{dynamic}");
        assert_contains(&dynamic, "[libc.so.6]");
    }
}

/// One that lacks a version starts no program, and `oslimits nri` cannot see an image's glibc.
#[test]
#[cfg(target_arch = "x86_64")]
fn those_that_are_preloaded_need_no_recent_glibc() {
    for (library, _, _) in LIBRARIES.iter().filter(|it| it.0.starts_with("liboslimits_")) {
        let imports = command("nm").arg("-Dju").arg(artefact(library)).stdout_text();
        assert_contains(&imports, "@GLIBC_2.2.5");
        let minor = |name: &str| name.split_once("@GLIBC_2.")?.1.split('.').next()?.parse().ok();
        let recent: Vec<_> = imports.lines().filter(|name| minor(name) > Some(5u32)).collect();
        assert_eq!(recent, [""; 0], "{library} needs what interpose/src/old_glibc.rs does");
    }
}
