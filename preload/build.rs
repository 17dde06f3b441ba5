//! Names the library, and has it linked strictly and with nothing to run at load.

use std::env::var;

/// On a 64-bit machine these are other names of the functions without `64`, as they are in glibc.
const LARGE_FILE_NAMES: &str = "open64 openat64 __open64_2 __openat64_2 fopen64 freopen64 fcntl64
    lseek64 fseeko64 fsetpos64 pread64 __pread64_chk preadv64 preadv64v2 sendfile64
    fstat64 __fxstat64 fstatat64 __fxstatat64 fstatfs64";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if !var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        return;
    }
    let link = |argument: &str| println!("cargo::rustc-link-arg-cdylib={argument}");
    link("-Wl,-soname,liboslimits_preload.so");
    // Otherwise a missing symbol would show only when it stops every program from starting.
    link("-Wl,-z,defs");
    // A wrapper that calls another must get ours, and cost no lookup at load.
    link("-Wl,-Bsymbolic-functions");
    // See `interpose/src/clock.rs`.
    link("-Wl,--wrap=clock_gettime");
    // The compiler's start files add a constructor and a destructor, which every process would
    // page in and run for nothing.
    link("-nostartfiles");
    if var("CARGO_CFG_TARGET_POINTER_WIDTH").is_ok_and(|bits| bits == "64") {
        for name in LARGE_FILE_NAMES.split_whitespace() {
            link(&format!("-Wl,--defsym={name}={}", name.replace("64v", "").replace("64", "")));
        }
    }
    if var("TARGET").is_ok_and(|it| it.starts_with("x86_64") && it.contains("linux-gnu")) {
        // See `interpose/src/old_glibc.rs`.
        link("-Wl,--wrap=getauxval,--wrap=memcpy");
        link("-fuse-ld=bfd");
        // That linker would give the code pages of its own: two more mappings at every start.
        link("-Wl,-z,noseparate-code");
    }
}
