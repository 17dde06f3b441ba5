//! The `stat` of a process or a thread: `77 (name) S 1 …`.

/// The name, and the fields after it. The first of those is the state, number 3 in proc(5).
pub fn split_stat(text: &[u8]) -> Option<(&[u8], impl Iterator<Item = &[u8]>)> {
    // The name may hold spaces and parentheses.
    let open = text.iter().position(|&byte| byte == b'(')?;
    let close = text.iter().rposition(|&byte| byte == b')')?;
    let fields = text.get(close + 1..)?.trim_ascii().split(|&byte| byte == b' ');
    Some((text.get(open + 1..close)?, fields))
}
