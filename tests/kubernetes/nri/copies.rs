//! The libraries' directories on the node, under `--copy-to`.

use super::runtime::*;
use crate::support::*;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const FLAGS: &[&str] = &["--copy-to", "copies"];

fn sources(runtime: &mut Runtime) -> Option<Vec<PathBuf>> {
    runtime.create(&Container::new(&[("oslimits.guard", "on")])).map(|change| change.sources)
}

fn contents(files: &[PathBuf]) -> Vec<String> {
    files.iter().map(|file| fs::read_to_string(file).unwrap()).collect()
}

/// Differs once the file has been written or replaced.
fn identity(file: &Path) -> (u64, i64, i64) {
    let metadata = file.metadata().unwrap();
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

#[test]
fn each_build_gets_a_directory_and_none_is_written_over() {
    let node = Node::new();
    let serve_once = || {
        let (_plugin, mut runtime) = node.serve(FLAGS);
        sources(&mut runtime).unwrap()
    };
    let old = serve_once();
    let (directory, before) = (old[0].parent().unwrap(), identity(&old[1]));
    assert_eq!(directory.parent().unwrap(), node.path("copies"));
    assert_eq!(fs::read_dir(directory).unwrap().count(), 2);
    assert_eq!(old[1].metadata().unwrap().mode() & 0o7777, 0o444);
    assert_eq!(serve_once(), old);

    fs::write(node.path("lib/liboslimits_preload.so"), "upgraded").unwrap();
    let new = serve_once();
    assert!(!new.iter().any(|file| file.starts_with(directory)));
    assert_eq!(contents(&new), ["guard", "upgraded"]);
    assert_eq!(contents(&old), ["guard", "preload"]);
    assert_eq!(identity(&old[1]), before);
}

#[test]
fn no_container_is_given_a_copy_that_is_missing_or_damaged() {
    let node = Node::new();
    let (plugin, mut runtime) = node.serve(FLAGS);
    fs::remove_dir_all(node.path("copies")).unwrap();
    let files = sources(&mut runtime).unwrap();
    assert_eq!(contents(&files), ["guard", "preload"]);

    fs::remove_file(&files[1]).unwrap();
    fs::write(&files[1], "pre").unwrap();
    assert_eq!(sources(&mut runtime), None);
    assert_contains(&plugin.log(), "liboslimits_preload.so has been changed: remove it");
    assert_eq!(contents(&files), ["guard", "pre"]);

    fs::remove_dir_all(node.path("copies")).unwrap();
    fs::write(node.path("copies"), "").unwrap();
    assert_eq!(sources(&mut runtime), None);
    assert_contains(&plugin.log(), "starts unchanged: cannot keep a copy in ");
    assert_contains(&node.plugin(FLAGS).refusal(), "cannot keep a copy in ");
}

/// The suite `kubelet-slow` has a mount that is `noexec`.
#[test]
fn a_pod_in_a_user_namespace_is_served_only_if_the_nodes_mount_is_known_to_allow_it() {
    let node = Node::new();
    let (plugin, mut runtime) = node.serve(&[FLAGS, &["--node-view", "view"]].concat());
    let container = Container::that_asks().namespace("mount").namespace("user");
    assert_eq!(runtime.create(&container), None);
    assert_contains(&plugin.log(), "starts unchanged: cannot tell how view is mounted: No such");
    assert!(!plugin.log().contains("gets"));

    fs::create_dir(node.path("view")).unwrap();
    assert_eq!(runtime.create(&container).unwrap().preloads, PRELOAD);
}

/// Without SELinux the label is only an attribute, and only root may set it.
#[test]
fn a_copy_that_has_a_label_gets_the_one_that_containers_may_load() {
    let python = |code: &str, file: &Path| {
        let code = format!("import os, sys; at = sys.argv[1], 'security.selinux'; {code}");
        command("/usr/bin/python3").args(["-c", &code]).arg(file).output().unwrap()
    };
    let node = Node::new();
    let (_plugin, mut runtime) = node.serve(FLAGS);
    let copy = sources(&mut runtime).unwrap().remove(0);
    if python("os.setxattr(*at, b'system_u:object_r:var_lib_t:s0')", &copy).status.success() {
        sources(&mut runtime).unwrap();
        let label = String::from_utf8(python("print(os.getxattr(*at))", &copy).stdout).unwrap();
        assert_contains(&label, "system_u:object_r:container_ro_file_t:s0");
    }
}
