//! The variables for Go programs, whose raw system calls no preload can reach.

use super::elf::Elf;
use super::variables::set_unless_users;
use object::ReadCache;
use std::env;
use std::fs::File;
use std::path::Path;
use std::process::Command;

/// The part of a memory limit that the Go runtime may manage. The rest is for what it does not
/// count, such as the program's code and the kernel's memory.
const HEAP_PERCENT: u64 = 90;
/// The first Go 1.x that follows a CPU quota by itself.
const FOLLOWS_QUOTA_SINCE: u32 = 25;

/// What a Go program could size itself from, in CPUs.
pub struct Cpus {
    /// What `--cpus` or an override asks for.
    pub requested: Option<u64>,
    /// What the mask and the quotas of all levels leave.
    pub count: u64,
    pub in_mask: u64,
    /// The quota of the process's own cgroup, rounded up.
    pub own_quota: Option<u64>,
}

pub fn set_variables(
    command: &mut Command,
    binary: Option<&Path>,
    cpus: &Cpus,
    memory: Option<u64>,
) {
    set_unless_users(command, "GOMAXPROCS", || better_count(binary, cpus));
    set_unless_users(command, "GOMEMLIMIT", || memory.map(|bytes| bytes / 100 * HEAP_PERCENT));
}

/// The value for `GOMAXPROCS`. `None` if the program would choose as well by itself, because the
/// variable also overrides a later `taskset` and stops Go from following changes of the quota.
fn better_count(binary: Option<&Path>, cpus: &Cpus) -> Option<u64> {
    if cpus.requested.is_some() || cpus.count >= cpus.in_mask {
        return cpus.requested;
    }
    if binary.and_then(follows_quota) != Some(true) {
        return Some(cpus.count);
    }
    // Such a program sees no ancestor's quota, and on purpose never goes below 2.
    let own_choice = cpus.own_quota.unwrap_or(u64::MAX).max(2).min(cpus.in_mask);
    (cpus.count.max(2) < own_choice).then_some(cpus.count)
}

/// `None` unless it is a program of Go 1.18 or later.
fn follows_quota(binary: &Path) -> Option<bool> {
    let file = ReadCache::new(File::open(binary).ok()?);
    let section = Elf::parse(&file)?.section(".go.buildinfo")?;
    build_follows_quota(section, &env::var("GODEBUG").unwrap_or_default())
}

/// The section has a header of 32 bytes, the compiler's version, and the lines of `go version -m`.
pub fn build_follows_quota(section: &[u8], godebug: &str) -> Option<bool> {
    let mut strings = section.get(32..)?;
    let (version, build) = (take_string(&mut strings)?, take_string(&mut strings)?);
    let minor = version.split_once("go1.")?.1.split(|c: char| !c.is_ascii_digit()).next()?;

    // A module that declares an older Go has `containermaxprocs=0` by default. `GODEBUG` overrides
    // that.
    let defaults = build.lines().find_map(|line| line.strip_prefix("build\tDefaultGODEBUG="));
    let settings = [defaults.unwrap_or_default(), godebug].join(",");
    let switch = settings.rsplit(',').find_map(|it| it.strip_prefix("containermaxprocs="));
    Some(minor.parse::<u32>().ok()? >= FOLLOWS_QUOTA_SINCE && switch != Some("0"))
}

/// Takes a string that follows its length. The length has seven bits in each byte, the lowest first.
fn take_string(bytes: &mut &[u8]) -> Option<String> {
    let (length, rest) = bytes.split_at(bytes.iter().take(4).position(|&byte| byte < 0x80)? + 1);
    let length = length.iter().rfold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7f));
    let (string, rest) = rest.split_at_checked(length)?;
    *bytes = rest;
    Some(String::from_utf8_lossy(string).into_owned())
}
