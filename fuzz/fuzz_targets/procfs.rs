//! Mountinfo, the membership, meminfo, the status and the online CPUs.

#![no_main]

use oslimits_fuzz::{inspect, section};

libfuzzer_sys::fuzz_target!(|input: &[u8]| inspect(input, |input, _, name| section(input, name)));
