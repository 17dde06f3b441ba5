//! The tool's commands as its help lists them, so that a new one is tested without being named.

use crate::support::*;

pub struct Subcommand {
    pub name: String,
    pub flags: Vec<String>,
}

pub fn subcommands() -> Vec<Subcommand> {
    let help = tool().arg("-h").stdout_text();
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let entries = lines.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names = entries.filter_map(|line| line.split_whitespace().next());
    let found: Vec<_> = names.filter(|name| *name != "help").map(describe).collect();
    assert!(found.iter().any(|it| it.name == "show" && it.flags.contains(&"--json".into())));
    found
}

fn describe(name: &str) -> Subcommand {
    let help = tool().args([name, "-h"]).stdout_text();
    let options = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
    let flags = options.filter_map(|line| line.split(' ').find(|word| word.starts_with("--")));
    Subcommand { name: name.into(), flags: flags.map(str::to_owned).collect() }
}
