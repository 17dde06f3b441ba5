//! The tool's own parsers: Kubernetes quantities, a line of mountinfo, and a JVM's version.

#![no_main]
#![allow(dead_code, reason = "only the parsers are called")]

#[path = "../../cli/src/cpus.rs"]
mod cpus;
#[path = "../../cli/src/target/mount.rs"]
mod mount;
#[path = "../../cli/src/quantity.rs"]
mod quantity;
#[path = "../../cli/src/ergonomics/version.rs"]
mod version;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(text) = str::from_utf8(input) {
        let refusals = [quantity::parse_limits(text).err(), quantity::parse_memory(text).err()];
        assert!(!refusals.iter().flatten().any(|message| message.contains(char::is_control)));
    }
    for mount in mount::Mount::list(input) {
        assert!(mount.point.is_absolute() && mount.root.is_absolute());
    }
    _ = version::Version::in_library(input).map(version::Version::nearest_jdk);
});
