//! `/proc/cpuinfo`: for each CPU, `key : value` lines from `processor : N` to an empty line. Some
//! processors have other lines before or after those entries.

use crate::text::{Output, Piece, number, read_lines};
use core::ffi::CStr;

/// Shows the first `count` entries, as the CPUs from 0.
#[inline(never)]
pub fn write(out: &mut Output, real: &CStr, count: usize) -> Option<()> {
    let (mut ids, mut is_in_entry, mut had_entry, mut id) = (0..count, false, false, None);
    read_lines(real, &mut |line| {
        if starts_entry(line) {
            (is_in_entry, had_entry, id) = (true, true, ids.next());
        }
        if is_in_entry {
            is_in_entry = !ends_entry(line);
            return id.map_or(Some(()), |id| write_line(out, line, id, count));
        }
        if had_entry {
            ids.try_for_each(|absent| write_stand_in(out, real, absent, count))?;
        }
        out.bytes(line.text)
    })?;
    ids.try_for_each(|absent| write_stand_in(out, real, absent, count))
}

/// Repeats the first entry for a CPU that has none, as under lxcfs or with a count above the real one.
#[inline(never)]
fn write_stand_in(out: &mut Output, real: &CStr, id: usize, count: usize) -> Option<()> {
    let (mut has_started, mut is_whole) = (false, false);
    read_lines(real, &mut |line| {
        has_started |= starts_entry(line);
        if has_started {
            write_line(out, line, id, count)?;
            is_whole = ends_entry(line);
        }
        (!is_whole).then_some(())
    });
    is_whole.then_some(())
}

fn starts_entry(line: Piece) -> bool {
    line.key_and_value().is_some_and(|(key, cpu)| key == b"processor" && number(cpu).is_some())
}

fn ends_entry(line: Piece) -> bool {
    line.starts_line && line.text == b"\n"
}

fn write_line(out: &mut Output, line: Piece, id: usize, count: usize) -> Option<()> {
    // One socket of single-threaded cores, so that a program which counts cores gets the same count.
    let value = match line.key_and_value() {
        Some((b"processor" | b"core id", _)) => id,
        Some((b"siblings" | b"cpu cores", _)) => count,
        Some((b"physical id", _)) => 0,
        _ => return out.bytes(line.text),
    };
    out.bytes(line.text.split(|&byte| byte == b':').next()?)?;
    out.format(format_args!(": {value}\n"))
}
