//! The `oslimits` command.

mod capture;
mod explain;
mod output;
mod replay;
mod show;
mod watch;
