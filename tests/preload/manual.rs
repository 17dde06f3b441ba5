//! The examples in `docs/preload.md`.

use super::container::*;
use crate::support::*;

/// In a `console` block, each line after `$ ` is run, and must print the lines below it.
#[test]
fn the_sessions_print_what_the_page_shows() {
    let page = std::fs::read_to_string(project().join("docs/preload.md")).unwrap();
    let blocks = page.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let steps: Vec<_> = blocks.flat_map(|block| block.split("$ ").skip(1)).collect();
    assert!(steps.len() >= 4);
    let path = format!("{}:{}", artefact("").display(), std::env::var("PATH").unwrap());
    for step in steps {
        let (line, expected) = step.split_once('\n').unwrap();
        let line = line.replace("/usr/local/lib/", artefact("").to_str().unwrap());
        assert_eq!(plain("sh").args(["-c", &line]).env("PATH", &path).stdout_text(), expected);
    }
}
