//! The three ways in for a CMake project, and `cmake --install`.

use super::support::*;

#[test]
fn find_package_gives_both_targets() {
    let (prefix, consumer) = (Prefix::install(), CMakeProject::new(None));
    consumer.configure().env("CMAKE_PREFIX_PATH", &prefix.path).stdout_text();
    consumer.compile().stdout_text();
    consumer.assert_works();
}

#[test]
fn find_package_serves_this_version_and_earlier_ones() {
    let prefix = Prefix::install();
    for (wanted, is_served) in [
        ("", true),
        ("0.0.1", true),
        ("0.1", true),
        ("0.1.0", true),
        ("VERSION EXACT", true),
        ("0.0.1...VERSION", true),
        ("0.0.1...<VERSION", false),
        ("0.0.1 EXACT", false),
        ("999", false),
    ] {
        // Twice, as two parts of one project may both ask.
        let find =
            format!("find_package(oslimits {} REQUIRED)\n", wanted.replace("VERSION", VERSION));
        let consumer = CMakeProject::new(Some(&find.repeat(2)));
        let mut configure = consumer.configure();
        configure.env("CMAKE_PREFIX_PATH", &prefix.path);
        if is_served {
            configure.stdout_text();
        } else {
            assert_contains(&configure.refusal(), &format!("version: {VERSION}"));
        }
    }
}

#[test]
fn cmake_installs_what_make_installs() {
    let work = scratch();
    let [build, by_make, by_cmake] = ["my build", "make", "cmake"].map(|it| work.path().join(it));
    let cmake = |script: &str| {
        let mut shell = shell(script);
        shell.arg(project()).arg(&build).arg(artefact("..")).current_dir(work.path());
        shell.stdout_text()
    };
    for (libdir, prefix) in [("", "/usr"), ("lib64", "/"), ("/opt/my lib", "/usr/local")] {
        let option = if libdir.is_empty() { "U" } else { "D" };
        let value = if libdir.is_empty() { String::new() } else { format!("={libdir}") };
        cmake(&format!(
            r#"cmake -S "$0" -B "$1" -DOSLIMITS_BUILD_TESTS=OFF -DOSLIMITS_CARGO_TARGET_DIR="$2" \
                '-{option}CMAKE_INSTALL_LIBDIR{value}'
            cmake --build "$1"
            DESTDIR=cmake cmake --install "$1" --prefix {prefix}"#
        ));
        make_in("install", prefix).env("LIBDIR", libdir).env("DESTDIR", &by_make).stdout_text();
        assert_eq!(listing(&by_cmake, SHAPE), listing(&by_make, SHAPE));
        let mut diff = command("diff");
        diff.args(["-r", "--exclude=installed-files"]).args([&by_make, &by_cmake]).stdout_text();

        let manifest = std::fs::read_to_string(build.join("install_manifest.txt")).unwrap();
        let mut listed: Vec<_> = manifest.lines().collect();
        listed.sort();
        let files = listing(&by_cmake, "/%P\t%y");
        let files = files.iter().filter(|it| !it.ends_with('d'));
        assert_eq!(listed, files.map(|it| &it[..it.len() - 2]).collect::<Vec<_>>());

        for stage in [&by_make, &by_cmake] {
            make_in("uninstall", prefix).env("DESTDIR", stage).stdout_text();
            assert!(listing(stage, "%y").iter().all(|it| it == "d"), "{libdir}");
            std::fs::remove_dir_all(stage).unwrap();
        }
    }

    cmake(
        r#"cmake -S "$0" -B "$1" -DCMAKE_INSTALL_LIBDIR=lib; cmake --install "$1" --prefix here"#,
    );
    assert_tool_works(&work.path().join("here/bin/oslimits"));
    let mut blocked = command("cmake");
    blocked.arg("--install").arg(&build).arg("--prefix").arg(build.join("CMakeCache.txt"));
    assert_contains(&blocked.refusal(), "cannot write in");
}

#[test]
fn a_build_from_source_names_what_it_lacks() {
    for (setting, cause) in [
        ("-DOSLIMITS_CARGO=", "needs Rust"),
        ("-DCMAKE_SYSTEM_NAME=Linux", "set OSLIMITS_RUST_TARGET"),
    ] {
        let consumer = CMakeProject::with_a_copy_of_the_source();
        assert_contains(&consumer.configure().arg(setting).refusal(), cause);
    }
}

#[test]
#[ignore = "builds the libraries from nothing: make test-packaging"]
fn fetch_content_builds_from_a_git_url() {
    let repository = git_repository();
    let import = from_repository(&recipe("CMake with FetchContent", "cmake"), &repository);
    let consumer = CMakeProject::new(Some(&import));
    consumer.configure().arg("-GNinja").stdout_text();
    consumer.compile().stdout_text();
    consumer.assert_works();

    let mut status = command("git");
    status.args(["status", "--porcelain", "--ignored"]);
    assert_eq!(status.current_dir(consumer.build.join("_deps/oslimits-src")).stdout_text(), "");
}

/// FetchContent and the build for Windows use `add_subdirectory` too, so CI can leave this out.
mod slow {
    use super::*;

    #[test]
    #[ignore = "builds the libraries from nothing: make test-packaging"]
    fn add_subdirectory_writes_nothing_in_the_source_and_follows_its_changes() {
        let consumer = CMakeProject::with_a_copy_of_the_source();
        let before = listing(&consumer.source, "%P %T@");
        consumer.configure().arg("-DOSLIMITS_CARGO_TARGET_DIR:PATH=relative").stdout_text();
        consumer.compile().stdout_text();
        consumer.assert_works();
        assert_eq!(listing(&consumer.source, "%P %T@"), before);
        let archive = consumer.build.join("third_party/oslimits/liboslimits.a");
        assert_is_sealed(&archive);

        let printed = consumer.compile().stdout_text();
        assert!(!printed.contains("Linking"), "nothing changed, and yet:\n{printed}");

        let source = consumer.source.join("third_party/oslimits/capi/src/lib.rs");
        let addition = "#[unsafe(no_mangle)]\nextern \"C\" fn oslimits_added() {}\n";
        write(&source, &(std::fs::read_to_string(&source).unwrap() + addition));
        assert_contains(&consumer.compile().stdout_text(), "Linking C executable vm\n");
        assert!(exported(&archive).contains("oslimits_added"));
    }
}
