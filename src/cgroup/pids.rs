//! The pids controller's files.

use super::Name;

pub const LIMIT: Name = Name("pids.max", "pids.max");
pub const USAGE: Name = Name("pids.current", "pids.current");
