//! What a plan is made for.

use crate::limits::processors::ONE_CPU;
use crate::reader::{Question, Reader};
use crate::settings::Overrides;
use crate::sys::{self, Rlimit};

/// The limits that a plan is made for.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Machine {
    /// In bytes, or 0 if it is unknown.
    pub physical_memory: u64,
    /// Whether a limit sets the physical memory.
    pub is_memory_limited: bool,
    /// The CPUs that the VM counts.
    pub processor_count: u32,
    /// The CPU quota in CPUs. It only serves to warn.
    pub cpu_quota: Option<f64>,
    /// `RLIMIT_AS`, in bytes.
    pub address_space_limit: Option<u64>,
    /// `memory.high`, in bytes. It changes no size, but a heap that grows past it stalls the VM.
    pub memory_throttle_limit: Option<u64>,
}

impl Machine {
    /// A machine without limits.
    pub fn host(physical_memory: u64, processor_count: u32) -> Self {
        Self {
            physical_memory,
            is_memory_limited: false,
            processor_count,
            cpu_quota: None,
            address_space_limit: None,
            memory_throttle_limit: None,
        }
    }

    /// A container with these limits, on a machine that has more of both.
    pub fn pod(memory_limit: u64, cpu_quota: f64) -> Self {
        let whole = cpu_quota as u32;
        let count = whole.saturating_add((f64::from(whole) < cpu_quota).into());
        Self {
            is_memory_limited: true,
            cpu_quota: Some(cpu_quota),
            ..Self::host(memory_limit, count)
        }
    }

    /// What this process would have with `overrides` on top of those in force. They are not applied.
    pub fn current(overrides: &Overrides) -> Self {
        let mut machine = Self::read(&Reader::new(Question::WhatIf(overrides)));
        // The kernel also throttles a VM that ignores its limits, so these are read either way.
        let heeding = Overrides { use_container_support: Some(true), ..*overrides };
        let heeding = Reader::new(Question::WhatIf(&heeding));
        machine.cpu_quota = heeding.quota().ok().flatten().map(|it| it as f64 / ONE_CPU as f64);
        machine.memory_throttle_limit = heeding.throttle_limit().ok().flatten();
        machine.address_space_limit = sys::soft_limit(Rlimit::AddressSpace);
        machine
    }

    fn read(reader: &Reader) -> Self {
        let (bytes, limit) = reader.memory().map_or((0, None), |it| (it.physical(), it.tightest()));
        let count = reader.processors().map_or(1, |processors| processors.count().cpus);
        Self { is_memory_limited: limit.is_some(), ..Self::host(bytes, count) }
    }
}
