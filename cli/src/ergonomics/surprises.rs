//! A plan's warnings, put into words.

use super::bounds::Bound;
use super::planned::Planned;
use oslimits::ergonomics::{Collector, CommandLine, Options};
use oslimits::internal::text::{Escaped, Size};

pub struct Surprise {
    /// The name in the JSON.
    pub name: &'static str,
    pub fact: String,
    pub advice: String,
}

/// The most serious come first. `typed` are the options that were given to the tool.
pub fn list(planned: &Planned, typed: &[&[u8]]) -> Vec<Surprise> {
    let Planned { plan, options, real_memory, .. } = planned;
    let (heap, limit, warnings) = (Size(plan.max_heap), Size(*real_memory), plan.warnings);
    let gc_threads = plan.parallel_gc_threads.max(plan.conc_gc_threads);
    let quota = planned.machine.cpu_quota.unwrap_or_default();
    let (jdk, outside) = (options.jdk.number(), planned.outside_heap());
    let for_servers = Collector::for_servers(options.jdk).name();
    let fitting = fitting_options(planned);
    let skipped = skipped_options(planned, typed);
    let allowed = options.allowed_outside_heap();
    let or_allow_less = if allowed > 0 { ", or allow less outside the heap" } else { "" };
    let fit_or = |remedy: &str| match &fitting {
        Some(options) => format!(
            "Use {options}, which leaves room for classes and threads, or {remedy}{or_allow_less}."
        ),
        None => format!("No heap fits, so {remedy}{or_allow_less}."),
    };
    // What options allow is only a ceiling, which the program may never reach.
    let proviso = |usable: u64| match plan.fits_in(usable.saturating_add(allowed)) {
        true => format!(
            " if it uses the {} that options allow for direct buffers, metaspace and code",
            Size(allowed)
        ),
        false => String::new(),
    };
    let mut surprises = Vec::new();
    let mut add = |holds: bool, name, fact: &str, advice: &str| {
        if holds {
            surprises.push(Surprise { name, fact: fact.into(), advice: advice.into() });
        }
    };
    add(
        planned.blindness.is_some(),
        "cgroup_not_seen",
        &format!(
            "{}, so this JVM misses a limit.",
            planned.blindness.as_deref().unwrap_or_default()
        ),
        "This plan is for what it sees. Give it -Xmx and -XX:ActiveProcessorCount.",
    );
    add(
        planned.ignores_limits,
        "limits_ignored",
        "With -XX:-UseContainerSupport a VM ignores its pod's limits, and sees the node.",
        "This plan takes this machine for the node.",
    );
    add(
        warnings.floor_exceeds_limit,
        "floor_exceeds_limit",
        &format!("The policy's floor of {heap} exceeds the limit of {limit}."),
        "Give a smaller heap with -Xmx, or raise the limit.",
    );
    add(
        (1..plan.max_heap).contains(real_memory),
        "heap_exceeds_limit",
        &format!("A heap of {heap} does not fit in {limit}."),
        "The kernel will kill the VM before it can report that its heap is full.",
    );
    add(
        *real_memory > 0 && !plan.fits_in(*real_memory),
        "total_exceeds_limit",
        &format!(
            "A full heap of {heap} and about {outside} outside it exceed {limit}: expect a kill{}.",
            proviso(*real_memory)
        ),
        &fit_or("raise the limit"),
    );
    for Bound { name, usable, limit, outcome, remedy } in &planned.bounds {
        add(
            !plan.fits_in(*usable),
            name,
            &format!(
                "A full heap of {heap} and about {outside} outside it do not fit {limit}: {outcome}{}.",
                proviso(*usable)
            ),
            &fit_or(remedy),
        );
    }
    add(
        planned.may_have_hidden_limit,
        "limit_may_be_hidden",
        "No memory limit is visible, but a cgroup namespace hides the levels above, which may have one.",
        "If so, as under an ECS task's limit, plan for it with --memory, and give the JVM -Xmx.",
    );
    add(
        warnings.serial_by_default,
        "serial_by_default",
        &format!("Serial was chosen by default, as {for_servers} needs 2 CPUs and 1792 MiB."),
        &format!("Choose for yourself with -XX:+Use{for_servers}GC or -XX:+UseSerialGC."),
    );
    add(
        warnings.limit_mostly_unused && planned.advised_max_heap() > Some(plan.max_heap),
        "limit_mostly_unused",
        &format!("The heap leaves three quarters or more of the {limit} limit unused."),
        &format!("Give it more: up to {} fits.", fitting.unwrap_or_default()),
    );
    add(
        warnings.gc_threads_exceed_quota,
        "gc_threads_exceed_quota",
        &format!("There are more GC threads ({gc_threads}) than the CPU quota ({quota}) can run."),
        "Throttling may stretch pauses. Raise the quota, or lower -XX:ParallelGCThreads.",
    );
    add(
        planned.guesses_jdk,
        "jdk_not_modelled",
        &format!("This JVM's release is unknown or cannot be planned, so JDK {jdk} stands in."),
        "Its own figures may differ. --jdk chooses another.",
    );
    add(
        warnings.unmodelled_option,
        "unmodelled_option",
        "An option such as -Xmn, large pages or an options file was skipped.",
        "HotSpot's own figures may differ.",
    );
    add(
        !skipped.is_empty(),
        "skipped_options",
        &format!("These have no effect on the plan: {}.", skipped.join(" ")),
        "If one should, check its spelling and its quotes, and that it comes before the jar or the main class.",
    );
    surprises
}

/// The options that give the advised heap.
fn fitting_options(planned: &Planned) -> Option<String> {
    let (advised, options) = (planned.advised_max_heap()?, &planned.options);
    let names =
        if options.initial_heap > Some(advised) { &["-Xmx", "-Xms"][..] } else { &["-Xmx"] };
    Some(names.iter().map(|name| format!("{name}{}m", advised >> 20)).collect::<Vec<_>>().join(" "))
}

/// The typed options that change nothing in the plan. A plan ignores unknown options and the program's
/// arguments, so a misspelt or misplaced option would otherwise go unnoticed.
fn skipped_options(planned: &Planned, typed: &[&[u8]]) -> Vec<String> {
    let mut unset = Options::default();
    unset.jdk = planned.options.jdk;
    let bears_on_plans = |word: &[u8]| {
        let mut options = unset;
        options.parse_arguments([word]).is_err() || options != unset
    };
    let vm_words = CommandLine::vm_arguments(typed.iter().copied()).count();
    let is_skipped = |&(index, word): &(usize, &&[u8])| {
        let is_option =
            word.starts_with(b"-") && !matches!(*word, b"-jar" | b"-cp" | b"-classpath");
        let is_the_programs = index >= vm_words;
        // Options that were quoted as one word would pass for the main class or its argument.
        let holds_options = word.split(u8::is_ascii_whitespace).any(bears_on_plans);
        if is_the_programs { holds_options } else { is_option && !bears_on_plans(word) }
    };
    let skipped = typed.iter().enumerate().filter(is_skipped);
    skipped.map(|(_, word)| format!("'{}'", Escaped(word))).collect()
}
