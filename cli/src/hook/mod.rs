//! `oslimits hook`

#[cfg(target_os = "linux")]
mod image;
#[cfg(target_os = "linux")]
mod precreate;
#[cfg(target_os = "linux")]
mod root;

/// Give a Podman container the preload, as an OCI hook
///
/// Podman calls this at its precreate stage, with the container's configuration on standard input.
/// The annotation oslimits.guard=on adds the malloc guard, and oslimits.preload=off opts out.
#[derive(clap::Args)]
#[command(after_help = "A container that cannot be served starts unchanged, \
                        with the cause in its annotation oslimits.unchanged.")]
pub struct Hook {}

#[cfg(target_os = "linux")]
impl Hook {
    /// Succeeds even if the container cannot be served, as a hook that fails stops the container.
    pub fn run(&self, out: &mut impl std::io::Write) -> anyhow::Result<()> {
        use crate::output::log;
        use std::io::{self, IsTerminal, Read};

        let mut stdin = io::stdin();
        anyhow::ensure!(!stdin.is_terminal(), "Podman runs this, with JSON as its input");
        let mut input = Vec::new();
        let read = stdin.read_to_end(&mut input).map_err(anyhow::Error::from);
        let edited =
            read.and_then(|_| precreate::edited(&input, image::source)).unwrap_or_else(|error| {
                log(format_args!("the container starts unchanged: {error:#}"));
                precreate::explained(&input, &format!("{error:#}"))
            });
        let _ = out.write_all(&edited.map_or(input, |config| config.to_string().into_bytes()));
        Ok(())
    }
}
