//! The instructions that `liboslimits_guard.so` has for Arm, which reach its thread-local storage.

use super::super::support::*;

#[test]
#[ignore = "needs the packages for Arm: make test-packaging"]
fn aarch64() {
    let (prefix, tree) = (Prefix::unpack("aarch64"), Tree::host());
    let [program, source] = [
        prefix.scratch.path().join("operators"),
        project().join("tests/malloc-guard/programs/operators.cpp"),
    ];
    command("aarch64-linux-gnu-g++")
        .arg("-std=c++17")
        .arg(source)
        .arg("-o")
        .arg(&program)
        .stdout_text();
    let mut qemu = tree.command("qemu-aarch64");
    qemu.args(["-L", "/usr/aarch64-linux-gnu", "-E", "OSLIMITS_MEMORY_LIMIT=64m", "-E"]);
    qemu.arg(format!("LD_PRELOAD={}", prefix.join("lib/liboslimits_guard.so").display()));
    assert_eq!(qemu.arg(program).stdout_text(), "0 of its own\n");
}
