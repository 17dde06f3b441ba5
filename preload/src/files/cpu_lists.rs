//! `/proc/stat` and `/proc/cpuinfo`, which have an entry for each CPU among other lines.
//!
//! The entries are numbered from 0, as programs use the numbers to index arrays of the count's
//! size. A count above the real one is made up by repeating entries.

use super::online;
use super::text::{Output, Piece, number, read_lines};
use crate::cpu_set::CpuSet;
use crate::cpus::Cpus;
use rustix::fd::OwnedFd;

/// More than the 10 that a CPU's line in `/proc/stat` has had since Linux 2.6.33.
const MAX_COUNTERS: usize = 16;

/// ```text
/// cpu  51085 0 13616 445954 1295 0 311 3172 0 0
/// cpu0 23155 0 5729 227130 208 0 27 1503 0 0
/// intr 650288 0 0
/// ```
pub fn write_stat(out: &mut Output, real: OwnedFd, cpus: Cpus) -> Option<()> {
    let list = List::read(real, cpus, |line, _| {
        let name = line.strip_prefix(b"cpu").and_then(|rest| words(rest).next());
        name.filter(|_| !line.starts_with(b"cpu "))
            .and_then(number)
            .map_or(Line::Other, Line::Starts)
    })?;

    let (mut sums, mut columns) = ([0u64; MAX_COUNTERS], 0);
    list.entries(&mut |line, _| {
        columns = words(line.text).skip(1).count();
        sums.iter_mut()
            .zip(words(line.text).skip(1))
            .try_for_each(|(sum, word)| number(word).map(|ticks| *sum = sum.wrapping_add(ticks)))
    })?;
    out.bytes(b"cpu ")?;
    sums.iter().take(columns).try_for_each(|sum| out.format(format_args!(" {sum}")))?;
    out.bytes(b"\n")?;

    list.entries(&mut |line, index| {
        out.format(format_args!("cpu{index}"))?;
        out.bytes(line.text.get(line.text.iter().position(|&byte| byte == b' ')?..)?)
    })?;
    list.copy_others(Side::After, out)
}

/// Blocks of `key : value` lines that start with `processor : N` and end with an empty line.
pub fn write_cpuinfo(out: &mut Output, real: OwnedFd, cpus: Cpus) -> Option<()> {
    let list = List::read(real, cpus, |text, previous| {
        match (Piece { text, starts_line: true }.key_and_value(), previous) {
            (Some((b"processor", value)), _) => number(value).map_or(Line::Other, Line::Starts),
            (_, Line::Other | Line::Ends) => Line::Other,
            _ if text == b"\n" => Line::Ends,
            _ => Line::Continues,
        }
    })?;
    list.copy_others(Side::Before, out)?;
    list.entries(&mut |line, index| {
        // One socket of single-threaded cores, so that those who count cores get the count too.
        let value = match line.key_and_value() {
            Some((b"processor" | b"core id", _)) => index,
            Some((b"siblings" | b"cpu cores", _)) => cpus.count,
            Some((b"physical id", _)) => 0,
            _ => return out.bytes(line.text),
        };
        out.bytes(line.text.split(|&byte| byte == b':').next()?)?;
        out.format(format_args!(": {value}\n"))
    })?;
    list.copy_others(Side::After, out)
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// What a line does to a CPU's entry.
#[derive(Clone, Copy)]
enum Line {
    Starts(usize),
    Continues,
    Ends,
    Other,
}

/// Of the first entry.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Before,
    After,
}

struct List {
    /// The real file changes between readings, and is dear to read on a large machine.
    snapshot: OwnedFd,
    /// Takes a line, and what the one before it did.
    classify: fn(&[u8], Line) -> Line,
    shown: CpuSet,
    count: usize,
}

impl List {
    #[inline(never)]
    fn read(real: OwnedFd, cpus: Cpus, classify: fn(&[u8], Line) -> Line) -> Option<Self> {
        let snapshot = snapshot(real)?;
        Some(Self { snapshot, classify, shown: online::shown(cpus)?, count: cpus.count })
    }

    fn pass(&self, take: &mut dyn FnMut(Piece, Line) -> Option<()>) -> Option<()> {
        let mut line = Line::Other;
        read_lines(&self.snapshot, &mut |piece| {
            line = match line {
                _ if piece.starts_line => (self.classify)(piece.text, line),
                Line::Starts(_) => Line::Continues,
                same => same,
            };
            take(piece, line)
        })
    }

    /// Passes `take` the lines of exactly `count` entries, each with the entry's new number.
    fn entries(&self, take: &mut dyn FnMut(Piece, usize) -> Option<()>) -> Option<()> {
        let (mut taken, mut takes_any) = (0, false);
        while taken < self.count {
            let (taken_before, mut is_taken) = (taken, false);
            self.pass(&mut |piece, line| {
                match line {
                    Line::Starts(cpu) => {
                        is_taken = taken < self.count && (takes_any || self.shown.contains(cpu));
                        taken += usize::from(is_taken);
                    }
                    Line::Continues | Line::Ends => {}
                    Line::Other => is_taken = false,
                }
                if is_taken { take(piece, taken - 1) } else { Some(()) }
            })?;
            if takes_any && taken == taken_before {
                return None;
            }
            takes_any = true;
        }
        Some(())
    }

    fn copy_others(&self, wanted: Side, out: &mut Output) -> Option<()> {
        let mut side = Side::Before;
        self.pass(&mut |piece, line| {
            match line {
                Line::Other if side == wanted => out.bytes(piece.text)?,
                Line::Other => {}
                _ => side = Side::After,
            }
            Some(())
        })
    }
}

#[inline(never)]
fn snapshot(real: OwnedFd) -> Option<OwnedFd> {
    let mut copy = Output::new(c"oslimits-snapshot")?;
    copy.copy(&real)?;
    copy.finish()
}
