//! The `oslimits` command.

mod capture;
mod causes;
mod explain;
mod job_report;
mod job_signals;
mod look_alikes;
mod output;
mod replay;
mod show;
mod watch;
