//! This process's `/proc/PID/status`, from which GNU parallel and scripts take their mask:
//!
//! ```text
//! Cpus_allowed:    00000000,000000ff
//! Cpus_allowed_list:    0-7
//! ```
//!
//! Its other lines follow what the program does, so no read may get an old text. We cannot promise
//! that of a stream, and so `fopen` gives the real file.

use super::names::View;
use super::topology::{hex_digits, write_mask};
use crate::cpu_set::CpuSet;
use crate::fold::Fold;
use crate::text::{Output, read_lines};
use crate::{masks, sys};
use oslimits::internal::process_id;

/// `None` unless `process` is this one, and its mask shows as other ids than it has.
#[inline(never)]
pub fn ids_to_show(process: usize) -> Option<CpuSet> {
    let fold = (process == process_id() as usize).then(Fold::get)??;
    let real = sys::real_affinity()?;
    masks::shown(fold, &real).filter(|ids| ids.words() != real.words())
}

#[inline(never)]
pub fn write(out: &mut Output, view: &View, ids: &CpuSet) -> Option<()> {
    read_lines(view.open_real()?, &mut |line| match line.key_and_value() {
        Some((b"Cpus_allowed", real)) => {
            out.bytes(b"Cpus_allowed:\t")?;
            write_mask(out, ids, hex_digits(real).count())
        }
        Some((b"Cpus_allowed_list", _)) => out.format(format_args!("Cpus_allowed_list:\t{ids}\n")),
        _ => out.bytes(line.text),
    })
}
