//! The directory that stands in for `/`: a replayed capture, or `OSLIMITS_ROOT`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Where `--replay` has unpacked its capture.
static REPLAYED: OnceLock<PathBuf> = OnceLock::new();

/// From now on the library and the tool read the kernel's files under `root`.
pub fn replay_from(root: &Path) -> anyhow::Result<()> {
    let root = REPLAYED.get_or_init(|| root.into());
    Ok(oslimits::set_root(Some(root.as_os_str().as_bytes()))?)
}

pub fn is_replay() -> bool {
    REPLAYED.get().is_some()
}

/// `None` if the kernel's own files are read.
pub fn stand_in_root() -> Option<PathBuf> {
    REPLAYED.get().cloned().or_else(|| {
        let variable = std::env::var_os("OSLIMITS_ROOT")?;
        let root = variable.as_bytes().trim_ascii();
        (!root.is_empty()).then(|| OsStr::from_bytes(root).into())
    })
}

/// Where one of the kernel's files is.
pub fn system_path(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    stand_in_root().map_or(path.into(), |root| root.join(path.strip_prefix("/").unwrap_or(path)))
}
