//! The text of a view.

use super::names::{Kind, Topology, View};
use super::{cpuinfo, loadavg, meminfo, stat, status, topology};
use crate::cpu_set::{CpuSet, MAX_CPUS};
use crate::cpu_times::Times;
use crate::cpus;
use crate::load::{self, Threads};
use crate::memory::MemoryUse;
use crate::text::Output;
use oslimits::internal::Scratch;
use rustix::fd::OwnedFd;

/// What a view shows, by the file that it is for.
pub enum Figures {
    Meminfo(Scratch<MemoryUse>),
    NodeMeminfo(Scratch<MemoryUse>),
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
            Kind::Meminfo => MemoryUse::read().map(Self::Meminfo),
            Kind::NodeMeminfo => MemoryUse::read().map(Self::NodeMeminfo),
            Kind::Cpuinfo => online().map(Self::Cpuinfo),
            Kind::Stat => online().and_then(|count| Some(Self::Stat(count, Times::now(count)?))),
            Kind::Loadavg => online().and_then(|_| load::count()).map(Self::Loadavg),
            Kind::Status => status::ids_to_show(view.numbers[0]).map(Self::Status),
            Kind::Topology(file) => {
                topology::value(view, file, online()?).map(|value| Self::Topology(file, value))
            }
        }
    }
}

/// A new file in memory with the view's text. Once its limit has been lifted that is the real text.
#[inline(never)]
pub fn render(view: &View, figures: Option<&Figures>) -> Option<OwnedFd> {
    let mut output = Output::new(view.memory_file_name())?;
    let out = &mut output;
    match figures {
        None => out.copy(view.open_real()?),
        Some(Figures::Meminfo(used)) => meminfo::write(out, view, used),
        Some(Figures::NodeMeminfo(used)) => meminfo::write_of_node(out, view, used),
        Some(Figures::Cpuinfo(count)) => cpuinfo::write(out, view, *count),
        Some(Figures::Stat(count, times)) => stat::write(out, view, *count, times),
        Some(Figures::Loadavg(threads)) => loadavg::write(out, view, *threads),
        Some(Figures::Status(ids)) => status::write(out, view, ids),
        Some(Figures::Topology(file, value)) => topology::write(out, view, *file, value),
    }?;
    output.finish()
}
