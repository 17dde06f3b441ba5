//! Which words of a command line and of the Java variables a JVM takes, and in what order.

use super::options::Refusal;
use super::{Error, Jdk, Options};
use crate::settings::Overrides;
use crate::settings::Variables;
use crate::settings::hotspot::{Launcher, Word, Words, split, take_each};

/// Passes on the value of the variable with this name, if it is set.
type LookUp<'a> = &'a dyn Fn(&str, &mut dyn FnMut(&[u8]));

/// Takes the words of one source, and the name of the variable if they come from one.
type TakeSource<'a> = &'a mut dyn FnMut(Words, Option<&'static str>) -> Result<(), Error>;

/// Where a VM's options come from, apart from its arguments.
#[doc(hidden)]
#[derive(Clone, Copy, Default)]
pub struct CommandLine<'a> {
    /// Options as one text, which are weaker than all others.
    pub text: &'a [u8],
    /// Where to find the Java variables, if they count.
    pub variables: Option<LookUp<'a>>,
    /// Whether the arguments are those after `java`, where the main class ends the options.
    pub is_java: bool,
}

impl CommandLine<'_> {
    /// This process's variables.
    pub const ENVIRONMENT: LookUp<'static> =
        &|name, take| Variables { reports: false }.take(name, |value, _| take(value));

    /// Parses every source into `options`. After an error they are unchanged.
    pub fn parse<'a>(
        &self,
        options: &mut Options,
        arguments: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<(), Error> {
        self.parse_words(options, &mut arguments.into_iter().map(|word| Ok(Word::argument(word))))
    }

    fn parse_words(&self, options: &mut Options, arguments: Words) -> Result<(), Error> {
        let mut updated = *options;
        // `-XX:+IgnoreUnrecognizedVMOptions` may still follow.
        let mut first_unrecognized = None;
        self.for_each_source(options.jdk, arguments, &mut |words, variable| {
            let launcher = Launcher::new(self.is_java && variable.is_none());
            Ok(take_each(words, launcher, &mut |word| match updated.take(word) {
                Ok(()) => Ok(()),
                Err(Refusal::Malformed(problem)) => Err(problem),
                Err(Refusal::Unrecognized(problem)) => {
                    let error = || Error::in_word(word, problem).in_variable(variable);
                    first_unrecognized.get_or_insert_with(error);
                    Ok(())
                }
            })?)
        })?;
        first_unrecognized.filter(|_| updated.ignores_unknown != Some(true)).map_or(Ok(()), Err)?;
        *options = updated;
        Ok(())
    }

    /// Weakest first.
    fn for_each_source(&self, jdk: Jdk, arguments: Words, take: TakeSource) -> Result<(), Error> {
        take(&mut split(self.text), None)?;
        self.take_variable("JAVA_TOOL_OPTIONS", take)?;
        if jdk > Jdk::V8 {
            self.take_variable("JDK_JAVA_OPTIONS", take)?;
        }
        take(arguments, None)?;
        self.take_variable("_JAVA_OPTIONS", take)
    }

    fn take_variable(&self, name: &'static str, take: TakeSource) -> Result<(), Error> {
        let mut outcome = Ok(());
        if let Some(look_up) = self.variables {
            look_up(name, &mut |text| outcome = take(&mut split(text), Some(name)));
        }
        outcome.map_err(|error| error.in_variable(Some(name)))
    }

    /// The bytes of each word of `text`, as [`Options::parse`] splits it.
    pub fn split(text: &[u8]) -> impl Iterator<Item = Result<impl Iterator<Item = u8>, Error>> {
        split(text).map(|word| Ok(word?.unquoted()))
    }

    /// The arguments of `java` that come before the program's name.
    pub fn vm_arguments<'a>(
        arguments: impl IntoIterator<Item = &'a [u8]>,
    ) -> impl Iterator<Item = &'a [u8]> {
        let mut launcher = Launcher::new(true);
        arguments.into_iter().take_while(move |word| !launcher.ends_options(&Word::argument(word)))
    }
}

impl Options {
    /// Takes the options about sizing from a HotSpot command line, up to `-jar FILE`, and skips all
    /// others. The last occurrence wins. White space separates, and single or double quotes group.
    ///
    /// # Errors
    ///
    /// If one of them is malformed, or a quote is not closed. `self` is then unchanged.
    pub fn parse(&mut self, options: &(impl AsRef<[u8]> + ?Sized)) -> Result<(), Error> {
        CommandLine { text: options.as_ref(), ..CommandLine::default() }.parse(self, [])
    }

    /// Like [`parse`](Self::parse), for arguments that are already split. Quotes mean nothing.
    ///
    /// # Errors
    ///
    /// If one of them is malformed. `self` is then unchanged.
    pub fn parse_arguments<'a>(
        &mut self,
        arguments: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<(), Error> {
        CommandLine::default().parse(self, arguments)
    }

    /// [`parse_arguments`](Self::parse_arguments) for the arguments that follow `java`, with the
    /// variables that it reads. Weakest first: `JAVA_TOOL_OPTIONS`, `JDK_JAVA_OPTIONS` (not in
    /// JDK 8), `arguments`, `_JAVA_OPTIONS`. A set-uid program reads none of them. Arguments after
    /// the main class, the module or the source file are the program's.
    ///
    /// # Errors
    ///
    /// If an option is malformed. `self` is then unchanged.
    pub fn parse_java_command<'a>(
        &mut self,
        arguments: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<(), Error> {
        let variables = Some(CommandLine::ENVIRONMENT);
        CommandLine { variables, is_java: true, text: b"" }.parse(self, arguments)
    }
}

impl Overrides {
    /// Takes the overrides from `arguments` and the Java variables, in the order of
    /// [`Options::parse_java_command`].
    ///
    /// # Errors
    ///
    /// If one of our options is malformed. `self` is then unchanged.
    pub fn parse_with_java_variables<'a>(
        &mut self,
        arguments: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<(), Error> {
        let mut updated = *self;
        let mut arguments = arguments.into_iter().map(|word| Ok(Word::argument(word)));
        let line =
            CommandLine { variables: Some(CommandLine::ENVIRONMENT), ..CommandLine::default() };
        line.for_each_source(Jdk::default(), &mut arguments, &mut |words, _| {
            Ok(take_each(words, Launcher::new(false), &mut |word| updated.take(word))?)
        })?;
        *self = updated;
        Ok(())
    }
}
