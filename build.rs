//! Names the shared library, and with the feature `header` generates `oslimits.h` into `OUT_DIR`.
//!
//! It is the build script of `capi`, and its paths start there.

use std::error::Error;
use std::path::PathBuf;

/// The ABI only grows, so its number never changes.
const SONAME: &str = "liboslimits.so.0";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../build.rs");
    let out_dir = PathBuf::from(std::env::var("OUT_DIR")?);
    #[cfg(feature = "header")]
    generate_header()?.write_to_file(out_dir.join("oslimits.h"));

    if std::env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,{SONAME}");
        // Or a missing symbol would show only when a program loads the library.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,defs");
        // The compiler's start files would add a constructor and a destructor that do nothing.
        println!("cargo::rustc-link-arg-cdylib=-nostartfiles");
        // Programs look for the SONAME, so without this link they could not run from the build tree.
        #[cfg(unix)]
        if let Some(artefacts) = out_dir.ancestors().nth(3)
            && !artefacts.join(SONAME).is_symlink()
        {
            std::os::unix::fs::symlink("liboslimits.so", artefacts.join(SONAME))?;
        }
    }
    Ok(())
}

#[cfg(feature = "header")]
fn generate_header() -> Result<cbindgen::Bindings, Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=cbindgen.toml");
    println!("cargo::rerun-if-changed=inline.h");
    let mut config = cbindgen::Config::from_file("cbindgen.toml")?;
    config.export.include = public_enums()?;
    // The trailer would land after cbindgen's own include guard, so the guard is ours to close.
    let inline_functions = std::fs::read_to_string("inline.h")?;
    config.trailer = Some(format!("{inline_functions}\n#endif  /* OSLIMITS_H */"));
    Ok(cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate()?)
}

/// C may pass any integer for an enum, so inputs are plain integers and no signature names their
/// enums. cbindgen would leave those out.
#[cfg(feature = "header")]
fn public_enums() -> std::io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in std::fs::read_dir("src")? {
        let source = std::fs::read_to_string(entry?.path())?;
        let declared = source.lines().filter_map(|line| line.strip_prefix("pub enum "));
        names.extend(declared.map(|rest| rest.trim_end_matches(" {").to_owned()));
    }
    names.sort();
    Ok(names)
}
