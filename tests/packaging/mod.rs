//! Installing, packages, every way to link, other systems, and the ABI guard.

mod abi;
mod archive;
mod cargo;
mod cmake;
mod cross;
mod dist;
mod hardening;
mod install;
mod libdir;
mod linking;
mod manuals;
mod notices;
mod portability;
mod prerequisites;
mod source;
pub mod support;
