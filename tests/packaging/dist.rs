//! The packages that `make dist` has built.

use super::support::*;
use serde_json::{Value, json};
use std::env::consts::ARCH;
use std::fs;
use std::process::Command;

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn the_checksums_cover_every_package() {
    let mut check = command("sha256sum");
    check.env("LC_ALL", "C").args(["--check", "SHA256SUMS"]).current_dir(packages(ARCH));
    let verdicts = check.stdout_text();
    for ending in
        [".tar.gz", "-source.tar.xz", "-library.tar.xz", ".deb", "-image.tar", "-daemonset.yaml"]
    {
        assert_contains(&verdicts, &format!("{ending}: OK\n"));
    }
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn the_tarball_is_a_prefix_that_works_anywhere() {
    let (prefix, consumer) = (Prefix::unpack(ARCH), CMakeProject::new(None));
    assert_tool_works(&prefix.join("bin/oslimits"));
    consumer.configure().env("CMAKE_PREFIX_PATH", &prefix.path).stdout_text();
    consumer.compile().stdout_text();
    consumer.assert_works();
    assert!(!dynamic_section(&prefix.join("bin/oslimits")).contains("(NEEDED)"));
    assert_is_sealed(&prefix.join("lib/liboslimits.a"));
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn dpkg_installs_and_removes_the_deb() {
    let root = scratch();
    write(&root.path().join("var/lib/dpkg/status"), "");
    let dpkg = |script: &str| {
        // This root has no libc6.
        let dpkg = r#"dpkg --root="$0" --log=/dev/null --force-not-root --force-depends"#;
        let mut shell = shell(&format!("PATH=$PATH:/usr/sbin:/sbin {dpkg} {script}"));
        shell.arg(root.path()).current_dir(packages(ARCH)).stdout_text()
    };
    dpkg("--install *.deb");
    assert_eq!(dpkg("--verify oslimits"), "");
    let usr = root.path().join("usr");
    assert_tool_works(&usr.join("bin/oslimits"));
    let vm = link_vm(command("gcc"), &usr, "liboslimits.so", root.path());
    assert_sees_the_container(command(vm).env("LD_LIBRARY_PATH", usr.join("lib")));

    dpkg("--purge oslimits");
    assert!(!usr.exists());
}

/// The pod of the DaemonSet.
fn pod() -> Value {
    let mut python = command("/usr/bin/python3");
    python
        .arg("-c")
        .arg("import json, sys, yaml; print(json.dumps(yaml.safe_load(open(sys.argv[1]))))");
    python.arg(packages(ARCH).join(format!("oslimits-{VERSION}-daemonset.yaml")));
    python.json()["spec"]["template"]["spec"].take()
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn the_daemonset_names_an_image_that_unpacks_and_works() {
    let (work, pod) = (scratch(), pod());
    let mut unpack = shell(r#"tar -xf "$0" && umoci unpack --rootless --image ".:$1" bundle"#);
    unpack.arg(packages(ARCH).join(format!("oslimits-{VERSION}-{ARCH}-image.tar")));
    unpack.arg(pod["containers"][0]["image"].as_str().unwrap());
    unpack.current_dir(work.path()).stdout_text();
    let bundle = work.path().join("bundle");
    assert_tool_works(&bundle.join("rootfs/usr/local/bin/oslimits"));

    let config: Value =
        serde_json::from_slice(&fs::read(bundle.join("config.json")).unwrap()).unwrap();
    let (tool, mounts) = ("/usr/local/bin/oslimits", &pod["containers"][0]["volumeMounts"]);
    assert_eq!(
        config["process"]["args"],
        json!([tool, "nri", "--copy-to", "/var/lib/kubelet/oslimits"])
    );
    let (directory, view) = (&pod["volumes"][1]["hostPath"]["path"], &mounts[2]["mountPath"]);
    let expected = json!([tool, "nri", "--copy-to", directory, "--node-view", view]);
    assert_eq!(pod["containers"][0]["command"], expected);
    assert_eq!(mounts[1]["mountPath"], *directory);
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn the_daemonset_asks_for_little() {
    let pod = pod();
    let volumes = pod["volumes"].as_array().unwrap();
    let paths: Vec<_> = volumes.iter().map(|volume| &volume["hostPath"]["path"]).collect();
    assert_eq!(paths, ["/var/run/nri", "/var/lib/kubelet/oslimits"]);
    assert_eq!(pod["automountServiceAccountToken"], false);
    assert!(!pod.as_object().unwrap().keys().any(|key| key.starts_with("host")));
    let container = &pod["containers"][0];
    assert_eq!(container["securityContext"]["capabilities"], json!({"drop": ["ALL"]}));
    assert_eq!(container["securityContext"]["allowPrivilegeEscalation"], false);
    assert!(["cpu", "memory"].iter().all(|it| container["resources"]["limits"][it].is_string()));
}

/// Builds programs with `compiler`, and runs them on the tarball's three libraries.
fn assert_libraries_work(compiler: impl Fn() -> Command, libc: &str) {
    let prefix = Prefix::unpack(ARCH);
    let work = prefix.scratch.path();
    for library in ["liboslimits.so", "liboslimits.a"] {
        let mut vm = command(link_vm(compiler(), &prefix.path, library, work));
        assert_sees_the_container(vm.env("LD_LIBRARY_PATH", prefix.join("lib")));
    }
    // musl links some libraries that it would refuse to load later.
    let mut loads = compiler();
    loads.arg("-I").arg(prefix.join("include")).arg(program("loads.c")).arg("-ldl");
    loads.current_dir(work).stdout_text();
    assert_sees_the_container(command(work.join("a.out")).arg(prefix.join("lib/liboslimits.so")));

    let mut unmodified = command(build_unmodified(compiler(), work));
    assert_sees_the_container(
        unmodified.env("LD_PRELOAD", prefix.join("lib/liboslimits_preload.so")),
    );
    assert_contains(&unmodified.arg("describe").stdout_text(), libc);
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn the_libraries_work_on_glibc_2_17() {
    let root = directory_from("packaging/old-glibc", &[ARCH]);
    let libraries = root.join("lib64");
    let compiler = || {
        let mut gcc = command("gcc");
        gcc.arg(format!("--sysroot={}", root.display())).arg("-B").arg(root.join("usr/lib64"));
        gcc.arg(format!("-Wl,--dynamic-linker={0}/ld-2.17.so,-rpath={0}", libraries.display()));
        gcc
    };
    assert_libraries_work(compiler, "glibc 2.17\n");
    assert_needs_only_glibc_2_17(&Prefix::unpack(ARCH));
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn the_libraries_work_in_musl_programs() {
    assert_libraries_work(|| command("musl-gcc"), "glibc none\n");
}
