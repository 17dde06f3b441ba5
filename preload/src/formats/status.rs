//! This process's `/proc/PID/status`, from which GNU parallel and scripts take their mask:
//!
//! ```text
//! Cpus_allowed:    00000000,000000ff
//! Cpus_allowed_list:    0-7
//! ```

use super::hex_mask;
use crate::cpu_set::CpuSet;
use crate::text::{Output, read_lines};
use core::ffi::CStr;

#[inline(never)]
pub fn write(out: &mut Output, real: &CStr, ids: &CpuSet) -> Option<()> {
    read_lines(real, &mut |line| match line.key_and_value() {
        Some((b"Cpus_allowed", mask)) => {
            out.bytes(b"Cpus_allowed:\t")?;
            hex_mask::write(out, ids, hex_mask::digits(mask).count())
        }
        Some((b"Cpus_allowed_list", _)) => out.format(format_args!("Cpus_allowed_list:\t{ids}\n")),
        _ => out.bytes(line.text),
    })
}
