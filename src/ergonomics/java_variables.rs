//! `JAVA_TOOL_OPTIONS` and its kin.

use super::{Error, Options};
use crate::Overrides;
use crate::options::Variables;

/// Where some options come from.
enum Source<'a> {
    Variable(&'a [u8]),
    CommandLine,
}

/// Passes `take` each source in HotSpot's order, which is weakest first.
fn in_order(take: &mut dyn FnMut(Source) -> Result<(), Error>) -> Result<(), Error> {
    for name in [Some("JAVA_TOOL_OPTIONS"), Some("JDK_JAVA_OPTIONS"), None, Some("_JAVA_OPTIONS")] {
        let mut outcome = Ok(());
        match name {
            None => outcome = take(Source::CommandLine),
            Some(name) => Variables { reports: false }.take(name, |text, _| {
                outcome = take(Source::Variable(text)).map_err(|error| error.in_variable(name));
            }),
        }
        outcome?;
    }
    Ok(())
}

impl Options {
    /// [`parse_arguments`](Self::parse_arguments) with the variables that `java` reads around
    /// them. Weakest first: `JAVA_TOOL_OPTIONS`, `JDK_JAVA_OPTIONS`, `arguments`, `_JAVA_OPTIONS`.
    /// A set-uid program reads none of them.
    ///
    /// # Errors
    ///
    /// If an option is malformed. `self` is then unchanged.
    pub fn parse_with_java_variables<'a>(
        &mut self,
        arguments: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<(), Error> {
        let (mut updated, mut arguments) = (*self, arguments.into_iter());
        in_order(&mut |source| match source {
            Source::Variable(text) => updated.parse(text),
            Source::CommandLine => updated.parse_arguments(&mut arguments),
        })?;
        *self = updated;
        Ok(())
    }
}

impl Overrides {
    /// Like [`Options::parse_with_java_variables`], for the overrides alone.
    ///
    /// # Errors
    ///
    /// If one of our options is malformed. `self` is then unchanged.
    pub fn parse_with_java_variables<'a>(
        &mut self,
        arguments: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<(), Error> {
        let (mut updated, mut arguments) = (*self, arguments.into_iter());
        in_order(&mut |source| match source {
            Source::Variable(text) => Ok(updated.parse(text)?),
            Source::CommandLine => Ok(updated.parse_arguments(&mut arguments)?),
        })?;
        *self = updated;
        Ok(())
    }
}
