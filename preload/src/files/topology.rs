//! The files of `/sys` that name CPUs. They show one package, with a core for each id.
//!
//! The directories of the other CPUs cannot be hidden, and programs count the distinct values across
//! all the directories. So each of those CPUs repeats the files of a CPU that is shown.

use super::view::View;
use crate::cpu_set::{CpuSet, MAX_CPUS};
use crate::fold::Fold;
use crate::formats::hex_mask;
use crate::formats::paths::Topology;
use crate::text::{Output, read_list};

/// A core has its first three caches to itself: one each for data and code, and the second level.
const CACHES_OF_A_CORE: usize = 3;

pub enum Value {
    Number(usize),
    Cpus(CpuSet),
}

/// What the file shows when the count of CPUs is `online`. `None` if the real file is right.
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
            let possible = read_list(c"/sys/devices/system/cpu/possible")?;
            CpuSet::of(&mut possible.members().filter(|&cpu| cpu >= online))
        }
        Topology::Node => Fold::get()?.ids_led_by(&read_set(view, file)?, online),
        // A list that differs from the pool is another cgroup's, whose CPUs have no ids here.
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
        Value::Cpus(cpus) => hex_mask::write(out, cpus, hex_mask::read(view.path())?.1),
    }
}

/// Whether the file is a list such as `0-3,8`, and not a mask such as `00,0000010f`.
fn is_list(view: &View, file: Topology) -> bool {
    matches!(file, Topology::Online | Topology::Offline | Topology::Cpuset)
        || view.path().to_bytes().ends_with(b"list")
}

fn read_set(view: &View, file: Topology) -> Option<CpuSet> {
    if is_list(view, file) { read_list(view.path()) } else { Some(hex_mask::read(view.path())?.0) }
}
