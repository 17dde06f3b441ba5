//! Waiting for I/O.

use super::{Facts, Finding, SLOW_PERCENT, found};

/// The kernel also counts reading reclaimed pages back as I/O. That is a wait for memory, so subtract
/// it.
pub fn wait(facts: &Facts) -> Option<Finding> {
    (facts.waits.io.saturating_sub(facts.waits.memory) >= SLOW_PERCENT).then_some(())?;
    let limited = facts.io.iter().find(|level| level.limits_io);
    let remedy = match limited {
        Some(level) => format!(
            "Raise the io.max of {} (systemd's IOReadBandwidthMax= and its kin) if its io.stat grows at that rate. If it grows more slowly, the disk is slow or shared.",
            level.directory
        ),
        None => "Use a faster disk, read and write less, or raise its io.weight if others share the disk.".into(),
    };
    found(
        "io_wait",
        limited.or(facts.io.first()),
        format!("tasks waited for I/O for {}% of the time.", facts.waits.io),
        remedy
            + " If its io.stat stands still, they wait for a network file system, or only sleep in io_uring.",
    )
}
