//! The names that the preload is given: paths to open, and the values of its variables.

#![no_main]
#![allow(dead_code, reason = "only the parsers are called")]

#[path = "../../preload/src/cpu_set.rs"]
mod cpu_set;
#[path = "../../preload/src/formats/paths.rs"]
mod paths;
#[path = "../../preload/src/sandbox.rs"]
mod sandbox;
#[path = "../../preload/src/text.rs"]
mod text;

mod sys {
    pub fn file_size_limit() -> u64 {
        u64::MAX
    }
}

use oslimits::internal::{lists_program, parse_switch};
use paths::{Kind, Named, kind_of};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let is_alike = |path: &[u8]| matches!(Named::by(path, || true), Some(Named::Alike));
    // The quick look at a path must dismiss no file that has a view, however the path is spelt.
    let has_view = kind_of(input).is_some_and(|(kind, [process, _])| {
        kind != Kind::Status || process == std::process::id() as usize
    });
    assert!(is_alike(input) || !has_view);
    if has_view {
        let names: Vec<_> = input.split(|&byte| byte == b'/').collect();
        assert!(is_alike(&names.join(&b"/.//"[..])) && is_alike(names.last().unwrap()));
    }

    let text = str::from_utf8(input).unwrap_or("?");
    let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    assert_eq!(text::number(input), text.parse().ok().filter(|_| is_digits));

    let is_among = |words: [&str; 4]| words.contains(&&*text.to_ascii_lowercase());
    let (is_on, is_off) =
        (is_among(["on", "1", "true", "yes"]), is_among(["off", "0", "false", "no"]));
    assert_eq!(parse_switch(input), (is_on || is_off).then_some(is_on));

    // A list names each of its items, in any directory, and no program that it does not mention.
    for item in input.split(|&byte| byte == b',').take(8).map(<[u8]>::trim_ascii) {
        assert!(item.is_empty() || lists_program(input, &[b"/bin/", item].concat()));
    }
    assert!(!lists_program(input, b"/bin/java") || input.windows(4).any(|it| it == b"java"));
});
