//! Files that hold one value, or one named value on each line.

use super::{Scanner, Stops};
use crate::base::{Error, HostMemory, Result};

/// `536870912`
pub fn number(file: &mut Scanner) -> Result<u64> {
    let number = file.number().ok_or(Error::Garbled)?;
    file.expect_line_end().map(|()| number)
}

/// A number, or `524288 kB` as bytes.
pub fn size(file: &mut Scanner) -> Result<u64> {
    let number = file.number().ok_or(Error::Garbled)?;
    file.skip_blanks();
    let unit = if file.eat(b'k') && file.eat(b'B') { 1024 } else { 1 };
    file.expect_line_end()?;
    number.checked_mul(unit).ok_or(Error::Garbled)
}

/// A number, or no limit: `max` on v2 and `-1` on v1.
pub fn limit(file: &mut Scanner) -> Result<Option<u64>> {
    let limit = limit_field(file)?;
    file.expect_line_end().map(|()| limit)
}

/// v2's `cpu.max`, a quota and a period: `50000 100000` or `max 100000`.
pub fn quota_and_period(file: &mut Scanner) -> Result<(Option<u64>, u64)> {
    let quota = limit_field(file)?;
    file.skip_blanks();
    Ok((quota, number(file)?))
}

fn limit_field(file: &mut Scanner) -> Result<Option<u64>> {
    if let Some(number) = file.number() {
        return Ok(Some(number));
    }
    let word = file.word(const { Stops::of(b" \t\r") });
    if matches!(&*word, b"max" | b"-1") { Ok(None) } else { Err(Error::Garbled) }
}

/// Moves to the value of the next `key value` or `Key: value` line that has one of `keys`,
/// and returns which.
pub fn find_key(file: &mut Scanner, keys: &[&str]) -> Option<usize> {
    find_nth_key(file, keys.len(), &|index| keys.get(index).unwrap_or(&""))
}

/// Gives the name of the key with an index. An empty one matches nothing.
type KeyNames<'a, 'b> = &'a dyn Fn(usize) -> &'b str;

fn find_nth_key(file: &mut Scanner, count: usize, names: KeyNames) -> Option<usize> {
    let index = file.find_line(|line| {
        let word = line.word(const { Stops::of(b": \t") });
        (0..count).find(|&index| *names(index).as_bytes() == *word).filter(|_| !word.is_empty())
    })?;
    file.eat(b':');
    file.skip_blanks();
    Some(index)
}

/// The values of `keys`, read no further than needed. A value in `kB` comes back in bytes.
pub fn keyed<const N: usize>(file: &mut Scanner, keys: [&str; N]) -> Result<[Option<u64>; N]> {
    let mut values = [None; N];
    fill_keyed(file, &|index| keys.get(index).unwrap_or(&""), &mut values).map(|()| values)
}

/// [`keyed`], for as many keys as there are `values`.
pub fn fill_keyed(file: &mut Scanner, names: KeyNames, values: &mut [Option<u64>]) -> Result<()> {
    while values.contains(&None) {
        let found = find_nth_key(file, values.len(), names);
        let Some(slot) = found.and_then(|index| values.get_mut(index)) else { break };
        *slot = Some(size(file)?);
    }
    Ok(())
}

/// `/proc/meminfo`. Kernels before 3.14 have no `MemAvailable`.
pub fn host_memory(file: &mut Scanner) -> Result<HostMemory> {
    let [total, free, available] = keyed(file, ["MemTotal", "MemFree", "MemAvailable"])?;
    let total = total.filter(|&total| total > 0).ok_or(Error::Garbled)?;
    let available = available.map(|available| available.min(total));
    Ok(HostMemory { total, free: free.unwrap_or(total).min(total), available })
}

/// Whether `cgroup.procs`, one id on each line, lists `pid`.
pub fn lists_pid(file: &mut Scanner, pid: u64) -> Result<bool> {
    Ok(file.find_line(|line| line.number().filter(|&listed| listed == pid)).is_some())
}
