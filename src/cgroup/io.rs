//! The block I/O controller's files, which have lines for each device.
//!
//! ```text
//! v1, blkio.throttle.io_serviced:  254:0 Read 31
//!                                  254:0 Total 35
//!                                  Total 35
//! v2, io.stat:                     254:0 rbytes=4096 wbytes=0 rios=1 wios=0 dbytes=0 dios=0
//! ```

use super::{Level, PerVersion};
use crate::base::Error;
use crate::limits::Value;
use crate::procfs::{Scanner, Stops};

/// Reads and writes, on all devices.
pub fn operations(level: &Level) -> Value {
    total(level, PerVersion("blkio.throttle.io_serviced", "io.stat"), ["rios", "wios"])
}

/// Bytes read and written, on all devices.
pub fn bytes(level: &Level) -> Value {
    total(level, PerVersion("blkio.throttle.io_service_bytes", "io.stat"), ["rbytes", "wbytes"])
}

fn total(level: &Level, file: PerVersion, v2_keys: [&str; 2]) -> Value {
    let [read, write] = v2_keys;
    match level.read(file, |file| Ok(sum(file, [read, write, "Read", "Write"]))) {
        // It is empty until the cgroup's first I/O.
        Err(Error::Absent) if level.has(file) == Ok(true) => Value::Known(0),
        total => total.ok().into(),
    }
}

fn sum(file: &mut Scanner, keys: [&str; 4]) -> u64 {
    let mut sum = 0u64;
    while !file.at_end() {
        let word = file.word(const { Stops::of(b" =") });
        file.next_if(|_| true);
        if keys.iter().any(|key| *key.as_bytes() == *word) {
            sum = sum.saturating_add(file.number().unwrap_or(0));
        }
    }
    sum
}

impl Level<'_> {
    /// Whether this level of the I/O controller limits a device, on v2.
    pub fn limits_io(&self) -> bool {
        // The file has a line for each such device, and an empty file reads as absent.
        self.read(PerVersion("", "io.max"), |_| Ok(())).is_ok()
    }
}
