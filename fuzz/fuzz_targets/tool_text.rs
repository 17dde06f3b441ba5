//! The tool's parsers of short texts: quantities, a line of mountinfo, and a JVM's version.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only a part of each module is called")]

#[path = "../../cli/src/target/mount.rs"]
mod mount;
#[path = "../../cli/src/output.rs"]
mod output;
#[path = "../../cli/src/quantity.rs"]
mod quantity;
#[path = "../../cli/src/ergonomics/version.rs"]
mod version;

use version::Version;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(text) = str::from_utf8(input) {
        let refusals = [quantity::parse_limits(text).err(), quantity::parse_memory(text).err()];
        assert!(!refusals.iter().flatten().any(|message| message.contains(char::is_control)));
        let cpus = quantity::parse_cpus(text).ok();
        assert!(cpus.is_none_or(|cpus| cpus > 0.0 && cpus.ceil() <= i32::MAX.into()));
    }
    for mount in mount::Mount::list(input) {
        assert!(mount.point.is_absolute() && mount.root.is_absolute());
    }
    // The first version in a library is the one that counts, whatever other strings follow it.
    let ours = b"Server VM (25.4-b08) for linux-amd64 JRE (17.0.18+8), built on Monday\0";
    assert_eq!(Version::in_library(&[ours, input].concat()).unwrap().to_string(), "17.0.18");
    if let Some(version) = Version::in_library(input) {
        let latest = oslimits::ergonomics::Jdk::ALL.last().unwrap().number();
        assert!(version.nearest_jdk().number() >= version.release.min(latest));
    }
});
