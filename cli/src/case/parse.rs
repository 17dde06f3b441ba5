//! Reading a `.case` file.

use anyhow::{Context, Result, bail, ensure};
use oslimits::internal::text::Escaped;
use std::collections::{BTreeMap, HashSet};

/// The latest version of the format.
pub const FORMAT: u64 = 1;
/// Far more than any capture needs, and few enough to unpack in moments.
const MAX_ENTRIES: usize = 100_000;
const MAX_PATH: usize = 4095;
/// Bounds the time to unpack, as the kernel walks the whole path for each directory that is made.
const MAX_LEVELS: usize = 512;
const MAX_NAME: usize = 255;

#[derive(Debug, Default, PartialEq)]
pub struct Case {
    /// By relative path. `None` is a file that exists and could not be read.
    pub files: BTreeMap<Vec<u8>, Option<Vec<u8>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    Escaped,
    Unreadable,
}

#[derive(Default)]
struct Parser {
    case: Case,
    directories: HashSet<Vec<u8>>,
    /// The path, the kind and the content of the file whose lines are being read.
    open: Option<(Vec<u8>, Kind, Vec<u8>)>,
    /// A marker ended in blanks, so a terminal or a mail program has padded the lines.
    is_padded: bool,
}

impl Case {
    pub fn parse(text: &[u8]) -> Result<Self> {
        ensure!(
            !matches!(text, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]),
            "line 1: the file is UTF-16; save it as UTF-8"
        );
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let mut parser = Parser::default();
        // Some terminals paste each line end as a bare carriage return.
        let line_end = if text.trim_ascii_end().contains(&b'\n') { b'\n' } else { b'\r' };
        for (line, number) in text.split_inclusive(|&byte| byte == line_end).zip(1..) {
            // A carriage return that belongs to a file is stored escaped.
            let end =
                line.iter().rposition(|byte| !b"\r\n".contains(byte)).map_or(0, |last| last + 1);
            parser.take(&line[..end]).with_context(|| format!("line {number}"))?;
        }
        ensure!(parser.open.is_some(), "line 1: not a .case file: it has no '-- path --' line");
        parser.end_file();
        Ok(parser.case)
    }
}

/// The path and the kind, if the line is a marker.
fn marker(line: &[u8]) -> Option<(&[u8], Kind)> {
    let inside = line.trim_ascii_end().strip_prefix(b"-- ")?.strip_suffix(b" --")?;
    let noted = |note: &str, kind| Some((inside.strip_suffix(note.as_bytes())?, kind));
    let noted = noted(" (escaped)", Kind::Escaped).or(noted(" (unreadable)", Kind::Unreadable));
    Some(noted.unwrap_or((inside, Kind::Plain)))
}

impl Parser {
    fn take(&mut self, line: &[u8]) -> Result<()> {
        if let Some((path, kind)) = marker(line) {
            self.is_padded |= line.trim_ascii_end() != line;
            return self.start_file(path, kind);
        }
        let line = if self.is_padded { line.trim_ascii_end() } else { line };
        let Some((_, kind, content)) = &mut self.open else { return header(line) };
        match kind {
            Kind::Plain => content.extend(line),
            Kind::Escaped => content.extend(unescape(line)?),
            Kind::Unreadable => {
                ensure!(line.trim_ascii().is_empty(), "an unreadable file cannot have content");
            }
        }
        content.push(b'\n');
        Ok(())
    }

    fn end_file(&mut self) {
        if let Some((path, kind, content)) = self.open.take() {
            self.case.files.insert(path, (kind != Kind::Unreadable).then_some(content));
        }
    }

    fn start_file(&mut self, path: &[u8], kind: Kind) -> Result<()> {
        self.end_file();
        let path = match (kind, path.strip_suffix(b" (escaped)")) {
            (Kind::Escaped, _) => unescape(path)?,
            (Kind::Unreadable, Some(escaped)) => unescape(escaped)?,
            _ => path.to_vec(),
        };
        check_path(&path)?;
        let shown = Escaped(&path);
        ensure!(!self.case.files.contains_key(&path), "duplicate path '{shown}'");
        ensure!(!self.directories.contains(&path), "'{shown}' is both a file and a directory");
        let parents =
            (0..path.len()).rev().filter(|&end| path[end] == b'/').map(|end| &path[..end]);
        for parent in parents {
            let is_file = self.case.files.contains_key(parent);
            ensure!(!is_file, "'{}' is both a file and a directory", Escaped(parent));
            if !self.directories.insert(parent.to_vec()) {
                break;
            }
        }
        let entries = self.case.files.len() + self.directories.len();
        ensure!(entries < MAX_ENTRIES, "more than {MAX_ENTRIES} files and directories");
        self.open = Some((path, kind, Vec::new()));
        Ok(())
    }
}

fn header(line: &[u8]) -> Result<()> {
    let text = String::from_utf8_lossy(line);
    let words: Vec<_> = text.split_whitespace().take(4).collect();
    match words[..] {
        [] | ["expect", _, _] => Ok(()),
        [first, ..] if first.starts_with('#') => Ok(()),
        ["format", number] => match number.parse::<u64>() {
            Ok(1..=FORMAT) => Ok(()),
            Ok(later @ 2..) => {
                bail!("format {later} needs a later oslimits; this one reads format {FORMAT}")
            }
            _ => bail!("the format must be a number from 1"),
        },
        _ => bail!("expected '# comment', 'format N', 'expect NAME VALUE' or '-- path --'"),
    }
}

fn check_path(path: &[u8]) -> Result<()> {
    ensure!(path.len() <= MAX_PATH, "the path is longer than {MAX_PATH} bytes");
    let (shown, names) = (Escaped(path), path.split(|&byte| byte == b'/'));
    ensure!(names.clone().count() <= MAX_LEVELS, "the path has more than {MAX_LEVELS} levels");
    let leaves = path.starts_with(b"/") || names.clone().any(|name| name == b"..");
    ensure!(!leaves, "the path '{shown}' leaves the tree");
    for name in names {
        ensure!(!matches!(name, b"" | b"."), "the path '{shown}' has an empty or '.' part");
        ensure!(!name.contains(&0), "the path '{shown}' has a NUL byte");
        ensure!(name.len() <= MAX_NAME, "a name in the path is longer than {MAX_NAME} bytes");
    }
    Ok(())
}

fn unescape(mut text: &[u8]) -> Result<Vec<u8>> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match text {
            [] => return Ok(bytes),
            [b'\\', b'\\', rest @ ..] => (Some(b'\\'), rest),
            [b'\\', b'x', high, low, rest @ ..] => {
                (digit(high).zip(digit(low)).map(|(high, low)| (high * 16 + low) as u8), rest)
            }
            [byte, rest @ ..] => (Some(*byte).filter(|&byte| byte != b'\\'), rest),
        };
        bytes.push(byte.context(r"in an escaped file a backslash must start \xNN or \\")?);
        text = rest;
    }
}
