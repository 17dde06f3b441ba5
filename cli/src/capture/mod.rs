//! `oslimits capture`

mod mounts;
mod neighbours;
mod redact;
mod variables;

use crate::case::Case;
use crate::ergonomics::Scene;
use crate::explain::Facts;
use crate::target::{Files, Target};
use neighbours::Neighbours;
use oslimits::internal::ReadError;
use std::io::Write;

/// Where a capture keeps the overrides.
pub const ENVIRONMENT_FILE: &[u8] = b"proc/self/environ";

/// Write all that the answers rest on to standard output, as a .case file for a bug report
///
/// It has the names and figures of the process's own cgroups, and the overrides in force. Command
/// lines, other variables, other cgroups' names and unrelated mounts are left out.
#[derive(clap::Args)]
pub struct Capture {
    #[command(flatten)]
    target: Target,
}

impl Capture {
    pub fn run(&self, out: &mut impl Write) -> anyhow::Result<()> {
        write(&self.target, Files::default(), out)
    }
}

/// Reads `target` through `files`, and writes what may be published of them.
pub fn write(target: &Target, files: Files, out: &mut impl Write) -> anyhow::Result<()> {
    // Reads every file that any command reads, so that each command can be replayed.
    let (_, scene) = target.record(&files, |view| (Facts::read(view), Scene::read(view)))?;
    let snapshot = &scene.snapshot;
    let expected = [
        ("physical_memory", snapshot.physical_memory),
        ("available_memory", snapshot.available_memory),
        ("processor_count", snapshot.processor_count.into()),
    ];
    Ok(to_case(files, &scene).write(out, &expected)?)
}

fn to_case(files: Files, Scene { snapshot, memory, .. }: &Scene) -> Case {
    let mut case = Case::default();
    let looked_at = files.into_contents();
    let mut neighbours = Neighbours::of(memory.levels.iter().map(|level| &*level.path));
    for (path, content) in &looked_at {
        let published = match content {
            Ok(content) => redact::redact(path, content, &looked_at).map(Some),
            Err(ReadError::Absent) => None,
            Err(_) => (!redact::lists_members(path)).then_some(None),
        };
        case.files.extend(published.map(|content| (neighbours.anonymous(path), content)));
    }
    // Without `/proc` the host's memory came from a system call, which a replay cannot repeat.
    let (total, available) =
        (snapshot.host.physical_memory / 1024, snapshot.host.available_memory / 1024);
    let meminfo = case.files.entry(b"proc/meminfo".into()).or_default();
    meminfo.get_or_insert_with(|| {
        format!("MemTotal: {total} kB\nMemAvailable: {available} kB\n").into()
    });

    let environment = variables::environment();
    if !environment.is_empty() {
        case.files.insert(ENVIRONMENT_FILE.into(), Some(environment));
    }
    case
}
