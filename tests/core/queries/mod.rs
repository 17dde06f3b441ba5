//! The three queries, through the C ABI.

mod agreement;
mod failures;
mod freshness;
mod layouts;
mod model;
mod mounts;
mod nodes;
mod overrides;
mod parts;
mod usual_places;
mod zfs;

use crate::support::{Answers, MIB, Tree};

/// What [`container`] has.
const CONTAINER: Answers = (512 * MIB, 412 * MIB, 2);

/// A process in `cg/pod/app`, inside a looser `cg/pod`.
fn container() -> Tree {
    let tree = Tree::v2("/pod/app");
    tree.limit_v2("cg/pod", 2048 * MIB, 300 * MIB, 4);
    tree.limit_v2("cg/pod/app", 512 * MIB, 100 * MIB, 2);
    tree
}

/// What is left of [`container`] without the limits of `cg/pod/app`.
const POD: Answers = (2048 * MIB, 1748 * MIB, 4);
