//! The process that a command reports on.

use anyhow::ensure;
use oslimits::report::Inspector;

#[derive(clap::Args)]
pub struct Target {
    /// Look at this process instead of the tool's own, as from the host into a container
    #[arg(long, conflicts_with = "replay", value_parser = |text: &str| text.trim().parse::<std::num::NonZeroU32>())]
    pid: Option<std::num::NonZeroU32>,
}

impl Target {
    /// Runs `look`, and fails if the process was not there to the end: its files would
    /// have been absent, which reads as "no limits".
    pub fn inspect<T>(&self, look: impl FnOnce(Inspector) -> T) -> anyhow::Result<T> {
        let Some(pid) = self.pid else { return Ok(look(Inspector::own())) };
        let inspector = Inspector::of(pid.get());
        let seen = look(inspector);
        ensure!(inspector.exists(), "there is no process {pid}");
        Ok(seen)
    }
}
