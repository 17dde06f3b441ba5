//! The masks that a program writes and reads: in ids, unless it has named real CPUs.
//!
//! Programs check a pin by reading it back. So a mask that was written in real CPUs reads back in real
//! CPUs, until the program selects the same CPUs by their ids.

use crate::bits::Bits;
use crate::cpu_set::{CpuSet, MAX_CPUS};
use crate::fold::Fold;

/// The CPUs that the program has named by their real numbers.
static NAMED: Bits<{ MAX_CPUS / 32 }> = Bits::empty();

/// What a program reads for the `real` mask. `None` if that is the mask itself.
#[inline(never)]
pub fn shown(fold: Fold, real: &CpuSet) -> Option<CpuSet> {
    if real.members().all(|cpu| NAMED.contains(cpu)) { None } else { fold.ids_of(real) }
}

/// Notes that the program has set the mask `written`. The kernel got `real`, or else that mask itself.
#[inline(never)]
pub fn note_written(fold: Fold, written: &CpuSet, real: Option<&CpuSet>) {
    // A mask that includes every id, such as one with all bits set, reads back as just those ids. So it
    // would on a machine that had no other CPUs.
    let names_real_cpus = real.is_none() && !(0..fold.groups()).all(|id| written.contains(id));
    let real = real.unwrap_or(written);
    if names_real_cpus {
        real.members().for_each(|cpu| NAMED.insert(cpu));
    } else if real.members().all(|cpu| NAMED.contains(cpu) || !fold.has(cpu)) {
        real.members().for_each(|cpu| _ = NAMED.remove(cpu));
    }
}
