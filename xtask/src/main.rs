//! Writes the manuals that follow from the source. It runs at the top of the checkout.

mod header;
mod man;
mod manuals;
mod markdown;

use anyhow::{Context, bail};
use header::Header;
use std::fs;
use std::path::Path;

const HEADER: &str = "include/oslimits.h";
const REFERENCE: &str = "docs/c-reference.md";

fn main() -> anyhow::Result<()> {
    let text = read(HEADER)?;
    let header = Header::parse(&text)?;
    match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [task] if task == "reference" => {
            write(REFERENCE.as_ref(), markdown::update(&read(REFERENCE)?, &header)?.as_bytes())
        }
        [task, share] if task == "manuals" => manuals::all(&header)?
            .iter()
            .try_for_each(|(name, content)| write(&Path::new(share).join(name), content)),
        _ => bail!("usage: xtask reference | xtask manuals DIRECTORY"),
    }
}

fn read(path: &str) -> anyhow::Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {path}"))
}

fn write(path: &Path, content: &[u8]) -> anyhow::Result<()> {
    let directory = path.parent().map_or(Ok(()), fs::create_dir_all);
    directory
        .and_then(|()| fs::write(path, content))
        .with_context(|| format!("cannot write {path:?}"))
}

/// That also fails for a function, type, macro or member without a text.
#[test]
fn the_checked_in_reference_is_the_generated_one() {
    let [header, page] = [HEADER, REFERENCE].map(|path| read(&format!("../{path}")).unwrap());
    let generated = markdown::update(&page, &Header::parse(&header).unwrap()).unwrap();
    assert!(generated == page, "run `make header`");
}
