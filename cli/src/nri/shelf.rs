//! Copies of the libraries on the node, for a plugin whose own files are in its image.

use crate::libraries::Library;
use anyhow::{Context, ensure};
use std::fs::{self, File, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::time::SystemTime;

/// One build's directory. A file appears in it whole, and is never written again.
pub struct Shelf {
    directory: PathBuf,
    contents: Vec<(Library, Vec<u8>)>,
}

impl Shelf {
    /// Puts the installed libraries in a directory of their own under `parent`.
    pub fn fill(installed: &Path, parent: &Path) -> anyhow::Result<Self> {
        let mut contents = Vec::new();
        for library in Library::ALL {
            if let Ok(file) = library.file_in(installed) {
                let failure = || format!("cannot read {}", file.display());
                contents.push((library, fs::read(&file).with_context(failure)?));
            }
        }
        // Two builds can have the same version, so the name also has a hash of the contents.
        let mut hasher = DefaultHasher::new();
        contents.hash(&mut hasher);
        let name = format!("{}-{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish());
        let shelf = Self { directory: path::absolute(parent)?.join(name), contents };
        shelf.contents.iter().try_for_each(|(library, _)| shelf.file(*library).map(drop))?;
        Ok(shelf)
    }

    /// Looks at the copy each time, and puts it back if it is gone. A container does not start if
    /// the source of a mount is missing, and its programs crash on a library that is cut short.
    pub fn file(&self, library: Library) -> anyhow::Result<PathBuf> {
        let (name, file) = (library.file_name(), self.directory.join(library.file_name()));
        let found = self.contents.iter().find(|it| it.0 == library);
        let (_, content) = found.with_context(|| format!("{name} is not installed"))?;
        match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => self.create(&file, content),
            Err(error) => Err(error),
            Ok(copy) => {
                ensure!(copy == *content, "{} has been changed: remove it", file.display());
                Ok(())
            }
        }
        .with_context(|| format!("cannot keep a copy in {}", file.display()))?;
        Ok(file)
    }

    fn create(&self, file: &Path, content: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.directory)?;
        // The time makes the name unique. A pid would not, as each plugin has its own PID namespace.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let unfinished = file.with_extension(now.as_nanos().to_string());
        let mut copy = File::create_new(&unfinished)?;
        let linked = (copy.write_all(content))
            .and_then(|()| copy.set_permissions(Permissions::from_mode(0o444)))
            .and_then(|()| copy.sync_all())
            // Unlike a rename, this replaces nothing.
            .and_then(|()| fs::hard_link(&unfinished, file));
        fs::remove_file(&unfinished)?;
        linked.or_else(|error| if file.is_file() { Ok(()) } else { Err(error) })
    }
}
