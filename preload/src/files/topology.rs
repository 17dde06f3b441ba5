//! The files of `/sys` that name CPUs. They show one package, with a core for each id.
//!
//! The directories of the other CPUs cannot be hidden, and programs count the different values in
//! all of them. So each repeats the files of one that is shown.

use super::names::{Topology, View};
use crate::cpu_set::{CpuSet, MAX_CPUS};
use crate::fold::Fold;
use crate::text::{self, Output, read_lines, read_list};
use rustix::fs::OFlags;

/// A core has its first three caches to itself: one each for data and code, and the second level.
const CACHES_OF_A_CORE: usize = 3;

pub enum Value {
    Number(usize),
    Cpus(CpuSet),
}

/// What the file shows if `online` CPUs are. `None` if the real file is right.
#[inline(never)]
pub fn value(view: &View, file: Topology, online: usize) -> Option<Value> {
    let [cpu, cache] = view.numbers;
    let (id, all) = (cpu.checked_rem(online)?, 0..online.min(MAX_CPUS));
    let cpus = match file {
        Topology::IsOnline => return Some(Value::Number((cpu < online).into())),
        Topology::CoreId => return Some(Value::Number(id)),
        Topology::PackageId => return Some(Value::Number(0)),
        Topology::Core => CpuSet::of(&mut (id..id + 1)),
        Topology::Cache if cache < CACHES_OF_A_CORE => CpuSet::of(&mut (id..id + 1)),
        Topology::Online | Topology::Package | Topology::Cache => CpuSet::of(&mut { all }),
        Topology::Offline => {
            let possible = text::open(c"/sys/devices/system/cpu/possible", OFlags::RDONLY);
            CpuSet::of(&mut read_list(possible?)?.members().filter(|&cpu| cpu >= online))
        }
        Topology::Node => Fold::get()?.ids_led_by(&read_set(view, file)?, online),
        // Other lists are those of other cgroups, whose CPUs have no ids here.
        Topology::Cpuset => {
            let fold = Fold::get()?;
            fold.is_pool(&read_set(view, file)?).then(|| fold.online_ids(online))?
        }
    };
    cpus.map(Value::Cpus)
}

#[inline(never)]
pub fn write(out: &mut Output, view: &View, file: Topology, value: &Value) -> Option<()> {
    match value {
        Value::Number(number) => out.format(format_args!("{number}\n")),
        Value::Cpus(cpus) if is_list(view, file) => out.format(format_args!("{cpus}\n")),
        Value::Cpus(cpus) => write_mask(out, cpus, read_mask(view)?.1),
    }
}

/// Whether the file is a list such as `0-3,8`, and not a mask such as `00,0000010f`.
fn is_list(view: &View, file: Topology) -> bool {
    matches!(file, Topology::Online | Topology::Offline | Topology::Cpuset)
        || view.path().to_bytes().ends_with(b"list")
}

fn read_set(view: &View, file: Topology) -> Option<CpuSet> {
    if is_list(view, file) { read_list(view.open_real()?) } else { Some(read_mask(view)?.0) }
}

/// The real file's CPUs, and how many digits it has.
#[inline(never)]
fn read_mask(view: &View) -> Option<(CpuSet, usize)> {
    let (mut cpus, mut digits) = (CpuSet::empty()?, 0);
    read_lines(view.open_real()?, &mut |line| {
        for digit in hex_digits(line.text) {
            (0..4).for_each(|bit| cpus.set(4 * digits + bit, digit >> bit & 1 == 1));
            digits += 1;
        }
        Some(())
    })?;
    Some((cpus, digits))
}

/// The digits of a mask, from the lowest.
pub fn hex_digits(mask: &[u8]) -> impl Iterator<Item = u32> {
    mask.iter().rev().filter_map(|&byte| char::from(byte).to_digit(16))
}

/// Writes a line such as `00,0000010f`.
pub fn write_mask(out: &mut Output, cpus: &CpuSet, least_digits: usize) -> Option<()> {
    for place in (0..least_digits.max(cpus.end().div_ceil(4))).rev() {
        let digit = cpus.words().get(place / 8)? >> (place % 8 * 4) & 0xf;
        out.bytes(&[char::from_digit(digit, 16)? as u8])?;
        if place % 8 == 0 {
            out.bytes(if place == 0 { b"\n" } else { b"," })?;
        }
    }
    Some(())
}
