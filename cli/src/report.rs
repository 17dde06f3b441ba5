//! `oslimits report`

use crate::target::Target;
use oslimits::report;
use std::io::Write;

/// Print a report in HotSpot's wording
#[derive(clap::Args)]
pub struct Report {
    kind: Kind,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// The crash log's "container (cgroup) information" block
    CrashLog,
    /// What -XshowSettings:system prints
    Settings,
}

impl Report {
    pub fn run(&self, out: &mut impl Write) -> anyhow::Result<()> {
        let report = match self.kind {
            Kind::CrashLog => report::Report::CrashLog,
            Kind::Settings => report::Report::Settings,
        };
        let text = self.target.inspect(|inspector| inspector.report(report).to_string())?;
        Ok(out.write_all(text.as_bytes())?)
    }
}
