//! The man pages and the shells' completions, which packaging installs under `share`.

use crate::{Header, man};
use clap::CommandFactory;
use clap_complete::Shell;
use oslimits_cli::Cli;

/// Where each shell looks for completions.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/oslimits"),
    (Shell::Fish, "fish/vendor_completions.d/oslimits.fish"),
    (Shell::Zsh, "zsh/site-functions/_oslimits"),
];

const SOURCE: &str = concat!("oslimits ", env!("CARGO_PKG_VERSION"));

/// A path under `share`, and its content.
type File = (String, Vec<u8>);

pub fn all(header: &Header) -> std::io::Result<Vec<File>> {
    let mut files = Vec::from(COMPLETIONS.map(completions));
    let mut tool = Cli::command().disable_help_subcommand(true);
    tool.build();
    add_tool_pages(&tool, &mut files)?;
    files.extend(man::pages(header));
    Ok(files)
}

fn completions((shell, name): (Shell, &str)) -> File {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "oslimits", &mut script);
    (name.to_owned(), script)
}

fn add_tool_pages(command: &clap::Command, files: &mut Vec<File>) -> std::io::Result<()> {
    let (page, mut text) = (clap_mangen::Man::new(command.clone()).source(SOURCE), Vec::new());
    page.render(&mut text)?;
    files.push((format!("man/man1/{}", page.get_filename()), text));
    command.get_subcommands().try_for_each(|command| add_tool_pages(command, files))
}
