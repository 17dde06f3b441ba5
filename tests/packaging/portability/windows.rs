//! Both libraries under Wine: as it is, and with a simulated job in place of its own.

use super::{target_directory, with_minimum_rust};
use crate::packaging::support::*;
use std::path::{Path, PathBuf};
use std::process::Command;

const TARGET: &str = "x86_64-pc-windows-gnu";
const TOOLCHAIN: [&str; 2] =
    ["-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc"];

/// The manual's CMake project around `windows.c`, and a Wine of its own to run programs in.
struct Wine(CMakeProject);

impl Wine {
    fn with_the_libraries_built() -> Self {
        let consumer = CMakeProject::with_a_copy_of_the_source();
        std::fs::copy(program("windows.c"), consumer.source.join("vm.c")).unwrap();
        std::fs::copy(project().join("c-tests/check.h"), consumer.source.join("check.h")).unwrap();
        // They come only with a precompiled `core`, and on 64 bits they do nothing.
        let start_files = target_directory().join("start-files");
        let mut stand_ins = shell(
            r#"mkdir -p "$0"; cd "$0"; for name in rsbegin rsend; do
            x86_64-w64-mingw32-gcc -c -xc /dev/null -o $name.o; done"#,
        );
        stand_ins.arg(&start_files).stdout_text();

        let mut configure = consumer.configure();
        configure.args(TOOLCHAIN);
        let cargo = directory_from("packaging/minimum-rust", &[]).join("bin/cargo");
        configure.arg(format!("-DOSLIMITS_CARGO={}", cargo.display()));
        configure.arg(format!("-DOSLIMITS_CARGO_TARGET_DIR={}", target_directory().display()));
        configure.arg(format!("-DOSLIMITS_RUST_TARGET={TARGET}")).stdout_text();
        let search = format!("-L{}", start_files.display());
        with_minimum_rust(consumer.compile().env("CARGO_ENCODED_RUSTFLAGS", search)).stdout_text();
        Self(consumer)
    }

    fn libraries() -> PathBuf {
        target_directory().join(TARGET).join("release")
    }

    fn build(&self, sources: &[&Path], library: &str) -> PathBuf {
        let output = self.0.build.join("program.exe");
        let mut gcc = command("x86_64-w64-mingw32-gcc");
        gcc.args(["-Wall", "-Wextra", "-Werror", "-Iinclude", "-Ic-tests"]).current_dir(project());
        gcc.args(sources).arg(Self::libraries().join(library)).arg("-o").arg(&output).stdout_text();
        output
    }

    fn command(&self, name: &str) -> Command {
        let mut wine = command(name);
        wine.env("WINEDEBUG", "-all").env("WINEPATH", Self::libraries());
        wine.env("WINEPREFIX", self.0.build.join("wine"));
        wine
    }

    /// The exit status, and all that the program printed.
    fn run(&self, program: &Path, variables: &[(&str, &str)]) -> (Option<i32>, String) {
        // Not a pipe, which Wine's server would hold open.
        let log = self.0.build.join("log");
        let file = std::fs::File::create(&log).unwrap();
        let mut wine = self.command("wine");
        wine.arg(program).envs(variables.iter().copied());
        let status = wine.stdout(file.try_clone().unwrap()).stderr(file).status().unwrap();
        (status.code(), std::fs::read_to_string(log).unwrap())
    }

    #[track_caller]
    fn assert_ends(&self, program: &Path, variables: &[(&str, &str)], status: i32, text: &str) {
        let (actual, printed) = self.run(program, variables);
        assert_eq!(actual, Some(status), "{printed}");
        assert_contains(&printed, text);
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        let _ = self.command("wineserver").arg("--kill").status();
    }
}

/// One test, as the build and Wine's first start take most of the time.
#[test]
#[ignore = "needs MinGW and Wine: make test-packaging"]
fn under_wine() {
    let wine = Wine::with_the_libraries_built();
    for name in ["vm.exe", "vm-shared.exe"] {
        wine.assert_ends(&wine.0.build.join(name), &[], 0, "No metrics available");
    }
    let (prefix, consumer) = (scratch(), CMakeProject::new(None));
    let mut install = command("cmake");
    install.arg("--install").arg(&wine.0.build).arg("--prefix").arg(prefix.path()).stdout_text();
    consumer.configure().args(TOOLCHAIN).env("CMAKE_PREFIX_PATH", prefix.path()).stdout_text();
    consumer.compile().stdout_text();
    let bin = prefix.path().join("bin");
    for name in ["vm.exe", "vm-shared.exe"] {
        let search = [("WINEPATH", bin.to_str().unwrap())];
        wine.assert_ends(&consumer.build.join(name), &search, 0, " CPUs");
    }

    for library in ["liboslimits.a", "liboslimits.dll.a"] {
        wine.assert_ends(&wine.build(&[&program("windows_job.c")], library), &[], 0, "");
    }

    let harness = project().join("c-tests/windows_job_check.c");
    let as_it_is = wine.build(&[&harness], "liboslimits.a");
    wine.assert_ends(&as_it_is, &[], 77, "NOT CHECKED: the system did not apply the memory limit");
    let enforced = wine.build(&[&harness, &program("enforced_job.c")], "liboslimits.a");
    wine.assert_ends(&enforced, &[], 0, "All answers are right.");
    wine.assert_ends(&enforced, &[("MISREPORT", "yes")], 1, "WRONG after another commits");
}
