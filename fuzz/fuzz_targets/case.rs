//! `.case` files. One that opens stays inside its tree, and is the same once written again.

#![no_main]

#[allow(dead_code, reason = "no file is touched here")]
#[path = "../../cli/src/case/mod.rs"]
mod case;

use case::Case;

libfuzzer_sys::fuzz_target!(|input: &[u8]| match Case::parse(input) {
    Err(error) => assert!(!format!("{error:#}").contains(char::is_control)),
    Ok(case) => {
        let mut names = case.files.keys().flat_map(|path| path.split(|&byte| byte == b'/'));
        assert!(!names.any(|name| matches!(name, b"" | b"..")));
        let mut written = Vec::new();
        case.write(&mut written, &[]).unwrap();
        assert_eq!(Case::parse(&written).unwrap(), case);
    }
});
