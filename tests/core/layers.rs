//! The core's imports go one way.

use crate::support::project;
use std::path::{Path, PathBuf};

/// A module may use only the rows above its own.
const LAYERS: &[&[&str]] = &[
    &["base"],
    &["sys"],
    &["cache", "log"],
    &["settings"],
    &["limits"],
    &["procfs"],
    &["cgroup", "job"],
    &["reader"],
    &["queries", "ledger"],
    &["ergonomics", "events", "heap_guard", "report"],
];

/// The rules work on plain figures, so they need less than their row allows.
const USED_BY_LIMITS: [&str; 2] = ["base", "settings"];

fn row(module: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&module))
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// What follows each `crate::` outside comments and tests. A `{` hides what it imports, and so
/// counts as no module.
fn imports(source: &str) -> impl Iterator<Item = &str> {
    let product = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = product.lines().filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(|line| line.split("crate::").skip(1))
        .map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap())
}

#[test]
fn each_module_uses_only_the_layers_below_it() {
    let root = project().join("src");
    let (mut wrong, mut checked) = (Vec::new(), 0);
    for file in sources(&root) {
        let name = file.strip_prefix(&root).unwrap();
        let module = name.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        if module == "lib" || name.to_str().unwrap().ends_with("tests.rs") {
            continue;
        }
        let own = row(module).unwrap_or_else(|| panic!("{module} is in no layer"));
        for used in imports(&std::fs::read_to_string(&file).unwrap()) {
            // Rust exports a macro at the crate's root, wherever it is defined.
            let used = if used == "plain_data" { "base" } else { used };
            let is_below = row(used).is_some_and(|row| row < own);
            if used != module
                && !(is_below && (module != "limits" || USED_BY_LIMITS.contains(&used)))
            {
                wrong.push(format!("{} uses crate::{used}", name.display()));
            }
            checked += 1;
        }
    }
    assert!(wrong.is_empty() && checked > 100, "{checked} imports: {wrong:#?}");
}
