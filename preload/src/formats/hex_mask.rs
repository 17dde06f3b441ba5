//! A set of CPUs in hexadecimal, with a comma between words: `00,0000010f`.

use crate::cpu_set::CpuSet;
use crate::text::{Output, read_lines};
use core::ffi::CStr;

/// The CPUs in a file that holds one mask, and how many digits it has.
#[inline(never)]
pub fn read(path: &CStr) -> Option<(CpuSet, usize)> {
    let (mut cpus, mut count) = (CpuSet::empty()?, 0);
    read_lines(path, &mut |line| {
        for digit in digits(line.text) {
            (0..4).for_each(|bit| cpus.set(4 * count + bit, digit >> bit & 1 == 1));
            count += 1;
        }
        Some(())
    })?;
    Some((cpus, count))
}

/// The digits of a mask, from the lowest.
pub fn digits(mask: &[u8]) -> impl Iterator<Item = u32> {
    mask.iter().rev().filter_map(|&byte| char::from(byte).to_digit(16))
}

/// Writes a mask and ends the line.
pub fn write(out: &mut Output, cpus: &CpuSet, least_digits: usize) -> Option<()> {
    for place in (0..least_digits.max(cpus.end().div_ceil(4))).rev() {
        let digit = cpus.words().get(place / 8)? >> (place % 8 * 4) & 0xf;
        out.bytes(&[char::from_digit(digit, 16)? as u8])?;
        if place % 8 == 0 {
            out.bytes(if place == 0 { b"\n" } else { b"," })?;
        }
    }
    Some(())
}
