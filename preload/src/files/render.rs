//! Gathers the figures for a view, and has its text written.

use super::topology;
use super::view::View;
use crate::cpu_set::{CpuSet, MAX_CPUS};
use crate::cpu_times::Times;
use crate::fold::Fold;
use crate::formats::loadavg::{self, Threads};
use crate::formats::meminfo::{self, MemoryUse};
use crate::formats::paths::{Kind, Topology};
use crate::formats::{cpuinfo, stat, status};
use crate::text::{Output, read_lines, read_list};
use crate::{cpus, load, masks, memory, sys};
use oslimits::internal::{Clock, Question, Reader, Scratch, process_id};
use rustix::fd::OwnedFd;

/// What a view shows, by the file that it is for.
pub enum Figures {
    Meminfo(Scratch<MemoryUse>),
    Cpuinfo(usize),
    Stat(usize, Scratch<Times>),
    Loadavg(Threads),
    Status(CpuSet),
    Topology(Topology, topology::Value),
}

impl Figures {
    /// `None` if the real file is right.
    #[inline(never)]
    pub fn of(view: &View) -> Option<Self> {
        let online = || cpus::online().filter(|&count| count <= MAX_CPUS);
        match view.kind {
            Kind::Meminfo | Kind::NodeMeminfo => memory::read_use().map(Self::Meminfo),
            Kind::Cpuinfo => online().map(Self::Cpuinfo),
            Kind::Stat => online().and_then(|count| Some(Self::Stat(count, Times::now(count)?))),
            Kind::Loadavg => online().and_then(|_| load::count()).map(Self::Loadavg),
            Kind::Status => ids_to_show(view.numbers[0]).map(Self::Status),
            Kind::Topology(file) => {
                topology::value(view, file, online()?).map(|value| Self::Topology(file, value))
            }
        }
    }
}

/// A new file in memory with the view's text. Without figures, as after a limit was lifted, it has the real text.
#[inline(never)]
pub fn render(view: &View, figures: Option<&Figures>) -> Option<OwnedFd> {
    let mut output = Output::new(view.memory_file_name())?;
    let (out, real) = (&mut output, view.path());
    match figures {
        None => out.copy(view.open_real()?),
        Some(Figures::Meminfo(used)) => meminfo::write(out, real, used, place_among_nodes(view)?),
        Some(Figures::Cpuinfo(count)) => cpuinfo::write(out, real, *count),
        Some(Figures::Stat(count, times)) => stat::write(out, real, *count, times),
        Some(Figures::Loadavg(threads)) => loadavg::write(out, real, *threads, load::averages()?),
        Some(Figures::Status(ids)) => status::write(out, real, ids),
        Some(Figures::Topology(file, value)) => topology::write(out, view, *file, value),
    }?;
    output.finish()
}

/// `None` unless `process` is this one, and the ids of its mask differ from the real CPUs.
#[inline(never)]
fn ids_to_show(process: usize) -> Option<CpuSet> {
    let fold = (process == process_id() as usize).then(Fold::get)??;
    let real = sys::real_affinity()?;
    masks::shown(fold, &real).filter(|ids| ids.words() != real.words())
}

/// The place of the view's node among those that the process may take memory from, and how many they are.
#[inline(never)]
fn place_among_nodes(view: &View) -> Option<(Option<usize>, u64)> {
    if view.kind == Kind::Meminfo {
        return Some((Some(0), 1));
    }
    let allowed = confined_nodes().or_else(nodes_of_cpuset)?;
    Some((allowed.members().position(|node| node == view.numbers[0]), allowed.len() as u64))
}

/// The nodes that a cpuset or a memory policy confines the process to, if they are fewer than all.
#[inline(never)]
fn confined_nodes() -> Option<CpuSet> {
    let reader = Reader::new(Question::Query(Clock::Coarse));
    let nodes = reader.is_live().then(|| reader.confined_nodes().ok())?.filter(|&it| it != 0)?;
    CpuSet::of(&mut (0..u64::BITS as usize).filter(|node| nodes >> node & 1 != 0))
}

#[inline(never)]
fn nodes_of_cpuset() -> Option<CpuSet> {
    let mut allowed = None;
    read_lines(c"/proc/self/status", &mut |line| {
        if let Some((b"Mems_allowed_list", list)) = line.key_and_value() {
            allowed = CpuSet::parse(list);
        }
        Some(())
    })?;
    // A kernel without cpusets has no such line.
    allowed.or_else(|| read_list(c"/sys/devices/system/node/online"))
}
