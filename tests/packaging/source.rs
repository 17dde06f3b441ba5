//! The source releases, which build with no network and an empty Cargo home.

use super::support::*;
use std::fs;
use std::process::Command;

/// What a build prints, on both streams.
fn sealed(mut build: Command) -> String {
    let home = scratch();
    let output = build.env("CARGO_HOME", home.path()).env("CARGO_NET_OFFLINE", "true").output();
    let output = output.unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{printed}");
    printed
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn cmake_builds_it_without_cbindgen() {
    let consumer = CMakeProject::new(Some(&recipe("CMake with a copy of the source", "cmake")));
    unpack_release("source", &consumer.source.join("third_party/oslimits"));
    sealed(consumer.configure());
    let printed = sealed(consumer.compile());
    assert_contains(&printed, "Compiling rustix");
    assert!(!printed.contains("cbindgen"), "{printed}");
    consumer.assert_works();
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn meson_builds_it_as_a_subproject() {
    let work = scratch();
    let (source, build) = (work.path().join("my vm"), work.path().join("my build"));
    write(&source.join("meson.build"), &recipe("Meson", "meson"));
    vm_source(&source);
    unpack_release("library", &source.join("subprojects/oslimits"));
    let before = listing(&source, "%P %T@");
    let meson = |script: &str| {
        let mut shell = shell(script);
        // An installed copy would be taken instead.
        shell.arg(&build).current_dir(&source).env("PKG_CONFIG_LIBDIR", work.path());
        sealed(shell)
    };
    assert_contains(&meson(r#"meson setup "$0" && meson compile -C "$0""#), "Linking target vm");
    assert_sees_the_container(&mut command(build.join("vm")));
    assert_is_sealed(&build.join("subprojects/oslimits/liboslimits.a"));
    assert_eq!(listing(&source, "%P %T@"), before);

    let printed = meson(r#"meson compile -C "$0""#);
    assert!(!printed.contains("Linking"), "nothing changed, and yet:\n{printed}");
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn the_library_release_is_small_and_has_no_procedural_macro() {
    let source = scratch();
    unpack_release("library", source.path());
    let sizes = listing(source.path(), "%y %s");
    let files = sizes.iter().filter_map(|it| it.strip_prefix("f "));
    let bytes: u64 = files.map(|size| size.parse::<u64>().unwrap()).sum();
    assert!(bytes < 14_000_000, "{bytes}");
    let mut grep = shell("! grep -rE --include=Cargo.toml '^proc.macro = true' .");
    grep.current_dir(source.path()).stdout_text();
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn make_cmake_and_meson_install_the_same_library() {
    let work = scratch();
    let source = work.path().join("my source");
    unpack_release("library", &source);
    let mut install = shell(
        r#"make install PREFIX="$0/make"
        cmake -S . -B "$0/build" -DOSLIMITS_CARGO_TARGET_DIR="$PWD/target"
        cmake --build "$0/build"
        cmake --install "$0/build" --prefix "$0/cmake"
        meson setup "$0/meson build" --prefix "$0/meson" --libdir lib
        meson install -C "$0/meson build""#,
    );
    install.arg(work.path()).current_dir(&source);
    sealed(install);

    let prefix = work.path().join("make");
    for other in ["cmake", "meson"].map(|it| work.path().join(it)) {
        assert_eq!(listing(&other, SHAPE), listing(&prefix, SHAPE));
        assert_is_sealed(&other.join("lib/liboslimits.a"));
    }
    let consumer = CMakeProject::new(None);
    consumer.configure().env("CMAKE_PREFIX_PATH", &prefix).stdout_text();
    consumer.compile().stdout_text();
    consumer.assert_works();
    make(&source).arg("uninstall").env("PREFIX", &prefix).stdout_text();
    assert_eq!(listing(&prefix, SHAPE), [""; 0]);
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn a_vm_that_vendors_the_library_installs_itself() {
    let vendored = recipe("CMake with a copy of the source", "cmake");
    let vm = CMakeProject::new(Some(&vendored));
    unpack_release("library", &vm.source.join("third_party/oslimits"));
    let lists = fs::read_to_string(vm.source.join("CMakeLists.txt")).unwrap()
        + &recipe("Installing a VM that has a copy", "cmake").replace("vm", "vm-shared")
        + "add_library(engine STATIC vm.c)
           target_link_libraries(engine PUBLIC oslimits::static)
           install(TARGETS engine EXPORT engine)
           install(EXPORT engine DESTINATION share/engine)\n";
    write(&vm.source.join("CMakeLists.txt"), &lists);
    let mut configure = vm.configure();
    configure.arg("-DCMAKE_INSTALL_LIBDIR=lib/vm");
    sealed(configure);
    sealed(vm.compile());
    let (prefix, with_tool) = (scratch(), Prefix::install());
    for prefix in [prefix.path(), &with_tool.path] {
        command("cmake").arg("--install").arg(&vm.build).arg("--prefix").arg(prefix).stdout_text();
    }
    drop(vm);
    assert_sees_the_container(&mut command(prefix.path().join("bin/vm-shared")));
    assert_eq!(listing(&prefix.path().join("bin"), "%P"), ["vm-shared"]);
    assert_tool_works(&with_tool.join("bin/oslimits"));

    // The engine has `main`, so this program needs it, and through it our archive.
    let embedder = CMakeProject::new(Some(&format!(
        "find_package(oslimits REQUIRED)
         include({}/share/engine/engine.cmake)
         file(WRITE ${{CMAKE_BINARY_DIR}}/empty.c \"\")
         add_executable(embedder ${{CMAKE_BINARY_DIR}}/empty.c)
         target_link_libraries(embedder PRIVATE engine)",
        prefix.path().display()
    )));
    let package = prefix.path().join("lib/vm/cmake/oslimits");
    embedder.configure().env("oslimits_DIR", package).stdout_text();
    embedder.compile().stdout_text();
    assert_sees_the_container(&mut command(embedder.build.join("embedder")));
}

/// Its crates are cut down, and must keep what other targets need.
#[test]
#[ignore = "needs the packages: make test-packaging"]
fn the_library_release_compiles_for_other_targets() {
    let source = scratch();
    unpack_release("library", source.path());
    let mut check = shell(
        r#"export PATH="$0/bin:$PATH"
        cargo check --locked --target aarch64-unknown-linux-gnu
        cargo check --locked --target x86_64-pc-windows-msvc
        # As on Android and s390x.
        RUSTFLAGS=--cfg=rustix_use_libc cargo check --locked"#,
    );
    check.arg(directory_from("packaging/minimum-rust", &[])).current_dir(source.path());
    sealed(check);
}
