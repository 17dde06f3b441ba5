//! The kernel's files that have a named value on each line.

/// The rest of the first line that starts with `key`.
pub fn value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(key)).map(str::trim)
}

/// The first number there, in bytes if it is given in `kB`. `unlimited` is `None`.
pub fn number(text: &str, key: &str) -> Option<u64> {
    let mut words = value(text, key)?.split_whitespace();
    let number: u64 = words.next()?.parse().ok()?;
    number.checked_mul(if words.next() == Some("kB") { 1024 } else { 1 })
}

/// Whether a process with this `uid_map` is in no user namespace but the machine's own.
pub fn is_initial_user_namespace(uid_map: &str) -> bool {
    uid_map.split_whitespace().eq(["0", "0", "4294967295"])
}
