//! A path in a fixed buffer.

use super::{Error, Result, plain_data};
use core::ops::Range;

/// The longest path. With a file's name appended it stays under Linux's `PATH_MAX` of 4096.
pub const MAX_PATH: usize = 4028;

plain_data! {
    /// The length comes first, so that the words in use are a prefix of the whole.
    pub struct Path {
        len: u32,
        bytes: [u8; MAX_PATH],
    }
}

impl Path {
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// How many bytes at the end of this struct are not in use.
    pub fn spare(&self) -> usize {
        MAX_PATH.saturating_sub(self.len())
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.slice(0..self.len())
    }

    pub fn slice(&self, range: Range<usize>) -> &[u8] {
        self.bytes.get(range).unwrap_or_default()
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = len.min(self.len()) as u32;
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn push(&mut self, byte: u8) -> Result<()> {
        *self.bytes.get_mut(self.len as usize).ok_or(Error::PathTooLong)? = byte;
        self.len += 1;
        Ok(())
    }

    pub fn extend(&mut self, bytes: impl IntoIterator<Item = u8>) -> Result<()> {
        bytes.into_iter().try_for_each(|byte| self.push(byte))
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let end = self.len() + bytes.len();
        let free = self.bytes.get_mut(self.len as usize..end).ok_or(Error::PathTooLong)?;
        free.copy_from_slice(bytes);
        self.len = end as u32;
        Ok(())
    }

    /// Replaces the whole path with what `fill` writes. `fill` returns the length.
    pub fn fill(&mut self, fill: impl FnOnce(&mut [u8]) -> Option<usize>) -> Option<()> {
        self.len = fill(&mut self.bytes)?.min(MAX_PATH) as u32;
        Some(())
    }

    /// Moves the bytes from `start` to the end in front of those from `to`.
    #[inline(never)]
    pub fn move_end(&mut self, start: usize, to: usize) {
        // Three reversals are a rotation, in a third of the code of `rotate_right`.
        for part in [to..start, start..self.len(), to..self.len()] {
            self.bytes.get_mut(part).unwrap_or_default().reverse();
        }
    }

    pub fn remove(&mut self, range: Range<usize>) {
        self.move_end(range.end, range.start);
        self.truncate(self.len().saturating_sub(range.len()));
    }
}

/// The names in a path.
pub fn components(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/').filter(|name| !name.is_empty())
}

/// Whether a path has the name `.` or `..`, by which it could lead anywhere.
#[inline(never)]
pub fn has_dots(path: &[u8]) -> bool {
    components(path).any(|name| matches!(name, b"." | b".."))
}

/// A path without its last name.
pub fn parent(path: &[u8]) -> &[u8] {
    let slash = path.iter().rposition(|&byte| byte == b'/');
    slash.and_then(|slash| path.get(..slash)).unwrap_or_default()
}

/// How many bytes of `path` are covered by `prefix`, if it is a prefix by whole components.
pub fn covered_by(path: &[u8], prefix: impl Iterator<Item = u8>) -> Option<usize> {
    let mut len = 0;
    let mut prefix = prefix.peekable();
    while let Some(byte) = prefix.next() {
        if byte == b'/' && prefix.peek().is_none() {
            break;
        }
        (path.get(len) == Some(&byte)).then(|| len += 1)?;
    }
    matches!(path.get(len), None | Some(b'/')).then_some(len)
}

#[cfg(test)]
mod tests {
    use super::*;
    use bytemuck::Zeroable;

    #[test]
    fn prefixes_end_at_whole_components() {
        for (path, prefix, expected) in [
            ("/a/b", "/", Some(0)),
            ("", "/", Some(0)),
            ("/a/b", "/a", Some(2)),
            ("/a/b", "/a/b", Some(4)),
            ("/ab", "/a", None),
            ("/a", "/a/b", None),
        ] {
            assert_eq!(covered_by(path.as_bytes(), prefix.bytes()), expected, "{prefix} in {path}");
        }
    }

    #[test]
    fn edits_keep_the_rest_in_order() {
        let mut path = Path::zeroed();
        path.extend(*b"/leaf/old/new").unwrap();
        path.remove(5..9);
        path.move_end(5, 0);
        assert_eq!(path.as_bytes(), b"/new/leaf");
        assert_eq!(path.extend([b'x'; MAX_PATH]), Err(Error::PathTooLong));
    }
}
