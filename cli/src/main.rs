//! The `oslimits` command.

mod case;
mod ergonomics;
mod generate;
mod run;
mod show;
mod unpack;

use clap::{Parser, Subcommand};
use std::io::{self, ErrorKind};
use std::process::ExitCode;

/// Shows how much memory and how many CPUs a process really has.
#[derive(Parser)]
#[command(name = "oslimits", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Show(show::Show),
    Unpack(unpack::Unpack),
    Ergonomics(ergonomics::Ergonomics),
    Run(run::Run),
    #[command(hide = true)]
    Generate(generate::Generate),
}

fn main() -> ExitCode {
    let out = &mut io::stdout().lock();
    let outcome = match Cli::parse().command {
        Command::Show(show) => show.run(out),
        Command::Unpack(unpack) => unpack.run(),
        Command::Ergonomics(ergonomics) => ergonomics.run(out),
        Command::Run(run) => run.run(),
        Command::Generate(generate) => generate.run(out),
    };
    match outcome {
        Err(error) if !is_closed_pipe(&error) => {
            eprintln!("oslimits: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// A reader such as `head` has seen all that it wants.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
