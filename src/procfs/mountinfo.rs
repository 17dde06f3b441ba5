//! `/proc/PID/mountinfo`: one line for each mount, with single spaces between the fields.
//!
//! ```text
//! id parent device root mount-point options [optional...] - type source super-options
//! 36 25 0:30 /docker/5f /sys/fs/cgroup/cpu ro,nosuid master:14 - cgroup none rw,cpu,cpuacct
//! ```
//!
//! The source may be empty. Paths escape space, tab, newline and backslash as three octal digits.
//! Each function reads the next part of a line, so a caller keeps only what it needs.

use super::membership::Version;
use super::{Files, Recorded, Scanner, Stops};
use crate::base::path::covered_by;
use crate::base::{Result, if_readable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ids {
    pub id: u32,
    pub parent: u32,
}

/// Reads up to the root.
pub fn ids(line: &mut Scanner) -> Option<Ids> {
    ids_before_device(line).filter(|_| line.skip_past(b' '))
}

fn ids_before_device(line: &mut Scanner) -> Option<Ids> {
    let mut number = || line.number().filter(|_| line.eat(b' ')).and_then(|n| n.try_into().ok());
    Some(Ids { id: number()?, parent: number()? })
}

/// Reads a whole line that is in memory. `fields` get its device, root, mount point, options, type
/// and super-options.
pub fn parse_mount<F: Extend<u8>>(line: &[u8], fields: &mut [F; 6]) -> Option<Ids> {
    const SPACE: Stops = Stops::of(b" ");
    let [device, root, point, options, kind, super_options] = fields;
    let (mut input, mut buffer) = (Recorded::new(line), [0; 256]);
    let line = &mut Scanner::new(&mut input, &mut buffer);
    let ids = ids_before_device(line)?;
    device.extend(line.until(SPACE));
    line.eat(b' ');
    path(line, |bytes| root.extend(bytes))?;
    path(line, |bytes| point.extend(bytes))?;
    options.extend(line.until(SPACE));
    skip_to_type(line)?;
    kind.extend(line.until(SPACE));
    if skip_source(line) {
        super_options.extend(line.until(SPACE));
    }
    Some(ids)
}

fn skip_to_type(line: &mut Scanner) -> Option<()> {
    while !(line.skip_past(b' ').then(|| line.eat(b'-') && line.eat(b' '))?) {}
    Some(())
}

/// Moves from the end of the type to the super-options.
pub fn skip_source(line: &mut Scanner) -> bool {
    line.eat(b' ') && line.skip_past(b' ')
}

/// Passes the root or the mount point to `take`, decoded, and moves on to the next field.
pub fn path<T>(line: &mut Scanner, take: impl FnOnce(&mut Decoded) -> T) -> Option<T> {
    (line.peek() == Some(b'/')).then_some(())?;
    let taken = take(&mut Decoded(line));
    line.skip_past(b' ').then_some(taken)
}

pub struct Decoded<'s, 'a>(&'s mut Scanner<'a>);

impl Iterator for Decoded<'_, '_> {
    type Item = u8;

    #[inline(never)]
    fn next(&mut self) -> Option<u8> {
        let byte = self.0.until(const { Stops::of(b" ") }).next()?;
        if byte != b'\\' {
            return Some(byte);
        }
        let digits = (0..3).map_while(|_| self.0.next_if(|digit| matches!(digit, b'0'..=b'7')));
        let value = digits.map(|digit| digit - b'0').reduce(|high, low| high << 3 | low);
        Some(value.unwrap_or(byte))
    }
}

/// Reads from the options to the type. For a cgroup mount, gives its version and whether it is
/// read-only.
fn cgroup_type(line: &mut Scanner) -> Option<(Version, bool)> {
    let read_only = *line.word(const { Stops::of(b", ") }) == *b"ro";
    skip_to_type(line)?;
    match &*line.word(const { Stops::of(b" ") }) {
        b"cgroup" => Some((Version::V1, read_only)),
        b"cgroup2" => Some((Version::V2, read_only)),
        _ => None,
    }
}

/// Reads from the options on. If this mounts the given hierarchy, tells whether it is read-only.
pub fn hierarchy(line: &mut Scanner, version: Version, controller: &str) -> Option<bool> {
    let (_, read_only) = cgroup_type(line).filter(|&(found, _)| found == version)?;
    let has_controller = version == Version::V2
        || skip_source(line) && line.list_has(controller, const { Stops::of(b", \r") });
    has_controller.then_some(read_only)
}

/// What is mounted on a path, and on the directories above it.
#[derive(Clone, Copy, Default)]
pub struct Way {
    pub ends_on_a_mount: bool,
    pub crosses_a_cgroup: bool,
}

impl Files {
    pub fn read_mounts<T>(&self, parser: impl FnMut(&mut Scanner) -> Result<T>) -> Result<T> {
        self.read(&self.process.mountinfo(), parser)
    }

    /// Mounts that cannot be listed count as none.
    #[cold]
    #[inline(never)]
    pub fn way_to(&self, target: &[u8]) -> Result<Way> {
        let mut way = Way::default();
        if_readable(self.read_mounts(|line| {
            while !line.at_end() {
                if ids(line).is_some()
                    && line.skip_past(b' ')
                    && let Some(Some(len)) = path(line, |point| covered_by(target, point))
                {
                    way.ends_on_a_mount |= len == target.len();
                    way.crosses_a_cgroup |= cgroup_type(line).is_some();
                }
                line.skip_line();
            }
            Ok(())
        }))?;
        Ok(way)
    }
}
