//! Whether an image's programs can load one of our libraries. Where they cannot, the dynamic linker
//! would complain at each start, or refuse to start them.

use super::root::Root;
use crate::container::Change;
use crate::libraries::Library;
use crate::run::elf::Elf;
use anyhow::{Context, bail, ensure};
use object::ReadCache;
use std::env::consts::ARCH;
use std::fs;

/// Far more than any glibc with its debug information.
const LARGEST_LIBC: u64 = 64 << 20;

/// The path of the installed library, if a container with that `root` can load it.
pub fn source(root: &str, library: Library, change: &Change) -> anyhow::Result<String> {
    let (root, file) = (Root::at(root)?, library.find()?);
    change.ensure_it_can_load_from(&file)?;
    ensure_it_can_load(&root, &fs::read(&file)?)?;
    Ok(file.to_str().context("the library's path is not UTF-8")?.into())
}

fn ensure_it_can_load(root: &Root, library: &[u8]) -> anyhow::Result<()> {
    let library = Elf::parse(library).context("our library is damaged")?;
    let needed = library.needed_versions().context("our library is damaged")?;
    let multiarch = format!("lib/{ARCH}-linux-gnu");
    for directory in
        [&multiarch, "lib64", "lib"].map(|it| [it.into(), format!("usr/{it}")]).concat()
    {
        let Some(file) = root.open(&format!("{directory}/libc.so.6"), LARGEST_LIBC) else {
            continue;
        };
        let file = ReadCache::new(file);
        let libc = Elf::parse(&file).filter(|libc| libc.target() == library.target());
        // Alpine's gcompat has a file of this name too, without versions.
        if let Some(offered) = libc.and_then(|libc| libc.defined_versions()) {
            if let Some(version) = needed.iter().find(|version| !offered.contains(version)) {
                bail!("its glibc is too old: it lacks {}", version.escape_ascii());
            }
            return Ok(());
        }
    }
    let has_musl = root.find(&format!("lib/ld-musl-{ARCH}.so.1")).is_some();
    ensure!(has_musl, "its image has neither glibc nor musl for {ARCH}");
    Ok(())
}
