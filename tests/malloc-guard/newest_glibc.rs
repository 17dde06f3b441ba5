//! On the glibc and the allocators of Debian unstable, which differ from this machine's.

use super::calls::OF_AN_ALLOCATOR;
use super::*;

#[test]
#[ignore = "needs Debian unstable's libraries: make test-malloc-guard"]
fn calls_are_refused_on_each_allocator() {
    let calls = probe_on_newest_glibc("malloc-guard/calls.c");
    for guarded in
        [Guarded::new(), Guarded::before("libjemalloc.so.2"), Guarded::before("libmimalloc.so.3")]
    {
        // This mimalloc changes errno even without us.
        let is_meant =
            |name: &&str| !(name.contains("errno") && guarded.preloads.contains("mimalloc"));
        for scenario in OF_AN_ALLOCATOR.into_iter().filter(is_meant) {
            guarded.command(&calls).arg(scenario).stdout_text();
        }
    }
}

#[test]
#[ignore = "needs Debian unstable's libraries: make test-malloc-guard"]
fn healthy_programs_work_alike() {
    let healthy = probe_on_newest_glibc("malloc-guard/healthy.c");
    for scenario in super::healthy::SCENARIOS {
        super::healthy::assert_works_alike("256m", &[&healthy, scenario]);
    }
}
