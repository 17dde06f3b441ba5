//! The headroom reads the memory figures of other cgroups under a shared limit. A capture needs
//! those figures, but not the cgroups' names.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

pub struct Neighbours {
    /// The process's own cgroup and its ancestors, as paths in a capture.
    ours: HashSet<PathBuf>,
    renamed: HashMap<PathBuf, PathBuf>,
}

impl Neighbours {
    pub fn of<'a>(directories: impl Iterator<Item = &'a Path>) -> Self {
        let relative = |it: &Path| it.strip_prefix("/").unwrap_or(it).to_owned();
        Self { ours: directories.map(relative).collect(), renamed: HashMap::new() }
    }

    /// The file's path, with a number for each name that is not of the process's own cgroups.
    pub fn anonymous(&mut self, file: &[u8]) -> Vec<u8> {
        let path = Path::new(OsStr::from_bytes(file));
        let name = path.file_name().filter(|name| name.as_bytes().starts_with(b"memory."));
        let renamed = name.and_then(|name| Some(self.directory(path.parent()?)?.join(name)));
        renamed.map_or(file.into(), |path| path.into_os_string().into_vec())
    }

    /// The directory's anonymous path. `None` if it is outside the hierarchy.
    fn directory(&mut self, real: &Path) -> Option<PathBuf> {
        if let Some(known) = self.ours.get(real).or(self.renamed.get(real)) {
            return Some(known.clone());
        }
        let parent = self.directory(real.parent()?)?;
        let mut renamed = parent.join(format!("other-{}", self.renamed.len()));
        if self.ours.contains(&renamed) {
            renamed.as_mut_os_string().push("b");
        }
        self.renamed.insert(real.into(), renamed.clone());
        Some(renamed)
    }
}
