//! The cpuset's lists. They can be of any length, so they go straight from the file to the output.

use super::Controller;
use crate::cgroup::{Name, cpuset};
use crate::procfs::{Scanner, cpu_list};
use crate::queries::Subject;
use crate::sys::{self, optional};
use core::fmt::{self, Write};

/// A list in the process's cpuset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum List {
    /// The CPUs asked for. On v2 it is empty unless someone has set it.
    Cpus,
    /// The CPUs that the cgroup really has.
    EffectiveCpus,
    /// The memory nodes asked for. On v2 it is empty unless someone has set it.
    Nodes,
    /// The memory nodes that the cgroup really has.
    EffectiveNodes,
}

impl List {
    fn file(self) -> Name {
        match self {
            Self::Cpus => cpuset::CPUS,
            Self::EffectiveCpus => cpuset::EFFECTIVE_CPUS,
            Self::Nodes => cpuset::NODES,
            Self::EffectiveNodes => cpuset::EFFECTIVE_NODES,
        }
    }

    /// Passes `write` the list and its length, unless it is empty. `None` if there is no list.
    pub(super) fn read(
        self,
        subject: &Subject,
        write: &mut dyn FnMut(&mut Scanner, u64) -> fmt::Result,
    ) -> Option<fmt::Result> {
        subject.with_cgroup(Controller::Cpuset, |cgroup| {
            let find = |file| Some((cgroup.nearest_with(&subject.probe, file)?, file));
            let (level, file) = cpuset::spellings(self.file()).into_iter().find_map(find)?;
            let written = level.read(file, |list| -> sys::Result<_> {
                let count = cpu_list::count(list)?;
                list.rewind();
                Ok(write(list, count))
            });
            optional(written).ok().map(|written| written.unwrap_or(Ok(())))
        })
    }

    pub(super) fn write_ranges(
        self,
        subject: &Subject,
        out: &mut dyn Write,
    ) -> Option<fmt::Result> {
        // Counting has shown the line to hold nothing but ranges.
        self.read(subject, &mut |list, _| {
            list.until(b" \t\r").try_for_each(|byte| out.write_char(byte.into()))
        })
    }
}
