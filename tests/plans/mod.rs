//! Plans: what a JVM would choose, through `oslimits ergonomics`.

mod choices;
mod oracle;
mod running_jvm;

use crate::support::*;
use std::process::Command;

/// The JSON keys that are also the reference table's columns.
const FIGURES: [&str; 6] = [
    "gc",
    "max_heap",
    "initial_heap",
    "parallel_gc_threads",
    "conc_gc_threads",
    "compiler_threads",
];

/// `oslimits ergonomics`, with the words of `arguments`.
fn ergonomics(arguments: &str) -> Command {
    let mut command = tool();
    command.arg("ergonomics").args(arguments.split_whitespace());
    command
}

/// The [`FIGURES`] of a plan, with tabs between them.
fn figures(plan: &serde_json::Value) -> String {
    FIGURES.map(|key| plan[key].to_string().replace('"', "")).join("\t")
}
