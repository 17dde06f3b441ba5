//! `oslimits show`

mod json;
mod plain;
mod status;

pub use plain::write_answers;
pub use status::Status;

use crate::target::Target;
use std::io::Write;

/// Show the memory and CPUs that a process has, where they come from, and its cgroup's figures
#[derive(clap::Args)]
pub struct Show {
    /// Print one JSON object, with sizes in bytes and times in microseconds
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

impl Show {
    pub fn run(&self, out: &mut impl Write) -> anyhow::Result<()> {
        let status = self.target.inspect(Status::read)?;
        if self.json {
            return Ok(writeln!(out, "{}", status.to_json())?);
        }
        Ok(plain::write(out, &status)?)
    }
}
