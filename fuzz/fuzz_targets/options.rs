//! HotSpot's options, and the plans that they lead to.

#![no_main]

use oslimits::Overrides;
use oslimits::ergonomics::{CommandLine, Machine, Options, Policy, plan};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut overrides = Overrides::default();
    if let Err(error) = overrides.parse(input) {
        assert!(overrides == Overrides::default() && !error.to_string().contains(char::is_control));
    }
    let mut options = Options::default();
    let parsed = match input.len() % 2 {
        0 => options.parse(input),
        _ => CommandLine { is_java: true, ..CommandLine::default() }
            .parse(&mut options, input.split(|&byte| byte == b' ')),
    };
    if parsed.is_err() {
        return assert_eq!(options, Options::default());
    }
    for machine in
        [Machine::host(0, 0), Machine::pod(1 << 31, 1.5), Machine::host(u64::MAX, u32::MAX)]
    {
        for policy in [Policy::Hotspot, Policy::Container, Policy::Capped, Policy::Embedded] {
            match plan(&machine, &options, policy) {
                Ok(plan) => assert!(plan.max_heap >= 2 << 20 && plan.initial_heap <= plan.max_heap),
                Err(error) => assert!(error.to_string().starts_with("bad option '-")),
            }
        }
    }
});
