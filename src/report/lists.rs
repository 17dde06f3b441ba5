//! The cpuset's lists. They can be of any length, so they go straight from the file to the output.

use super::Controller;
use crate::base::{Error, listed_enum};
use crate::cgroup::{PerVersion, cpuset};
use crate::procfs::{Scanner, Stops, cpu_list};
use crate::reader::Reader;
use core::fmt::{self, Write};

listed_enum! {
    /// A list in the process's cpuset.
    #[non_exhaustive]
    pub enum List {
        /// The CPUs asked for. On v2 it is empty unless someone has set it.
        Cpus => cpuset::CPUS,
        /// The CPUs that the cgroup really has.
        EffectiveCpus => cpuset::EFFECTIVE_CPUS,
        /// The memory nodes asked for. On v2 it is empty unless someone has set it.
        Nodes => cpuset::NODES,
        /// The memory nodes that the cgroup really has.
        EffectiveNodes => cpuset::EFFECTIVE_NODES,
    }
    fn file(self) -> PerVersion;
}

impl List {
    /// Passes `write` the list and its length, unless it is empty. `None` if there is no list.
    pub(super) fn read(
        self,
        reader: &Reader,
        write: &mut dyn FnMut(&mut Scanner, u64) -> fmt::Result,
    ) -> Option<fmt::Result> {
        let cgroup = reader.cgroup(Controller::Cpuset).ok()?;
        for file in cpuset::spellings(self.file()) {
            for level in cgroup.levels() {
                let written = level.read(file, |list| {
                    let count = cpu_list::count(list)?;
                    list.rewind();
                    Ok(write(list, count))
                });
                match written {
                    Err(Error::Absent) if level.has(file) == Ok(true) => return Some(Ok(())),
                    Err(Error::Absent) => {}
                    written => return written.ok(),
                }
            }
        }
        None
    }

    pub(super) fn write_ranges(self, reader: &Reader, out: &mut dyn Write) -> Option<fmt::Result> {
        // Counting has shown the line to hold nothing but ranges.
        self.read(reader, &mut |list, _| {
            list.until(const { Stops::of(b" \t\r") })
                .try_for_each(|byte| out.write_char(byte.into()))
        })
    }
}
