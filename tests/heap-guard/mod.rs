//! The heap guard, and the embeddings that use it.

mod lua;
mod room;
mod v8;

use crate::support::*;
use std::process::Command;

/// One of the embeddings, which the make target `target` builds.
fn example(target: &str, name: &str) -> Command {
    let program = project().join("target/examples").join(name);
    assert!(program.exists(), "{name} is not built: run `make {target}`");
    command(program)
}
