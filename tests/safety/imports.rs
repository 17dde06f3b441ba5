//! What the libraries need from the process that loads them.

use crate::support::*;
use std::collections::BTreeSet;

/// None of these allocates, locks or starts a thread.
const PLAIN: &str = "__errno_location abort bcmp clock_gettime environ getauxval getrlimit \
    memcmp memcpy memmove memset strlen syscall";
/// The dynamic linker's list, and what the wrappers of stdio call on the stream that they are given.
const OF_THE_PRELOAD: &str = "_dl_debug_addr _r_debug fflush fileno";

const LIBRARIES: [(&str, &str); 2] =
    [("liboslimits.so", ""), ("liboslimits_preload.so", OF_THE_PRELOAD)];

#[test]
fn they_import_no_allocator_lock_or_thread() {
    for (library, more) in LIBRARIES {
        let allowed: BTreeSet<_> = PLAIN.split(' ').chain(more.split(' ')).collect();
        let mut nm = command("nm");
        nm.args(["-Dju", "--without-symbol-versions"]).arg(artefact(library));
        let imports = nm.stdout_text();
        assert_contains(&imports, "syscall");
        let others: Vec<_> = imports.lines().filter(|name| !allowed.contains(name)).collect();
        assert_eq!(others, [""; 0], "{library}");
    }
}

#[test]
fn they_are_under_128_kib_and_need_only_libc() {
    let directory = scratch();
    let stripped = directory.path().join("stripped");
    for (library, _) in LIBRARIES {
        command("strip").arg("-o").arg(&stripped).arg(artefact(library)).stdout_text();
        let size = stripped.metadata().unwrap().len();
        assert!(size < 128 * 1024, "{library} has {size} bytes");

        let dynamic = command("readelf").arg("--dynamic").arg(&stripped).stdout_text();
        assert_eq!(dynamic.matches("(NEEDED)").count(), 1, "{dynamic}");
        assert_contains(&dynamic, "[libc.so.6]");
    }
}
