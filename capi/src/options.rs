//! Overrides

use crate::boundary::{Growable, c_string, decode, encode, read_struct, write_value};
use crate::status::*;
use core::ffi::c_char;
use oslimits::Overrides;
use oslimits::log::Level;

/// The values of a switch in oslimits_options.
#[repr(C)]
pub enum oslimits_switch {
    /// Not set: the environment variables decide, or else the default applies.
    OSLIMITS_SWITCH_UNSET = 0,
    /// Off, whatever the environment says.
    OSLIMITS_SWITCH_OFF = 1,
    /// On, whatever the environment says.
    OSLIMITS_SWITCH_ON = 2,
}

/// How much is logged. Each level includes those before it.
#[repr(C)]
pub enum oslimits_log_level {
    /// Not set: the environment variables decide, or else the log is off.
    OSLIMITS_LOG_UNSET = 0,
    /// Nothing, whatever the environment says.
    OSLIMITS_LOG_OFF = 1,
    /// Where the cgroup was found, and reads that failed.
    OSLIMITS_LOG_INFO = 2,
    /// Each answer, and the reason for it.
    OSLIMITS_LOG_DEBUG = 3,
    /// Each file read.
    OSLIMITS_LOG_TRACE = 4,
}

/// Settings that override what the library detects. The caller owns the struct, and it has no
/// effect until it is passed to oslimits_options_apply().
///
/// Zero the struct and set `size`. For a member that is 0, the environment variables decide.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oslimits_options {
    /// sizeof(oslimits_options).
    pub size: usize,
    /// An additional hard memory limit in bytes, like the one that OSLIMITS_MEMORY_LIMIT sets.
    /// UINT64_MAX cancels the limit from that variable.
    pub memory_limit: u64,
    /// -XX:ActiveProcessorCount. A value above 0 is the count, even with container support off. A
    /// value below 0 has the count detected, even if a variable sets one. The parser stores -1 for
    /// `-XX:ActiveProcessorCount=0`.
    pub active_processor_count: i32,
    /// -XX:+UseContainerSupport, an oslimits_switch. On by default. When it is off, the answers
    /// come from the host's memory and the affinity mask.
    pub use_container_support: i32,
    /// -XX:+UseContainerCpuShares, an oslimits_switch. Off by default. When it is on, CPU shares
    /// cap the processor count if there is no quota.
    pub use_container_cpu_shares: i32,
    /// -Xlog:os+container, an oslimits_log_level.
    pub log_level: i32,
    /// -XX:+PreferContainerQuotaForCPUCount, an oslimits_switch. On by default. When it is off and
    /// `use_container_cpu_shares` is on, CPU shares cap the count even if there is a quota.
    /// Since 0.1.1.
    pub prefer_container_quota: i32,
    /// Must be 0, or a call that takes the struct returns OSLIMITS_ERROR_BAD_VALUE. It fills what
    /// would be padding, so that adding a member always changes `size`.
    /// Since 0.1.1.
    pub reserved: i32,
}

// SAFETY: it is `repr(C)`, starts with its size and holds only integers, for which 0 is "unset".
unsafe impl Growable for oslimits_options {
    const FIRST_SIZE: usize = core::mem::offset_of!(Self, log_level) + size_of::<i32>();
}

/// What the values of `oslimits_switch` and `oslimits_log_level` stand for, in order.
pub(crate) const SWITCHES: [Option<bool>; 3] = [None, Some(false), Some(true)];
pub(crate) const LEVELS: [Option<Level>; 5] =
    [None, Some(Level::Off), Some(Level::Info), Some(Level::Debug), Some(Level::Trace)];

impl oslimits_options {
    pub(crate) fn to_overrides(self) -> Outcome<Overrides> {
        if self.reserved != 0 {
            return Err(OSLIMITS_ERROR_BAD_VALUE);
        }
        let mut overrides = Overrides::default();
        overrides.memory_limit = Some(self.memory_limit).filter(|&limit| limit != 0);
        overrides.active_processor_count =
            Some(self.active_processor_count).filter(|&count| count != 0);
        overrides.use_container_support = decode(&SWITCHES, self.use_container_support)?;
        overrides.use_container_cpu_shares = decode(&SWITCHES, self.use_container_cpu_shares)?;
        overrides.prefer_container_quota = decode(&SWITCHES, self.prefer_container_quota)?;
        overrides.log_level = decode(&LEVELS, self.log_level)?;
        Ok(overrides)
    }

    pub(crate) fn from_overrides(overrides: &Overrides) -> Self {
        Self {
            size: size_of::<Self>(),
            memory_limit: overrides.memory_limit.unwrap_or(0),
            active_processor_count: overrides
                .active_processor_count
                .map_or(0, |count| if count > 0 { count } else { -1 }),
            use_container_support: encode(&SWITCHES, overrides.use_container_support),
            use_container_cpu_shares: encode(&SWITCHES, overrides.use_container_cpu_shares),
            log_level: encode(&LEVELS, overrides.log_level),
            prefer_container_quota: encode(&SWITCHES, overrides.prefer_container_quota),
            reserved: 0,
        }
    }
}

/// Makes `options` the process's overrides, in place of any applied before. They take precedence
/// over the environment variables, and apply from the next query on.
///
/// If a member is outside its enum, the result is OSLIMITS_ERROR_BAD_VALUE, and nothing changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_options_apply(
    options: *const oslimits_options,
) -> oslimits_status {
    // SAFETY: the pointer is null or as the header describes it.
    status_of(|| unsafe { read_struct(options) }?.to_overrides().map(|overrides| overrides.apply()))
}

/// Removes the overrides that oslimits_options_apply() set. Those from the environment remain.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_options_reset() {
    Overrides::reset();
}

/// Makes the library ignore every OSLIMITS_* variable from now on; this cannot be undone. It is for
/// a VM that should obey only its own flags. If it is called before the first query, the variables
/// are never read, so a bad one causes no warning.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_variables_ignore() {
    oslimits::ignore_variables();
}

/// Reads proc/ and sys/ under `directory` from now on, as OSLIMITS_ROOT does. NULL undoes an
/// earlier call. The path is copied. Queries may run meanwhile, but not another call of this
/// function.
///
/// Returns OSLIMITS_ERROR_BAD_VALUE if the path is not a directory, or has over 4000 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_root_set(directory: *const c_char) -> oslimits_status {
    // SAFETY: the pointer is null or a C string.
    let directory = unsafe { c_string(directory) }.ok();
    status_of(|| oslimits::set_root(directory).or(Err(OSLIMITS_ERROR_BAD_VALUE)))
}

/// Parses a size as operators type it: 536870912, 512m, 512MB, 512Mi, 512MiB or 1.5g, all in
/// powers of 1024, with any white space around it.
///
/// Returns OSLIMITS_ERROR_BAD_VALUE for any other text, for 0, and for a size that overflows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_size_parse(
    text: *const c_char,
    bytes: *mut u64,
) -> oslimits_status {
    status_of(|| {
        // SAFETY: each pointer is null or as the header describes it.
        let (text, bytes) = unsafe { (c_string(text)?, bytes.as_mut()) };
        let bytes = bytes.ok_or(OSLIMITS_ERROR_NULL_POINTER)?;
        write_value(bytes, oslimits::parse_size(text).or(Err(OSLIMITS_ERROR_BAD_VALUE))?);
        Ok(())
    })
}
