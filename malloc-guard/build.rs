//! Names the library, and has it linked so that it loads wherever the preload does.
//!
//! `preload/build.rs` gives the reasons. Unlike the preload, this library is not bound to its own
//! functions: where it stands in for `free_sized`, it must reach a program's own `free`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = std::env::var("TARGET").unwrap_or_default();
    let link = |argument: &str| println!("cargo::rustc-link-arg-cdylib={argument}");
    if target.contains("-linux-") {
        link("-Wl,-soname,liboslimits_guard.so,-z,defs,--wrap=clock_gettime");
        link("-nostartfiles");
    }
    if target.starts_with("x86_64") && target.contains("linux-gnu") {
        link("-Wl,--wrap=getauxval,--wrap=memcpy,-z,noseparate-code");
        link("-fuse-ld=bfd");
    }
}
