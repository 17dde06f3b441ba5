//! HotSpot's options, a JVM's command line and variables, and the plans that they lead to in each release.

#![no_main]

use oslimits::Overrides;
use oslimits::ergonomics::{CommandLine, Jdk, Machine, Options, Policy, plan};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut overrides = Overrides::default();
    if let Err(error) = overrides.parse(input) {
        assert!(overrides == Overrides::default() && !error.to_string().contains(char::is_control));
    }
    let words = || input.split(|&byte| byte == b' ');
    match input.len() % 4 {
        0 => _ = overrides.parse_with_java_variables(words()),
        1 => assert!(CommandLine::vm_arguments(words()).count() <= words().count()),
        _ => assert!(CommandLine::split(input).flatten().flatten().count() <= input.len()),
    }

    let mut options = Options::default();
    options.jdk = Jdk::ALL[input.len() % Jdk::ALL.len()];
    let unparsed = options;
    let in_variable = |name: &str, take: &mut dyn FnMut(&[u8])| {
        take(if name == "JDK_JAVA_OPTIONS" { input } else { b"" })
    };
    let java = CommandLine { is_java: true, ..CommandLine::default() };
    let parsed = match input.len() % 3 {
        0 => options.parse(input),
        1 => java.parse(&mut options, words()),
        _ => CommandLine { variables: Some(&in_variable), ..java }.parse(&mut options, []),
    };
    if let Err(error) = parsed {
        return assert!(options == unparsed && !error.to_string().contains(char::is_control));
    }
    for machine in
        [Machine::host(0, 0), Machine::pod(1 << 31, 1.5), Machine::host(u64::MAX, u32::MAX)]
    {
        for policy in [Policy::Hotspot, Policy::Container, Policy::Capped, Policy::Embedded] {
            match plan(&machine, &options, policy) {
                Ok(plan) => {
                    assert!(plan.max_heap >= 2 << 20 && plan.initial_heap <= plan.max_heap);
                    let memory = plan.usable_memory;
                    assert!(plan.advised_max_heap(memory).is_none_or(|heap| heap < memory));
                }
                Err(error) => assert!(error.to_string().starts_with("bad option '-")),
            }
        }
    }
});
