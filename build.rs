//! Names the shared library, and with the feature `header` generates `oslimits.h` into `OUT_DIR`.
//!
//! It is the build script of `capi`, and its paths start there.

#[cfg(feature = "header")]
#[path = "capi/header.rs"]
mod header;

use std::error::Error;
use std::path::PathBuf;

/// The ABI only grows, so its number never changes.
const SONAME: &str = "liboslimits.so.0";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../build.rs");
    let out_dir = PathBuf::from(std::env::var("OUT_DIR")?);
    #[cfg(feature = "header")]
    std::fs::write(out_dir.join("oslimits.h"), header::generate()?)?;

    let system = std::env::var("CARGO_CFG_TARGET_OS")?;
    if matches!(&*system, "android" | "illumos" | "solaris" | "dragonfly")
        || system.ends_with("bsd")
    {
        // Nothing installs a versioned name there, and an Android app may not have one.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,liboslimits.so");
    } else if system == "linux" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,{SONAME}");
        // Without this, a missing symbol would show only when a program loads the library.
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
    if std::env::var("CARGO_CFG_TARGET_VENDOR")? == "apple" {
        // Without this, programs would look for an installed library in the build tree.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/liboslimits.dylib");
    }
    Ok(())
}
