//! The values of our variables. A size is compared with the standard library's reading of the number.

#![no_main]

use oslimits::internal::{lists_program, parse_switch, text::Escaped};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert!(!Escaped(input).to_string().contains(char::is_control));
    assert!(parse_switch(input).is_none() || input.is_ascii());
    assert!(!lists_program(input, b"/bin/vm") || input.windows(2).any(|name| name == b"vm"));

    let Ok(bytes) = oslimits::parse_size(input) else { return };
    let text = str::from_utf8(input).unwrap().to_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = unit.chars().next().and_then(|unit| "bkmgtp".find(unit)).unwrap_or(0);
    let expected = number.trim().parse::<f64>().unwrap() * (1u64 << (10 * power)) as f64;
    assert!((bytes as f64 - expected).abs() <= 1.0 + expected / 1e15, "{bytes} is not {expected}");
});
