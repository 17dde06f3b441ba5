//! A plan's warnings, put into words.

use oslimits::ergonomics::{Machine, Options, Plan, Policy};
use oslimits::text::{Escaped, Size};
use std::ffi::OsString;

pub struct Surprise {
    /// For programs.
    pub name: &'static str,
    pub fact: String,
    pub advice: &'static str,
}

pub fn list(plan: &Plan, machine: &Machine, policy: Policy) -> Vec<Surprise> {
    let (heap, limit, warnings) = (Size(plan.max_heap), Size(plan.physical_memory), plan.warnings);
    let gc_threads = plan.parallel_gc_threads.max(plan.conc_gc_threads);
    let quota = machine.cpu_quota.unwrap_or_default();
    let mut surprises = Vec::new();
    let mut add = |holds: bool, name, fact, advice| {
        surprises.extend(holds.then_some(Surprise { name, fact, advice }));
    };
    add(
        warnings.floor_exceeds_limit,
        "floor_exceeds_limit",
        format!("The policy's floor of {heap} exceeds the limit of {limit}."),
        "Give a smaller heap with -Xmx, or raise the limit.",
    );
    add(
        warnings.heap_exceeds_limit,
        "heap_exceeds_limit",
        format!("A heap of {heap} does not fit in {limit}."),
        "The kernel will kill the VM before it can report that its heap is full.",
    );
    add(
        warnings.serial_by_default,
        "serial_by_default",
        "Serial was chosen by default, as G1 needs 2 CPUs and 1792 MiB.".into(),
        "Choose for yourself with -XX:+UseG1GC or -XX:+UseSerialGC.",
    );
    add(
        warnings.limit_mostly_unused,
        "limit_mostly_unused",
        format!("The heap leaves three quarters or more of the {limit} limit unused."),
        match policy {
            Policy::Hotspot | Policy::Container => {
                "Give it more with -XX:MaxRAMPercentage=75 or -Xmx."
            }
            _ => "Give it more with -Xmx.",
        },
    );
    add(
        warnings.gc_threads_exceed_quota,
        "gc_threads_exceed_quota",
        format!("There are more GC threads ({gc_threads}) than the CPU quota ({quota}) can run."),
        "Throttling may stretch pauses. Raise the quota, or lower -XX:ParallelGCThreads.",
    );
    add(
        warnings.unmodelled_option,
        "unmodelled_option",
        "An option such as -Xmn, large pages or an options file was skipped.".into(),
        "HotSpot's own figures may differ.",
    );
    surprises
}

pub fn limits_ignored() -> Surprise {
    Surprise {
        name: "limits_ignored",
        fact: "With -XX:-UseContainerSupport a VM ignores its pod's limits, and sees the node."
            .into(),
        advice: "This plan takes this machine for the node.",
    }
}

/// A plan passes over what it does not know, so a misspelt option would go unnoticed.
pub fn skipped_options(words: &[OsString]) -> Option<Surprise> {
    let has_no_effect = |word: &&[u8]| {
        let mut options = Options::default();
        options.parse_arguments([*word]).is_ok() && options == Options::default()
    };
    let skipped = words.iter().map(|word| word.as_encoded_bytes()).filter(has_no_effect);
    let quoted: Vec<_> = skipped.map(|word| format!("'{}'", Escaped(word))).collect();
    (!quoted.is_empty()).then(|| Surprise {
        name: "skipped_options",
        fact: format!("These have no effect on the plan: {}.", quoted.join(" ")),
        advice: "If one should, check its spelling.",
    })
}
