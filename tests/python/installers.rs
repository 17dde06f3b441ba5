//! Each way to install the wheel.

use super::*;

#[test]
#[ignore = "needs the packages: make test-python"]
fn pip_installs_it_in_a_venv_and_removes_it() {
    let venv = Installation::empty_venv("/usr/bin/python3", &[]);
    pip(&venv.python, &["install"]).args(the_wheel()).stdout_text();
    venv.assert_works();
    // For those who set LD_PRELOAD themselves.
    for library in ["lib/liboslimits_preload.so", "lib/liboslimits_guard.so"] {
        assert!(venv.root.join(library).is_file(), "{library}");
    }
    pip(&venv.python, &["uninstall", "--yes", "oslimits"]).stdout_text();
    venv.assert_is_removed();
}

#[test]
#[ignore = "needs the packages: make test-python"]
fn pip_installs_it_for_a_user_and_removes_it() {
    let user = Installation::through("PYTHONUSERBASE", oldest_python());
    let pip = |arguments| {
        let mut pip = pip(&user.python, arguments);
        pip.env("PYTHONUSERBASE", &user.root);
        pip
    };
    pip(&["install", "--user"]).args(the_wheel()).stdout_text();
    user.assert_works();
    pip(&["uninstall", "--yes", "oslimits"]).stdout_text();
    user.assert_is_removed();
}

#[test]
#[ignore = "needs the packages: make test-python"]
fn pip_installs_it_in_a_target_that_can_move() {
    let mut target = Installation::in_target(oldest_python());
    let moved = target.root.with_file_name("moved");
    std::fs::rename(&target.root, &moved).unwrap();
    target.root = moved;
    target.assert_works();
}

#[test]
#[ignore = "needs the packages: make test-python"]
fn uv_installs_it_in_a_venv_and_in_a_target() {
    let python = newest_python();
    let uv = |action: &str, place: &Installation| {
        let mut uv = command(python.with_file_name("uv"));
        uv.args(["pip", action, "--offline", "--no-cache", "--python"]).arg(&place.python);
        uv
    };
    let venv = Installation::empty_venv(&python, &["--without-pip"]);
    uv("install", &venv).args(the_wheel()).stdout_text();
    venv.assert_works();
    uv("uninstall", &venv).arg("oslimits").stdout_text();
    venv.assert_is_removed();

    let target = Installation::through("PYTHONPATH", python.clone());
    uv("install", &target).arg("--target").arg(&target.root).args(the_wheel()).stdout_text();
    target.assert_works();
}

#[test]
#[ignore = "needs the packages: make test-python"]
fn pip_takes_it_for_glibc_2_17_and_for_musl() {
    for platform in ["manylinux2014", "manylinux_2_17", "musllinux_1_1"] {
        let mut pip = pip(&oldest_python(), &["download", "--only-binary=:all:"]);
        pip.arg(format!("--platform={platform}_{ARCH}")).args(the_wheel());
        pip.current_dir(scratch().path()).stdout_text();
    }
}
