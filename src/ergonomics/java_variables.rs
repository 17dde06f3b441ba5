//! `JAVA_TOOL_OPTIONS` and its kin.

use super::{Error, Options};
use crate::Overrides;
use crate::options::Variables;
use crate::options::hotspot::{Problem, Take, Word, Words, split, take_each};

/// Like `hotspot::take_all`, with the variables' words around the arguments.
fn take_all<'a, T: Copy>(
    options: &mut T,
    arguments: impl IntoIterator<Item = &'a [u8]>,
    take: fn(&mut T, &Word) -> Result<(), Problem>,
) -> Result<(), Error> {
    let mut updated = *options;
    let mut arguments = arguments.into_iter().map(|word| Ok(Word::argument(word)));
    take_in_order(&mut arguments, &mut |word| take(&mut updated, word))?;
    *options = updated;
    Ok(())
}

fn take_in_order(arguments: Words, take: Take) -> Result<(), Error> {
    for name in [Some("JAVA_TOOL_OPTIONS"), Some("JDK_JAVA_OPTIONS"), None, Some("_JAVA_OPTIONS")] {
        let mut outcome = Ok(());
        match name {
            None => take_each(arguments, take)?,
            Some(name) => Variables { reports: false }.take(name, |text, _| {
                let taken = take_each(&mut split(text), take);
                outcome = taken.map_err(|error| Error::from(error).in_variable(name));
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
        take_all(self, arguments, Self::take)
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
        take_all(self, arguments, Self::take)
    }
}
