//! For a JVM: overrides from its command line

use crate::boundary::{c_string, c_strings, read_struct, write_struct, write_text};
use crate::options::oslimits_options;
use crate::status::*;
use core::ffi::{c_char, c_int};
use core::fmt::Display;
use oslimits::Overrides;

/// Tells the caller which option was refused.
///
/// # Safety
///
/// `message` is null or has `size` bytes.
pub(crate) unsafe fn bad_option(
    message: *mut c_char,
    size: usize,
    error: &dyn Display,
) -> oslimits_status {
    // SAFETY: by this function's contract.
    unsafe { write_text(message, size, error) };
    OSLIMITS_ERROR_BAD_OPTION
}

/// # Safety
///
/// `options` is null or as large as it says, and `message` is null or has `message_size` bytes.
unsafe fn update<E: Display>(
    options: *mut oslimits_options,
    message: *mut c_char,
    message_size: usize,
    parse: impl FnOnce(&mut Overrides) -> Result<(), E>,
) -> Outcome {
    // SAFETY: by this function's contract.
    unsafe {
        let mut overrides = read_struct(options)?.to_overrides()?;
        parse(&mut overrides).map_err(|error| bad_option(message, message_size, &error))?;
        write_struct(options, &oslimits_options::from_overrides(&overrides))
    }
}

/// Reads a HotSpot command line into `options`. It skips the options that the struct has no member
/// for, and stops after `-jar FILE`, as the rest belongs to the program. If an option occurs twice,
/// the last one wins. White space separates options, except inside single or double quotes.
///
/// On OSLIMITS_ERROR_BAD_OPTION `options` is unchanged, and `message`, unless it is NULL, gets a
/// sentence that names the option, cut to fit `message_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_options_parse(
    options: *mut oslimits_options,
    text: *const c_char,
    message: *mut c_char,
    message_size: usize,
) -> oslimits_status {
    // SAFETY: each pointer is null or as the header describes it.
    status_of(|| unsafe {
        let text = c_string(text)?;
        update(options, message, message_size, |overrides| overrides.parse(text))
    })
}

/// Like oslimits_options_parse(), for `argc` arguments that are already split, as main() gets them.
/// Quotes are ordinary characters here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_options_parse_arguments(
    options: *mut oslimits_options,
    argc: c_int,
    argv: *const *const c_char,
    message: *mut c_char,
    message_size: usize,
) -> oslimits_status {
    // SAFETY: each pointer is null or as the header describes it.
    status_of(|| unsafe {
        let arguments = c_strings(argc, argv)?;
        update(options, message, message_size, |overrides| overrides.parse_arguments(arguments))
    })
}

/// Like oslimits_options_parse_arguments(), but also reads the environment variables that `java`
/// reads. Each of these sources overrides those before it: JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS,
/// `argv`, _JAVA_OPTIONS. A set-uid program reads none of the variables.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_options_parse_with_java_variables(
    options: *mut oslimits_options,
    argc: c_int,
    argv: *const *const c_char,
    message: *mut c_char,
    message_size: usize,
) -> oslimits_status {
    // SAFETY: each pointer is null or as the header describes it.
    status_of(|| unsafe {
        let arguments = c_strings(argc, argv)?;
        update(options, message, message_size, |ours| ours.parse_with_java_variables(arguments))
    })
}
