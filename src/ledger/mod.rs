//! The core of both guards: a process's account of the memory that it may still take.
//!
//! A guard may turn a kill into an error, and may do nothing else. So the ledger only reads and compares:
//!
//! ```text
//! room = headroom at its best - large blocks and commits that are not yet written
//! ```
//!
//! Those unwritten pages are called promised. A request fits if the room stays at or above the
//! caller's floor, and the room above that floor is called spare. These invariants hold:
//!
//! 1. Nothing waits. All shared state is atomic words, so a thread may be suspended anywhere, or
//!    never come back, and the others go on.
//! 2. A race between threads can lose a promise or grant too much. It cannot cause a refusal.
//! 3. A refusal rests on a new reading, and on pages that the kernel has just called unwritten.
//! 4. Between two readings the process is granted at most a share of the spare room, its allowance.
//! 5. The program's memory is neither read nor written.
//!
//! Not covered by the crate's version.

mod account;
mod blocks;
mod commits;
mod kernel;
pub mod rule;
mod slot;
mod system;

pub use account::{Ledger, Request, Shortage};
pub use blocks::Tracked;
pub use kernel::{Kernel, Pages, Reading};
pub use system::{Sealed, System};

#[cfg(test)]
pub(crate) mod model;
#[cfg(test)]
mod tests;
