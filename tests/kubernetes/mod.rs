//! The NRI plugin and the OCI hook.

mod hook;
mod nri;
