//! The options that bear on a plan.

use super::Jdk;
use super::collector::SELECTORS;
use crate::settings::Overrides;
use crate::settings::hotspot::{self, Problem, Word};

/// Flags that can change HotSpot's figures in ways that a plan does not follow.
const UNMODELLED: &str = "NewSize G1HeapRegionSize GCCardSizeInBytes ObjectAlignmentInBytes \
    HeapBaseMinAddress UseLargePages UseTransparentHugePages CICompilerCountPerCPU \
    CompilationMode ShenandoahRegionSize UseDynamicNumberOfGCThreads VMOptionsFile Flags";

/// A VM's options. `None` leaves a setting to the policy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Whose rules to follow. Set it before parsing, as the releases take different options.
    pub jdk: Jdk,
    /// `-Xmx` or `-XX:MaxHeapSize`, in bytes. It beats every policy.
    pub max_heap: Option<u64>,
    /// `-Xms` or `-XX:InitialHeapSize`, in bytes. 0 is automatic.
    pub initial_heap: Option<u64>,
    /// The most that the capped and embedded policies choose, in bytes. By default it is 4 GiB.
    pub heap_cap: Option<u64>,
    /// Whether those policies size the heap from memory. Off, they choose 256 MiB.
    pub heap_sizing: Option<bool>,
    /// `-XX:ActiveProcessorCount` and the other overrides.
    pub overrides: Overrides,
    /// `-XX:+UseLargePages`, with which the heap comes from the pool of huge pages.
    pub use_large_pages: Option<bool>,

    pub(super) min_heap: Option<u64>,
    pub(super) max_ram: Option<u64>,
    pub(super) ergo_heap_size_limit: Option<u64>,
    pub(super) direct_memory: Option<u64>,
    pub(super) metaspace: Option<u64>,
    pub(super) code_cache: Option<u64>,
    pub(super) max_share: Share,
    pub(super) min_share: Share,
    pub(super) initial_share: Share,
    pub(super) use_compressed_oops: Option<bool>,

    /// What each of [`SELECTORS`] was set to.
    pub(super) selectors: [Option<bool>; SELECTORS.len()],
    pub(super) always_server: Option<bool>,
    pub(super) never_server: Option<bool>,

    pub(super) parallel_gc_threads: Option<u32>,
    pub(super) conc_gc_threads: Option<u32>,
    pub(super) compiler_threads: Option<u32>,
    pub(super) tiered_compilation: Option<bool>,
    pub(super) tiered_stop_at_level: Option<u32>,
    pub(super) only_interprets: bool,

    pub(super) has_unmodelled: bool,
    pub(super) ignores_unknown: Option<bool>,
    pub(super) unlocks_experimental: Option<bool>,
}

/// A share of memory, as a `RAMPercentage` flag and as the older `RAMFraction` give it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Share {
    percentage: Option<f64>,
    fraction: Option<u32>,
}

impl Share {
    /// The percentage beats the fraction, in either order.
    pub fn percentage(self) -> Option<f64> {
        self.percentage.or(self.fraction.map(|fraction| 100.0 / f64::from(fraction)))
    }
}

pub(super) enum Refusal {
    Malformed(Problem),
    /// `-XX:+IgnoreUnrecognizedVMOptions` has the JVM skip such an option.
    Unrecognized(Problem),
}

impl Options {
    /// These options, with `OSLIMITS_HEAP_CAP` and `OSLIMITS_HEAP_SIZING` for what they leave unset.
    #[must_use]
    pub fn or_environment(&self) -> Self {
        let (cap, sizing) = crate::settings::heap_variables();
        Self { heap_cap: self.heap_cap.or(cap), heap_sizing: self.heap_sizing.or(sizing), ..*self }
    }

    pub(super) fn take(&mut self, word: &Word) -> Result<(), Refusal> {
        let Some(name) = word.flag_name() else {
            return self.take_known(word).map(drop).map_err(Refusal::Malformed);
        };
        if self.jdk.ignores(word) {
            return Ok(());
        }
        let taken = if self.jdk.lacks(name) { Ok(false) } else { self.take_known(word) };
        match taken {
            Ok(false) if self.jdk.lacks(name) || sounds_like_ours(name) => {
                Err(Refusal::Unrecognized(self.jdk.no_such_flag()))
            }
            Ok(_) => Ok(()),
            // JDK 8 does not tell a malformed flag from an unknown one.
            Err(problem) if problem == hotspot::WRONG_CASE || self.jdk == Jdk::V8 => {
                Err(Refusal::Unrecognized(problem))
            }
            Err(problem) => Err(Refusal::Malformed(problem)),
        }
    }

    /// This and the next four tell whether the word was one of the plan's own options.
    fn take_known(&mut self, word: &Word) -> Result<bool, Problem> {
        let is_taken = self.take_heap(word)?
            || self.take_share(word)?
            || self.take_switch(word)?
            || self.take_threads(word)?;
        self.has_unmodelled |=
            word.is_any_flag(UNMODELLED) || word.after("-Xmn").or(word.after("@")).is_some();
        self.overrides.take(word).map(|()| is_taken)
    }

    fn take_heap(&mut self, word: &Word) -> Result<bool, Problem> {
        // The launcher still takes `-mx64m`, but `-msg` would be somebody else's.
        let old = |prefix| word.after(prefix).filter(|size| size.and_then(hotspot::size).is_ok());
        if let Some(value) = word.after("-Xmx").or(old("-mx")).or(word.value_of("MaxHeapSize")) {
            self.max_heap = Some(hotspot::size(value?)?);
            if self.max_heap == Some(0) {
                return Err("the maximum heap must be at least 2 MiB");
            }
            return Ok(true);
        }
        if let Some(value) = word.after("-Xms").or(old("-ms")) {
            self.initial_heap = Some(hotspot::size(value?)?);
            self.min_heap = self.initial_heap;
            return Ok(true);
        }
        for (name, size) in [
            ("InitialHeapSize", &mut self.initial_heap),
            ("MinHeapSize", &mut self.min_heap),
            ("MaxRAM", &mut self.max_ram),
            ("ErgoHeapSizeLimit", &mut self.ergo_heap_size_limit),
            ("MaxDirectMemorySize", &mut self.direct_memory),
            ("MaxMetaspaceSize", &mut self.metaspace),
            ("ReservedCodeCacheSize", &mut self.code_cache),
        ] {
            if let Some(value) = word.value_of(name) {
                *size = Some(hotspot::size(value?)?);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn take_share(&mut self, word: &Word) -> Result<bool, Problem> {
        let old_alias = word.value_of("DefaultMaxRAMFraction");
        for (percentage, fraction, share) in [
            (
                "MaxRAMPercentage",
                word.value_of("MaxRAMFraction").or(old_alias),
                &mut self.max_share,
            ),
            ("MinRAMPercentage", word.value_of("MinRAMFraction"), &mut self.min_share),
            ("InitialRAMPercentage", word.value_of("InitialRAMFraction"), &mut self.initial_share),
        ] {
            if let Some(value) = word.value_of(percentage) {
                let percentage = hotspot::percentage(value?)?;
                if self.jdk == Jdk::V8 && !value?.contains(&b'.') {
                    return Err("JDK 8 needs a decimal point in it, as in 75.0");
                }
                share.percentage = Some(percentage);
                return Ok(true);
            }
            if let Some(value) = fraction {
                let fraction = Some(hotspot::count(value?, u32::MAX)?).filter(|&it| it > 0);
                share.fraction = Some(fraction.ok_or("the value must be at least 1")?);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn take_switch(&mut self, word: &Word) -> Result<bool, Problem> {
        let experimental = match self.jdk {
            Jdk::V8 => "UseCGroupMemoryLimitForHeap",
            Jdk::V11 => "UseZGC",
            Jdk::V17 | Jdk::V21 | Jdk::V25 | Jdk::V26 | Jdk::V27 => "UseEpsilonGC",
        };
        if word.is_any_flag(experimental) && self.unlocks_experimental != Some(true) {
            return Err("-XX:+UnlockExperimentalVMOptions must come before it");
        }
        let names = SELECTORS.iter().map(|(option, _)| option.trim_start_matches("-XX:+"));
        for (name, switch) in names.zip(&mut self.selectors).chain([
            ("AlwaysActAsServerClassMachine", &mut self.always_server),
            ("NeverActAsServerClassMachine", &mut self.never_server),
            ("UseCompressedOops", &mut self.use_compressed_oops),
            ("UseLargePages", &mut self.use_large_pages),
            ("TieredCompilation", &mut self.tiered_compilation),
            ("IgnoreUnrecognizedVMOptions", &mut self.ignores_unknown),
            ("UnlockExperimentalVMOptions", &mut self.unlocks_experimental),
            // It adds nothing to the container support of later updates.
            ("UseCGroupMemoryLimitForHeap", &mut None),
        ]) {
            if let Some(is_on) = word.switch(name) {
                *switch = Some(is_on?);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn take_threads(&mut self, word: &Word) -> Result<bool, Problem> {
        const MOST_INT: u32 = i32::MAX.unsigned_abs();
        for (name, most, count) in [
            ("ParallelGCThreads", MOST_INT, &mut self.parallel_gc_threads),
            ("ConcGCThreads", u32::MAX, &mut self.conc_gc_threads),
            ("CICompilerCount", MOST_INT, &mut self.compiler_threads),
            ("TieredStopAtLevel", 4, &mut self.tiered_stop_at_level),
        ] {
            if let Some(value) = word.value_of(name) {
                *count = Some(hotspot::count(value?, most)?);
                return Ok(true);
            }
        }
        let is_mode = word.is("-Xint") || word.is("-Xmixed") || word.is("-Xcomp");
        if is_mode {
            self.only_interprets = word.is("-Xint");
        }
        Ok(is_mode)
    }
}

/// Whether an unknown flag looks like one about memory or the collector, and so is probably
/// misspelt.
fn sounds_like_ours(name: &[u8]) -> bool {
    let is_collector =
        name.starts_with(b"Use") && name.ends_with(b"GC") && !name.ends_with(b"SystemGC");
    is_collector || name.starts_with(b"UseCGroup") || name.windows(3).any(|part| part == b"RAM")
}
