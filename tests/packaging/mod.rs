//! Installing, packages, every way to link, other systems, and the ABI guard.

mod abi;
mod cargo;
mod cmake;
mod dist;
mod install;
mod linking;
mod manuals;
mod portability;
mod prerequisites;
mod source;
mod support;
mod wheel;
