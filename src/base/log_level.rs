//! The log's levels, and the type of its receiver.

use super::listed_enum;

listed_enum! {
    /// How much is logged. Each level includes those before it.
    #[derive(PartialOrd, Ord)]
    pub enum Level {
        /// Nothing.
        Off => "off",
        /// Where the cgroup was found, and reads that failed.
        Info => "info",
        /// Each answer, and why.
        Debug => "debug",
        /// Each file read.
        Trace => "trace",
    }
    /// The level's name in `-Xlog`.
    pub fn name(self) -> &'static str;
}

/// Receives each message, without a line end, on the thread that made the query.
pub type Sink = fn(Level, &str);
