//! Writing for people: messages, and which characters the output may have.

use oslimits::internal::text::Escaped;
use std::fmt::Arguments;
use std::io::{self, IsTerminal, Write};

/// Writes one line to standard error, unless that is closed. It is escaped, as it may quote any input.
pub fn log(text: Arguments) {
    let line = format!("oslimits: {}\n", Escaped(text.to_string().as_bytes()));
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Whether lines and bars may be drawn in UTF-8. With no locale set, they may unless the output is a
/// terminal.
pub fn shows_utf8() -> bool {
    let mut names =
        ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(|it| std::env::var(it).ok());
    match names.find(|name| !name.is_empty()) {
        Some(name) => name.to_ascii_lowercase().replace('-', "").contains("utf8"),
        None => !io::stdout().is_terminal(),
    }
}
