//! The VM's options, from the words that follow `--`.

use crate::target::is_java;
use anyhow::bail;
use oslimits::ergonomics::{CommandLine, Error};
use oslimits::internal::text::Escaped;
use std::ffi::OsString;

/// The words after `java`, or all the words if they are only options. Anything before `java`, such as
/// `exec` or `sh -c`, is dropped. A command or a list of options in one quoted word is split.
pub fn options(given: &[OsString]) -> anyhow::Result<Vec<Vec<u8>>> {
    let words: Vec<Vec<u8>> = given.iter().map(|word| word.as_encoded_bytes().into()).collect();
    let has_command = words.first().is_some_and(|first| !first.trim_ascii().starts_with(b"-"));
    for (index, word) in words.iter().enumerate().filter(|_| has_command) {
        let rest = &words[index + 1..];
        // The launcher's own path may hold blanks, and quotes that mean nothing.
        if is_launcher(word) && !word.windows(2).any(|pair| pair == b" -") {
            return Ok(rest.to_vec());
        }
        let pieces =
            split(word).or_else(|error| if index == 0 { Err(error) } else { Ok(Vec::new()) })?;
        if let Some(launcher) = pieces.iter().position(|piece| is_launcher(piece)) {
            return Ok([&pieces[launcher + 1..], rest].concat());
        }
    }
    let words = match &words[..] {
        [only] if only.iter().any(u8::is_ascii_whitespace) => split(only)?,
        _ => words,
    };
    let is_program = |word: &&Vec<u8>| !matches!(word.trim_ascii(), [] | [b'-' | b'@', ..]);
    if let Some(program) = words.first().filter(is_program) {
        bail!(
            "'{}' is not java, and plans are only for a JVM. If it starts one, give that JVM's \
             options, or its --pid. For any other program, `oslimits run --report` tells what it needs",
            Escaped(program)
        );
    }
    Ok(words)
}

fn is_launcher(word: &[u8]) -> bool {
    let name = word.rsplit(|&byte| byte == b'/').next();
    name.is_some_and(is_java) && !word.starts_with(b"-") && !word.contains(&b'=')
}

fn split(text: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
    let words = CommandLine::split(text).map(|word| word.map(Vec::from_iter));
    // A command that was copied from a script has a backslash at the end of each line.
    words.filter(|word| !matches!(word.as_deref(), Ok(b"\\"))).collect()
}
