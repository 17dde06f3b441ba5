//! Other processors and systems, built with the oldest Rust that `Cargo.toml` allows.

mod operators;
mod windows;

use super::support::*;
use std::path::{Path, PathBuf};
use std::process::Command;

fn target_directory() -> PathBuf {
    project().join("target/foreign")
}

/// Has `command` use that Rust, and build `core` from source, as few targets come precompiled.
fn with_minimum_rust(command: &mut Command) -> &mut Command {
    let rust = directory_from("packaging/minimum-rust", &[]).join("bin");
    command.env("RUSTC", rust.join("rustc")).env("CARGO", rust.join("cargo"));
    command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_STD", "core")
}

/// Returns the directory of what was built.
fn cargo(target: &str, arguments: &str) -> PathBuf {
    let mut cargo = shell(&format!(r#""$CARGO" {arguments} --release --locked --target {target}"#));
    cargo.env("CARGO_TARGET_DIR", target_directory()).current_dir(project());
    cargo.env("CARGO_TARGET_I686_UNKNOWN_LINUX_GNU_LINKER", "i686-linux-gnu-gcc");
    with_minimum_rust(&mut cargo).stdout_text();
    target_directory().join(target).join("release")
}

/// Runs every layout through both libraries in `prefix`, and through its preload with each page size.
fn assert_works_emulated(processor: &str, emulator: &str, prefix: &Path, page_sizes: &[u32]) {
    let work = scratch();
    let compiler = || command(format!("{processor}-linux-gnu-gcc"));
    let emulate = |options: &[String], program: PathBuf| {
        let mut qemu = command(emulator);
        qemu.args(["-L", &format!("/usr/{processor}-linux-gnu")]).args(options).arg(program);
        qemu
    };
    let search = ["-E".into(), format!("LD_LIBRARY_PATH={}/lib", prefix.display())];
    let mut vms = ["liboslimits.so", "liboslimits.a"]
        .map(|library| emulate(&search, link_vm(compiler(), prefix, library, work.path())));
    assert_sees_every_layout(&mut vms);

    let preload = format!("LD_PRELOAD={}/lib/liboslimits_preload.so", prefix.display());
    for size in page_sizes {
        let options = ["-E".into(), preload.clone(), "-p".into(), size.to_string()];
        let mut unmodified = emulate(&options, build_unmodified(compiler(), work.path()));
        assert_sees_the_container(&mut unmodified);
        assert_contains(&unmodified.arg("describe").stdout_text(), &format!("pages of {size},"));
    }
}

#[test]
#[ignore = "needs the packages for Arm: make test-packaging"]
fn aarch64() {
    let prefix = Prefix::unpack("aarch64");
    assert_needs_only_glibc_2_17(&prefix);
    assert_works_emulated("aarch64", "qemu-aarch64", &prefix.path, &[4096, 65536]);
    for layout in Layout::all() {
        let mut tool = command("qemu-aarch64");
        tool.arg(prefix.join("bin/oslimits"))
            .args(["show", "--json", "--replay"])
            .arg(&layout.file);
        assert_eq!(answers_in(&tool.json()), layout.expected, "{:?}", layout.file);
    }
}

#[test]
#[ignore = "needs the packages for Arm: make test-packaging"]
fn the_wheel_for_aarch64_has_the_tarballs_binaries() {
    let prefix = Prefix::unpack("aarch64");
    let mut compare = shell(
        r#"/usr/bin/python3 -m zipfile --extract "$0"/*.manylinux_2_17_aarch64.*.whl wheel
        for file in bin/oslimits lib/liboslimits.so lib/liboslimits_preload.so lib/liboslimits_guard.so
        do cmp "$file" "wheel/oslimits/$file"; done"#,
    );
    compare.arg(packages("aarch64")).current_dir(&prefix.path).stdout_text();
}

#[test]
#[ignore = "needs a 32-bit toolchain: make test-packaging"]
fn x86_with_32_bits() {
    let built = cargo("i686-unknown-linux-gnu", "build -p oslimits-capi -p oslimits-preload");
    let prefix = scratch();
    std::os::unix::fs::symlink(built, prefix.path().join("lib")).unwrap();
    std::os::unix::fs::symlink(project().join("include"), prefix.path().join("include")).unwrap();
    assert_works_emulated("i686", "qemu-i386", prefix.path(), &[4096]);

    // With a 64-bit `time_t`, programs call `fstat` and its kin by other names.
    let (tree, program) = (container(), prefix.path().join("files"));
    let mut compiler = command("i686-linux-gnu-gcc");
    compiler.args(["-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64", "-o"]).arg(&program);
    compiler.arg("tests/preload/programs/files.c").current_dir(project()).stdout_text();
    let preload = format!("LD_PRELOAD={}/lib/liboslimits_preload.so", prefix.path().display());
    let mut qemu = command("qemu-i386");
    qemu.args(["-L", "/usr/i686-linux-gnu", "-E", &preload]).env("OSLIMITS_ROOT", tree.path());
    qemu.arg(program).arg("a_view_is_like_the_real_descriptor").stdout_text();
}

#[test]
#[ignore = "needs Rust's source: make test-packaging"]
fn the_static_library_compiles_for_other_systems() {
    for (target, file) in [
        ("aarch64-linux-android", "liboslimits.a"),
        ("x86_64-unknown-freebsd", "liboslimits.a"),
        ("x86_64-unknown-netbsd", "liboslimits.a"),
        ("x86_64-unknown-openbsd", "liboslimits.a"),
        ("x86_64-unknown-illumos", "liboslimits.a"),
        ("aarch64-apple-darwin", "liboslimits.a"),
        ("x86_64-apple-darwin", "liboslimits.a"),
        ("x86_64-pc-windows-msvc", "oslimits.lib"),
    ] {
        // Nothing runs it, so it need not be optimised.
        let build =
            "rustc -p oslimits-capi --crate-type staticlib --config profile.release.opt-level=0";
        let built = cargo(target, build);
        command("grep").args(["-q", "os_physical_memory"]).arg(built.join(file)).stdout_text();
    }
}
