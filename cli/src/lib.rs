//! The `oslimits` command. It is a library only so that `xtask` can write its manuals.

#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]

mod capture;
mod case;
#[cfg(target_os = "linux")]
mod container;
mod ergonomics;
mod explain;
mod hook;
#[cfg(target_os = "linux")]
mod libraries;
mod nri;
mod output;
mod quantity;
mod replay;
mod report;
mod run;
mod show;
mod target;
mod unpack;
mod watch;

use anyhow::ensure;
use clap::{Parser, Subcommand};
use replay::Replay;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

/// Shows how much memory and how many CPUs a process really has, and why.
#[derive(Parser)]
#[command(name = "oslimits", version)]
pub struct Cli {
    /// Report on a capture instead of this machine; - reads it from standard input
    #[arg(long, global = true, value_name = "FILE")]
    replay: Option<PathBuf>,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Show(show::Show),
    Explain(explain::Explain),
    Watch(watch::Watch),
    Report(report::Report),
    Capture(capture::Capture),
    Unpack(unpack::Unpack),
    Ergonomics(ergonomics::Ergonomics),
    Run(run::Run),
    Hook(hook::Hook),
    Nri(nri::Nri),
}

impl Cli {
    fn run(self) -> anyhow::Result<ExitCode> {
        let reports = !matches!(
            self.command,
            Command::Unpack(_) | Command::Run(_) | Command::Hook(_) | Command::Nri(_)
        );
        ensure!(reports || self.replay.is_none(), "--replay goes only with a command that reports");
        let _replay = self.replay.as_deref().map(Replay::start).transpose()?;
        let out = &mut io::stdout().lock();
        let mut status = ExitCode::SUCCESS;
        match self.command {
            Command::Show(show) => show.run(out),
            Command::Explain(explain) => explain.run(out).map(|verdict| status = verdict),
            Command::Watch(watch) => watch.run(out),
            Command::Report(report) => report.run(out),
            Command::Capture(capture) => capture.run(out),
            Command::Unpack(unpack) => unpack.run(),
            Command::Ergonomics(ergonomics) => ergonomics.run(out),
            #[cfg(target_os = "linux")]
            Command::Run(run) => run.run(),
            #[cfg(target_os = "linux")]
            Command::Hook(hook) => hook.run(out),
            #[cfg(target_os = "linux")]
            Command::Nri(nri) => nri.run(),
            #[cfg(not(target_os = "linux"))]
            Command::Run(_) | Command::Hook(_) | Command::Nri(_) => {
                anyhow::bail!("the preload exists only on Linux")
            }
        }?;
        // A reader that closed the pipe must not turn a warning into success.
        out.flush()
            .or_else(|error| if status == ExitCode::SUCCESS { Err(error) } else { Ok(()) })?;
        Ok(status)
    }
}

pub fn main() -> ExitCode {
    match Cli::parse().run() {
        Err(error) if !is_closed_pipe(&error) => {
            // Unlike `eprintln!`, this does not panic if standard error is closed too.
            let _ = writeln!(io::stderr(), "oslimits: {error:#}");
            ExitCode::FAILURE
        }
        outcome => outcome.unwrap_or(ExitCode::SUCCESS),
    }
}

/// Whether a reader such as `head` has closed our output, which is no error.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
