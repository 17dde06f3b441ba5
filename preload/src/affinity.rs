//! Trimming affinity masks, and undoing that when a program writes one back.

use crate::cpu_set::{CpuSet, MAX_CPUS};
use crate::cpus::Cpus;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use oslimits::internal::{Record, words};

/// A trimmed mask, and the real one that it stood for.
type Pair = [[u32; MAX_CPUS / 32]; 2];

/// The latest different pairs. Threads whose real masks differ each need one.
static HANDED_OUT: [Record<{ words::<Pair>() }>; 16] = [const { Record::empty() }; 16];
static PAIRS_STORED: AtomicUsize = AtomicUsize::new(0);

/// Trims a mask that the kernel has just filled.
#[inline(never)]
pub fn trim(mask: &mut [u8], cpus: Cpus) {
    let Some(real) = CpuSet::from_mask(mask) else { return };
    let mut trimmed = real.clone();
    let was_trimmed = cpus.trim(&mut trimmed);
    // An untrimmed mask is noted too if it once stood for more: the thread has been pinned since.
    if find_real(&trimmed).map_or(was_trimmed, |known| known != real)
        && let Some(record) = HANDED_OUT.get(PAIRS_STORED.fetch_add(1, Relaxed) % HANDED_OUT.len())
    {
        record.store::<Pair>(&[as_words(&trimmed), as_words(&real)]);
    }
    mask.iter_mut().zip(trimmed.0).for_each(|(theirs, ours)| *theirs = ours);
}

pub fn any_was_trimmed() -> bool {
    PAIRS_STORED.load(Relaxed) > 0
}

/// The real mask, if `mask` is one that this process was handed in its place.
pub fn real_mask(mask: &[u8]) -> Option<CpuSet> {
    find_real(&CpuSet::from_mask(mask)?)
}

fn find_real(trimmed: &CpuSet) -> Option<CpuSet> {
    let (wanted, mut pair): (_, Pair) = (as_words(trimmed), [[0; MAX_CPUS / 32]; 2]);
    let newest_first = (0..PAIRS_STORED.load(Relaxed)).rev().take(HANDED_OUT.len());
    newest_first
        .filter_map(|index| HANDED_OUT.get(index % HANDED_OUT.len()))
        .find(|record| record.load(&mut pair) && pair[0] == wanted)?;
    Some(CpuSet(bytemuck::must_cast(pair[1])))
}

fn as_words(set: &CpuSet) -> [u32; MAX_CPUS / 32] {
    bytemuck::must_cast(set.0)
}
