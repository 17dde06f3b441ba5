//! A process's `/proc/PID/stat`: `77 (name) S 1 …`.

use oslimits::internal::split_stat;
use std::fs;
use std::path::Path;

/// The kernel's `PF_EXITING` and `PF_FORKNOEXEC`.
const EXITING: u64 = 0x4;
const FORKED_WITHOUT_EXEC: u64 = 0x40;

#[derive(Clone)]
pub struct Stat {
    pub name: Vec<u8>,
    pub parent: u32,
    /// Its main thread is ending or has ended. Other threads may still run.
    pub is_exiting: bool,
    /// It still runs the program that it was forked from.
    pub is_fork: bool,
    /// Minor page faults, which needed no disk.
    pub page_faults: u64,
    /// The minor page faults of the children that it has waited for.
    pub childrens_page_faults: u64,
    /// In clock ticks, with the children that it has waited for.
    pub cpu_time: u64,
    pub threads: u64,
    /// In clock ticks since the machine booted.
    pub start_time: u64,
    pub resident_pages: u64,
    /// The address in the process at which its environment ends.
    pub end_of_variables: Option<u64>,
}

/// Whether a program of that name is a JVM.
pub fn is_java(name: &[u8]) -> bool {
    name == b"java"
}

impl Stat {
    pub fn read(path: impl AsRef<Path>) -> Option<Self> {
        Self::parse(&fs::read(path).ok()?)
    }

    pub fn parse(text: &[u8]) -> Option<Self> {
        let (name, fields) = split_stat(text)?;
        let fields: Vec<_> =
            fields.map(|it| str::from_utf8(it).ok()?.parse::<u64>().ok()).collect();
        // The numbers are those of proc(5).
        let field = |number: usize| *fields.get(number - 3)?;
        Some(Self {
            name: name.into(),
            parent: field(4)?.try_into().ok()?,
            is_exiting: field(9)? & EXITING != 0,
            is_fork: field(9)? & FORKED_WITHOUT_EXEC != 0,
            page_faults: field(10)?,
            childrens_page_faults: field(11)?,
            cpu_time: (14..=17).filter_map(field).fold(0, u64::saturating_add),
            threads: field(20)?,
            start_time: field(22)?,
            resident_pages: field(24).unwrap_or(0),
            end_of_variables: field(51),
        })
    }
}
