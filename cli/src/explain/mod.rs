//! `oslimits explain`

mod cpus;
mod facts;
mod findings;
mod levels;
mod survey;
mod tree;

pub use facts::{Facts, LEAST_THROTTLED_PERCENT, LEAST_WAIT_PERCENT};
pub use findings::limit_that_ran_out;

use crate::show::write_answers;
use crate::target::{Files, Target, stand_in_root};
use findings::Finding;
use std::io::{self, Write};
use std::process::ExitCode;

/// The exit status of `--check` when there is a warning.
const TROUBLE: u8 = 3;

/// Draw the cgroup hierarchy with each level's limits, mark those that bind, and warn of trouble
///
/// The gravest warning comes first. If a live cgroup has run into a limit or may have had to wait, it
/// is sampled for a second to tell whether it still does.
#[derive(clap::Args)]
pub struct Explain {
    /// Print one JSON object: the keys of `show`, and the warnings by name
    #[arg(long)]
    json: bool,
    /// Exit with 3 if there is a warning
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    target: Target,
}

impl Explain {
    pub fn run(&self, out: &mut impl Write) -> anyhow::Result<ExitCode> {
        let read = || self.target.record(&Files::default(), Facts::read);
        let mut facts = read()?;
        if let Some(span) = facts.sample_needed().filter(|_| stand_in_root().is_none()) {
            // If the process ends during the sample, the first reading is still explained.
            let _ = self.target.record(&Files::default(), |view| facts.start_sample(view));
            std::thread::sleep(span);
            if let Ok(later) = read() {
                facts = later.since(&facts, span);
            }
        }
        self.write(out, &facts)
    }

    pub fn write(&self, out: &mut impl Write, facts: &Facts) -> anyhow::Result<ExitCode> {
        let (notes, warnings): (Vec<_>, Vec<_>) = findings::all(facts).partition(|it| it.is_note);
        let written = if self.json {
            writeln!(out, "{}", to_json(facts, &warnings, &notes))
        } else {
            write_plain(out, facts, &warnings, &notes)
        };
        // The verdict stands even if a reader such as `head` has closed the pipe.
        if self.check && !warnings.is_empty() {
            return Ok(TROUBLE.into());
        }
        Ok(written.map(|()| ExitCode::SUCCESS)?)
    }
}

fn write_plain(
    out: &mut impl Write,
    facts: &Facts,
    warnings: &[Finding],
    notes: &[Finding],
) -> io::Result<()> {
    write_answers(out, facts.snapshot())?;
    tree::write(out, facts)?;
    if warnings.is_empty() {
        writeln!(out, "\nNo warnings.")?;
    }
    for (label, findings) in [("warning", warnings), ("note", notes)] {
        for finding in findings {
            writeln!(out, "\n{label}: {}\n  {}", finding.problem, finding.advice)?;
        }
    }
    Ok(())
}

fn to_json(facts: &Facts, warnings: &[Finding], notes: &[Finding]) -> serde_json::Value {
    let describe = |it: &Finding| serde_json::json!({ "name": it.name, "directory": it.directory, "problem": it.problem, "advice": it.advice });
    let mut json = facts.status.to_json();
    json["sample_time"] = facts.sample_time.map(|span| span.as_micros() as u64).into();
    json["warnings"] = warnings.iter().map(describe).collect();
    json["notes"] = notes.iter().map(describe).collect();
    json
}
