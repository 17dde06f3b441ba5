//! The options that bear on a plan.

use super::Error;
use super::collector::OTHER_COLLECTORS;
use crate::Overrides;
use crate::options::hotspot::{self, Problem, Word};

/// Flags that can change HotSpot's figures in ways that a plan does not follow.
const UNMODELLED: &str = "NewSize G1HeapRegionSize GCCardSizeInBytes ObjectAlignmentInBytes \
    HeapBaseMinAddress UseLargePages UseTransparentHugePages CICompilerCountPerCPU \
    CompilationMode VMOptionsFile Flags";

/// What a VM was told. `None` leaves a setting to the policy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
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

    pub(super) min_heap: Option<u64>,
    pub(super) max_ram: Option<u64>,
    pub(super) ergo_heap_size_limit: Option<u64>,
    pub(super) max_ram_percentage: Option<f64>,
    pub(super) min_ram_percentage: Option<f64>,
    pub(super) initial_ram_percentage: Option<f64>,
    pub(super) use_compressed_oops: Option<bool>,

    pub(super) use_serial: Option<bool>,
    pub(super) use_g1: Option<bool>,
    pub(super) use_other_collector: [bool; OTHER_COLLECTORS.len()],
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
}

impl Options {
    /// Takes the options about sizing from a HotSpot command line, and skips all others. The last
    /// occurrence wins. White space separates, and single or double quotes group.
    ///
    /// # Errors
    ///
    /// If one of them is malformed, or a quote is not closed. `self` is then unchanged.
    pub fn parse(&mut self, options: &(impl AsRef<[u8]> + ?Sized)) -> Result<(), Error> {
        Ok(hotspot::take_all(self, hotspot::split(options.as_ref()), Self::take)?)
    }

    /// Like [`parse`](Self::parse), for arguments that are already split. Quotes mean nothing.
    ///
    /// # Errors
    ///
    /// If one of them is malformed. `self` is then unchanged.
    pub fn parse_arguments<'a>(
        &mut self,
        arguments: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<(), Error> {
        let words = arguments.into_iter().map(|word| Ok(Word::argument(word)));
        Ok(hotspot::take_all(self, words, Self::take)?)
    }

    /// These options, with `OSLIMITS_HEAP_CAP` and `OSLIMITS_HEAP_SIZING` for what they leave unset.
    #[must_use]
    pub fn or_environment(&self) -> Self {
        let (cap, sizing) = crate::options::heap_variables();
        Self { heap_cap: self.heap_cap.or(cap), heap_sizing: self.heap_sizing.or(sizing), ..*self }
    }

    pub(super) fn take(&mut self, word: &Word) -> Result<(), Problem> {
        if self.take_heap(word)? || self.take_switch(word)? || self.take_threads(word)? {
            return Ok(());
        }
        if self.ignores_unknown != Some(true) && word.flag_name().is_some_and(sounds_like_ours) {
            return Err("JDK 25 has no such flag");
        }
        self.has_unmodelled |=
            word.is_any_flag(UNMODELLED) || word.after("-Xmn").or(word.after("@")).is_some();
        self.overrides.take(word)
    }

    /// This and the next two tell whether the word was theirs.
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
        ] {
            if let Some(value) = word.value_of(name) {
                *size = Some(hotspot::size(value?)?);
                return Ok(true);
            }
        }
        for (name, percentage) in [
            ("MaxRAMPercentage", &mut self.max_ram_percentage),
            ("MinRAMPercentage", &mut self.min_ram_percentage),
            ("InitialRAMPercentage", &mut self.initial_ram_percentage),
        ] {
            if let Some(value) = word.value_of(name) {
                *percentage = Some(hotspot::percentage(value?)?);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn take_switch(&mut self, word: &Word) -> Result<bool, Problem> {
        for (name, switch) in [
            ("UseSerialGC", &mut self.use_serial),
            ("UseG1GC", &mut self.use_g1),
            ("AlwaysActAsServerClassMachine", &mut self.always_server),
            ("NeverActAsServerClassMachine", &mut self.never_server),
            ("UseCompressedOops", &mut self.use_compressed_oops),
            ("TieredCompilation", &mut self.tiered_compilation),
            ("IgnoreUnrecognizedVMOptions", &mut self.ignores_unknown),
        ] {
            if let Some(is_on) = word.switch(name) {
                *switch = Some(is_on?);
                return Ok(true);
            }
        }
        for (option, is_used) in OTHER_COLLECTORS.iter().zip(&mut self.use_other_collector) {
            if let Some(is_on) = word.switch(option.strip_prefix("-XX:+").unwrap_or(option)) {
                *is_used = is_on?;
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

/// Whether a flag that was not taken is about memory or the collector all the same, as the removed
/// `MaxRAMFraction` and `UseConcMarkSweepGC` are, or a misspelt one.
fn sounds_like_ours(name: &[u8]) -> bool {
    let is_collector =
        name.starts_with(b"Use") && name.ends_with(b"GC") && !name.ends_with(b"SystemGC");
    is_collector || name.starts_with(b"UseCGroup") || name.windows(3).any(|part| part == b"RAM")
}
