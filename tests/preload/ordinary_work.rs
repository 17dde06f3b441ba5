//! Work that does not care about limits gives the same results under `oslimits run`.

use super::container::*;
use crate::support::*;

/// Runs `script` in a new directory with and without the preload, and returns what both print.
#[track_caller]
fn same_either_way(script: &str) -> String {
    let mut limited = launcher();
    limited.args(["--cpus", "1", "--memory", "1g", "--", "env"]);
    let [without, with] = [plain("env"), limited].map(|mut command| {
        let directory = scratch();
        command.env("SOURCES", project().join("src")).current_dir(directory.path());
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env_remove("CARGO_TARGET_DIR");
        command.args(["bash", "-eo", "pipefail", "-c", script]).stdout_text()
    });
    assert_eq!(with, without);
    with
}

#[test]
fn cargo_build() {
    let script = "cargo new -q --vcs none hello; cd hello
        echo 'fn main() { println!(\"cargo::rustc-env=BUILT=yes\") }' >build.rs
        echo 'fn main() { println!(\"built: {}\", env!(\"BUILT\")) }' >src/main.rs
        cargo build -q --offline --release; target/release/hello; sha256sum target/release/hello";
    assert_contains(&same_either_way(script), "built: yes\n");
}

#[test]
fn git_clone() {
    let script = "cp -r \"$SOURCES\" origin; git -C origin init -q; git -C origin add .
        git -C origin -c user.name=n -c user.email=e commit -qm sources
        git clone -q file://$PWD/origin clone; git -C clone fsck; diff -r -x .git origin clone
        git -C clone ls-tree -r HEAD";
    assert_contains(&same_either_way(script), "\tlib.rs\n");
}

#[test]
fn tar() {
    let script = "tar -C \"$SOURCES\" --sort=name -czf all.tgz .; mkdir out; tar -C out -xf all.tgz
        diff -r \"$SOURCES\" out; sha256sum all.tgz; tar -tvf all.tgz";
    assert_contains(&same_either_way(script), "./lib.rs\n");
}

#[test]
fn a_pipeline() {
    let script =
        "seq 300000 | sort -r | xz -1 -T0 | xz -d | sort -n | tee all | tail -n 1; cksum all";
    assert_contains(&same_either_way(script), "300000\n");
}
