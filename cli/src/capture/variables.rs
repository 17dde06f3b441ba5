//! The overrides in a capture. A variable may hold a whole command line, passwords and all, so what
//! it means is written out anew and none of its text is copied.

use crate::target::overrides::{self, VARIABLES};
use oslimits::Overrides;
use std::os::unix::ffi::OsStringExt;

/// The tool's own overrides, in the format of `/proc/PID/environ`.
pub fn environment() -> Vec<u8> {
    let entry = |name: &str| {
        let value = std::env::var_os(name)?.into_vec();
        let meaning = overrides::from_variables(|asked| (asked == name).then_some(&value));
        let text = match name {
            overrides::COUNT => meaning.active_processor_count?.to_string(),
            overrides::LIMIT => meaning.memory_limit?.to_string(),
            _ => as_options(&meaning)?,
        };
        Some(format!("{name}={text}\0"))
    };
    VARIABLES.into_iter().filter_map(entry).collect::<String>().into()
}

/// `-Xlog` is left out, as it changes no answer.
fn as_options(overrides: &Overrides) -> Option<String> {
    let switch = |name, is_on: Option<bool>| {
        is_on.map(|is_on| format!("-XX:{}{name}", if is_on { '+' } else { '-' }))
    };
    let options = [
        overrides.active_processor_count.map(|count| format!("-XX:ActiveProcessorCount={count}")),
        switch("UseContainerSupport", overrides.use_container_support),
        switch("UseContainerCpuShares", overrides.use_container_cpu_shares),
        switch("PreferContainerQuotaForCPUCount", overrides.prefer_container_quota),
    ];
    options.into_iter().flatten().reduce(|all, next| all + " " + &next)
}
