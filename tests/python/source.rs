//! pip's own builds. Those in `slow` compile everything, and fetch the build back end.

use super::*;
use std::fs;

/// Builds this checkout, where Cargo has little left to do.
fn pip_wheel(directory: &Path) -> Command {
    let mut pip = pip(&oldest_python(), &["wheel", "--no-index", "--no-build-isolation"]);
    pip.arg(project()).current_dir(directory);
    pip
}

#[test]
#[ignore = "needs conda-forge: make test-python"]
fn a_wheel_built_here_claims_only_this_machine() {
    let target = Installation::through("PYTHONPATH", oldest_python());
    pip_wheel(target.scratch.path()).stdout_text();
    let wheel = target.scratch.path().join(format!("oslimits-{VERSION}-py3-none-linux_{ARCH}.whl"));
    pip(&target.python, &["install", "--target"]).arg(&target.root).arg(wheel).stdout_text();
    target.assert_works();
}

#[test]
#[ignore = "needs conda-forge: make test-python"]
fn without_rust_it_says_what_is_needed() {
    let empty = scratch();
    let mut pip = pip_wheel(empty.path());
    pip.env_remove("CARGO").env("PATH", empty.path()).env("CARGO_HOME", empty.path());
    let message = pip.refusal();
    assert_contains(&message, "cargo was not found");
    assert_contains(&message, concat!("needs Rust ", env!("CARGO_PKG_RUST_VERSION"), " or later"));
    assert!(!message.contains("Traceback"), "{message}");
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "compiles everything: make test-python"]
    fn pip_installs_a_git_url() {
        let (repository, venv) = (git_repository(), Installation::empty_venv(newest_python(), &[]));
        let page = fs::read_to_string(project().join("docs/python.md")).unwrap();
        let url = page.split_whitespace().find(|word| word.starts_with("git+")).unwrap();
        pip(&venv.python, &["install", &from_repository(url, &repository)]).stdout_text();
        drop(repository);
        venv.assert_works();
    }

    #[test]
    #[ignore = "compiles everything: make test-python"]
    fn pip_installs_the_source_release_and_fetches_no_crate() {
        let (home, target) = (scratch(), Installation::through("PYTHONPATH", oldest_python()));
        let mut pip = pip(&target.python, &["install", "--no-cache-dir", "--target"]);
        pip.arg(&target.root).arg(packages(ARCH).join(format!("oslimits-{VERSION}-source.tar.xz")));
        pip.env("CARGO_HOME", home.path()).env("CARGO_NET_OFFLINE", "true").stdout_text();
        target.assert_works();
    }

    #[test]
    #[ignore = "needs PyPy: make test-python"]
    fn the_wheel_works_on_pypy() {
        let venv = Installation::empty_venv("pypy3", &[]);
        pip(&venv.python, &["install"]).args(the_wheel()).stdout_text();
        venv.assert_works();
        module::assert_answers_under_every_limit(&venv);
    }
}
