//! Names the library, and has it linked strictly and with nothing to run at load.

/// On a 64-bit machine these are other names of the functions without `64`, as they are in glibc.
const LARGE_FILE_NAMES: &str = "open64 openat64 __open64_2 __openat64_2 fopen64 freopen64 fcntl64
    lseek64 fseeko64 fsetpos64 pread64 __pread64_chk preadv64 preadv64v2 sendfile64
    fstat64 __fxstat64 fstatat64 __fxstatat64 fstatfs64";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,liboslimits_preload.so");
        // Or a missing symbol would show only when it stops every program from starting.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,defs");
        // A wrapper that calls another must get ours, and cost no lookup at load.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic-functions");
        // See `interpose/src/clock.rs`.
        println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap=clock_gettime");
        // The compiler's start files add a constructor and a destructor, which every process would
        // page in and run for nothing.
        println!("cargo::rustc-link-arg-cdylib=-nostartfiles");
    }
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux")
        && std::env::var("CARGO_CFG_TARGET_POINTER_WIDTH").is_ok_and(|bits| bits == "64")
    {
        for name in LARGE_FILE_NAMES.split_whitespace() {
            println!(
                "cargo::rustc-link-arg-cdylib=-Wl,--defsym={name}={}",
                name.replace("64v", "").replace("64", "")
            );
        }
    }
    if std::env::var("TARGET").is_ok_and(|it| it.starts_with("x86_64") && it.contains("linux-gnu"))
    {
        // See `interpose/src/old_glibc.rs`.
        println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap=getauxval,--wrap=memcpy");
        println!("cargo::rustc-link-arg-cdylib=-fuse-ld=bfd");
        // That linker would give the code pages of its own: two more mappings at every start.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,noseparate-code");
    }
}
