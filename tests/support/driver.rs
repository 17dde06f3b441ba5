//! A running C program that calls the library when told to.

use super::{Link, Tree, command, probe};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

/// Physical memory, available memory and the processor count.
pub type Answers = (u64, u64, u64);

/// The answers in the tool's JSON.
pub fn answers_in(json: &serde_json::Value) -> Answers {
    let keys = ["physical_memory", "available_memory", "processor_count"];
    keys.map(|key| json[key].as_u64().unwrap()).into()
}

pub struct Driver {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Driver {
    pub fn command(link: Link) -> Command {
        command(probe("support/driver.c", Some(link), &[]))
    }

    pub fn in_tree(tree: &Tree, variables: &[(&str, &str)]) -> Self {
        Self::start(
            Self::command(Link::Shared)
                .env("OSLIMITS_ROOT", tree.path())
                .envs(variables.iter().copied()),
        )
    }

    pub fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self { replies: BufReader::new(child.stdout.take().unwrap()), child }
    }

    /// Sends a line, and returns the one that comes back.
    pub fn say(&mut self, line: &str) -> String {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        reply.trim_end().to_owned()
    }

    /// Sends one of the orders listed in `driver.c`.
    #[track_caller]
    pub fn order(&mut self, order: &str) -> Answers {
        let reply = self.say(order);
        match reply.split_whitespace().map(str::parse).collect::<Result<Vec<_>, _>>().as_deref() {
            Ok(&[physical, available, count]) => (physical, available, count),
            _ => panic!("{order:?} got {reply:?}"),
        }
    }

    /// The answers, read afresh.
    #[track_caller]
    pub fn answers(&mut self) -> Answers {
        self.order("refresh")
    }

    /// The headroom, read afresh.
    pub fn headroom(&mut self) -> u64 {
        self.say("headroom").split(' ').next().unwrap().parse().unwrap()
    }

    /// Ends the program, and returns what it wrote to standard error.
    pub fn finish(self) -> String {
        let output = self.child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}
