//! Setting variables that tune a runtime, unless the user has set them.

use std::env;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

/// A copy under our own name lets a nested run tell our value from the user's.
pub fn set_unless_users(command: &mut Command, name: &str, value: impl FnOnce() -> Option<u64>) {
    let copy = format!("OSLIMITS_RUN_{name}");
    let present = env::var_os(name).filter(|value| !value.as_bytes().trim_ascii().is_empty());
    if present.is_some() && present != env::var_os(&copy) {
        return;
    }
    match value().map(|value| value.to_string()) {
        Some(value) => command.env(name, &value).env(copy, &value),
        None => command.env_remove(name).env_remove(copy),
    };
}
