//! The `oslimits` command.

mod show;
