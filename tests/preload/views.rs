//! Reading what `preload_views.c` prints.

use crate::support::*;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

pub fn views_probe() -> PathBuf {
    probe("preload/views.c", None, &[])
}

#[derive(Debug)]
pub struct Views(BTreeMap<String, String>);

impl Views {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        Self::parse(command.stdout_text().lines().map(str::to_owned))
    }

    /// What one process sees before and after a change.
    pub fn around(command: &mut Command, change: impl FnOnce()) -> [Self; 2] {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let before = Self::parse(&mut lines);
        change();
        // Longer than an answer may be cached.
        std::thread::sleep(Duration::from_millis(50));
        writeln!(child.stdin.take().unwrap()).unwrap();
        let after = Self::parse(&mut lines);
        assert!(child.wait().unwrap().success());
        [before, after]
    }

    fn parse(lines: impl Iterator<Item = String>) -> Self {
        let split = |line: String| line.split_once(' ').map(|(a, b)| (a.into(), b.into()));
        Self(lines.map_while(split).collect())
    }

    /// The value that all views whose names start so must share.
    #[track_caller]
    pub fn text(&self, group: &str) -> &str {
        let members = self.0.iter().filter(|(name, _)| {
            name.strip_prefix(group).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        });
        let values: BTreeSet<_> = members.map(|(_, value)| value).collect();
        assert_eq!(values.len(), 1, "{group} has no one value in {self:#?}");
        values.first().unwrap()
    }

    #[track_caller]
    pub fn get(&self, group: &str) -> u64 {
        self.text(group).parse().unwrap()
    }

    /// The CPU count, the size of a mask and the total memory.
    #[track_caller]
    pub fn sizes(&self) -> (u64, u64, u64) {
        (self.get("count"), self.get("mask"), self.get("total"))
    }

    /// The views of a program without the preload.
    pub fn real() -> Self {
        Self::of(&mut super::container::plain(views_probe()))
    }
}
