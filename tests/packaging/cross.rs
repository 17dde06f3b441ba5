//! A cross build with CMake at the top level, as a package manager makes one.

use super::support::*;

#[test]
#[ignore = "needs a toolchain for Arm: make test-packaging"]
fn cmake_installs_the_library_for_aarch64() {
    let (work, rust) = (scratch(), directory_from("packaging/minimum-rust", &[]));
    let mut install = shell(
        r#"export PATH="$1/bin:$PATH"
        cmake -S "$0" -B build -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc \
            -DOSLIMITS_RUST_TARGET=aarch64-unknown-linux-gnu
        cmake --build build
        cmake --install build --prefix prefix"#,
    );
    install.arg(project()).arg(rust).current_dir(work.path()).stdout_text();
    let prefix = work.path().join("prefix");
    assert_is_sealed(&prefix.join("lib/liboslimits.a"));
    for library in ["liboslimits.so", "liboslimits.a"] {
        let mut qemu = command("qemu-aarch64");
        qemu.args(["-L", "/usr/aarch64-linux-gnu"]).env("LD_LIBRARY_PATH", prefix.join("lib"));
        qemu.arg(link_vm(command("aarch64-linux-gnu-gcc"), &prefix, library, work.path()));
        assert_sees_the_container(&mut qemu);
    }
}
