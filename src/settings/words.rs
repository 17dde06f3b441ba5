//! What the values of our variables mean, for the libraries and for the tool that predicts them.

use crate::base::text::is_word;

/// `on` or `off`, or another of the usual words for them.
pub fn parse_switch(value: &[u8]) -> Option<bool> {
    let words = ["off", "on", "0", "1", "false", "true", "no", "yes"];
    words.iter().position(|word| is_word(value, word)).map(|index| index % 2 == 1)
}

/// Whether a value of `OSLIMITS_PRELOAD_PROGRAMS` names the program at a path.
///
/// Commas separate. Operators also use spaces and colons, which a name may hold, so an item
/// counts both whole and in parts.
pub fn lists_program(list: &[u8], path: &[u8]) -> bool {
    let names = |item: &[u8]| !item.is_empty() && file_name(item) == file_name(path);
    list.split(|&byte| byte == b',').any(|item| {
        names(item.trim_ascii())
            || item.split(|&byte| byte == b':' || byte.is_ascii_whitespace()).any(names)
    })
}

fn file_name(path: &[u8]) -> Option<&[u8]> {
    path.rsplit(|&byte| byte == b'/').next()
}
