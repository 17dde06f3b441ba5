//! A line of `/proc/PID/mountinfo`, whole. The library only scans these for one hierarchy.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

/// The fields as they are written.
pub struct Mount<'a> {
    /// The id, the parent's id and the device.
    pub numbers: [&'a [u8]; 3],
    pub root: &'a [u8],
    pub point: &'a [u8],
    pub options: &'a [u8],
    pub kind: &'a [u8],
    pub super_options: &'a [u8],
}

impl<'a> Mount<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let mut fields = line.split(|&byte| byte == b' ');
        let numbers = [fields.next()?, fields.next()?, fields.next()?];
        let (root, point, options) = (fields.next()?, fields.next()?, fields.next()?);
        let mut rest = fields.skip_while(|&field| field != b"-");
        let (kind, super_options) = (rest.nth(1)?, rest.nth(1).unwrap_or_default());
        point.starts_with(b"/").then_some(Self {
            numbers,
            root,
            point,
            options,
            kind,
            super_options,
        })
    }

    pub fn is_cgroup(&self) -> bool {
        matches!(self.kind, b"cgroup" | b"cgroup2")
    }

    pub fn root_path(&self) -> PathBuf {
        unescape(self.root)
    }

    pub fn point_path(&self) -> PathBuf {
        unescape(self.point)
    }
}

/// Mountinfo writes blanks and backslashes as `\` and three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut pieces = field.split(|&byte| byte == b'\\');
    let mut bytes = pieces.next().unwrap_or_default().to_vec();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(3)) {
        bytes.push(digits.iter().fold(0, |byte, digit| byte << 3 | digit & 7));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}
