//! The `oslimits` command.

mod capture;
mod causes;
mod explain;
mod output;
mod replay;
mod show;
mod watch;
