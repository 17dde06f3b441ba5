//! `make install` and `make uninstall`.

use super::support::*;
use std::fs;

#[test]
fn a_moved_prefix_works_without_its_checkout() {
    let prefix = Prefix::install();
    assert_tool_works(&prefix.join("bin/oslimits"));
    let mut grep =
        shell(r#"grep -rlF -e "$1/first" -e "$1/checkout" -e "$2/target" "$1" || [ $? = 1 ]"#);
    let with_old_paths = grep.arg("sh").arg(prefix.scratch.path()).arg(project()).stdout_text();
    // Podman needs the tool's full path.
    let hook = prefix.join("share/oslimits/podman-hooks.d/oslimits.json");
    assert_eq!(with_old_paths, format!("{}\n", hook.display()));
}

#[test]
fn the_tool_loads_the_installed_guard() {
    let prefix = Prefix::install();
    let mut run = command(prefix.join("bin/oslimits"));
    let mappings = run.args(["run", "--guard", "cat", "/proc/self/maps"]).stdout_text();
    assert_contains(&mappings, prefix.join("lib/liboslimits_guard.so").to_str().unwrap());
}

#[test]
fn the_libraries_have_their_version_links() {
    let prefix = Prefix::install();
    let links = listing(&prefix.join("lib"), "%P>%l");
    assert!(links.contains(&"liboslimits.so>liboslimits.so.0".into()), "{links:?}");
    assert!(links.contains(&format!("liboslimits.so.0>liboslimits.so.{VERSION}")), "{links:?}");
    assert_eq!(exported(&prefix.join("lib/liboslimits.so")), exported(&artefact("liboslimits.so")));
    assert_is_sealed(&prefix.join("lib/liboslimits.a"));
}

#[test]
fn a_prefix_is_the_same_however_it_is_typed() {
    let (expected, base) = (listing(&Prefix::install().path, SHAPE), scratch());
    let absolute = base.path().display();
    let relative = format!("{}{absolute}", "../".repeat(project().components().count()));
    for (typed, meant) in [
        (format!("{absolute}/slash/"), "slash"),
        (format!("{absolute}//a/./b/../c"), "a/c"),
        (format!("{absolute}/it's \"a\" café & #1 (*), 100%"), "it's \"a\" café & #1 (*), 100%"),
        (format!("{relative}/relative"), "relative"),
        ("~/.local".into(), "home/.local"),
        ("~".into(), "home"),
    ] {
        let (home, meant) = (base.path().join("home"), base.path().join(meant));
        let printed = make_in("install", &typed).env("HOME", &home).stdout_text();
        assert_contains(&printed, &format!("in {}\n", meant.display()));
        assert_eq!(listing(&meant, SHAPE), expected, "{typed}");
        make_in("uninstall", &typed).env("HOME", &home).stdout_text();
        assert_eq!(listing(&meant, SHAPE), [""; 0], "{typed}");
        fs::remove_dir(meant).unwrap();
    }
}

#[test]
fn destdir_stages_files_that_all_can_read() {
    let base = scratch();
    let (prefix, stage) = (base.path().join("final"), base.path().join("staging area/"));
    // Without `--old-file`, as a user would, and with a umask that hides files from others.
    let mut install = shell(r#"umask 077; make install PREFIX="$1" DESTDIR="$2""#);
    install.arg("sh").args([&prefix, &stage]).current_dir(project()).stdout_text();
    assert!(!prefix.exists());
    let staged = stage.join(prefix.strip_prefix("/").unwrap());
    assert_eq!(listing(&staged, SHAPE), listing(&Prefix::install().path, SHAPE));
    for entry in listing(&stage, "%m %P") {
        assert!(["644", "755", "777"].contains(&&entry[..3]), "{entry}");
    }
    make_in("uninstall", &prefix).env("DESTDIR", &stage).stdout_text();
    assert_eq!(listing(&staged, SHAPE), [""; 0]);
}

#[test]
fn the_hook_names_the_tool_where_it_is_installed() {
    for prefix in ["usr", "usr/local", r#"opt/a "b" & c\d"#] {
        let stage = scratch();
        make_in("install", format!("/{prefix}")).env("DESTDIR", stage.path()).stdout_text();
        let file = stage.path().join(prefix).join("share/oslimits/podman-hooks.d/oslimits.json");
        let hook = command("cat").arg(file).json();
        assert_eq!(hook["hook"]["path"], format!("/{prefix}/bin/oslimits"));
    }
}

#[test]
fn uninstall_leaves_what_others_put_there() {
    let prefix = scratch();
    write(&prefix.path().join("lib/liboslimits_of_someone_else.so"), "");
    fs::create_dir(prefix.path().join("bin")).unwrap();
    make_in("install", prefix.path()).stdout_text();
    make_in("install", prefix.path()).stdout_text();
    write(&prefix.path().join("include/later.h"), "");
    make_in("uninstall", prefix.path()).stdout_text();
    assert_eq!(
        listing(prefix.path(), "%P"),
        ["bin", "include", "include/later.h", "lib", "lib/liboslimits_of_someone_else.so"]
    );
}

#[test]
fn an_upgrade_drops_old_files_and_writes_into_no_loaded_library() {
    let prefix = Prefix::install();
    let (record, old) = (prefix.join("share/oslimits/installed-files"), "lib/liboslimits.so.0.0.1");
    write(&prefix.join(old), "");
    write(&record, &format!("{}{old}\n", fs::read_to_string(&record).unwrap()));
    let loaded = prefix.scratch.path().join("loaded");
    fs::hard_link(prefix.join("lib/liboslimits_preload.so"), &loaded).unwrap();
    write(&loaded, "the old code");

    make_in("install", &prefix.path).stdout_text();
    assert!(!prefix.join(old).exists());
    assert_eq!(fs::read(loaded).unwrap(), b"the old code");
    assert!(exported(&prefix.join("lib/liboslimits_preload.so")).contains("sysconf"));
}

#[test]
fn root_renews_the_loaders_cache_only_where_the_loader_searches() {
    let base = scratch();
    let [searched, other, ldconfig] =
        ["searched", "other", "ldconfig"].map(|it| base.path().join(it));
    write(&base.path().join("ldconfig.conf"), searched.join("lib").to_str().unwrap());
    // The real one lists the directories, but must not write this machine's cache.
    let script = r#"[ $# = 0 ] && echo renewed || /sbin/ldconfig -f "$0.conf" "$@""#;
    let mut create = shell(r#"printf '#!/bin/sh\n%s\n' "$1" >"$0"; chmod +x "$0""#);
    create.arg(&ldconfig).arg(script).stdout_text();
    let is_root = command("id").arg("-u").stdout_text() == "0\n";
    for (prefix, is_renewed) in [(searched, is_root), (other, false)] {
        for target in ["install", "uninstall"] {
            let printed = make_in(target, &prefix).env("LDCONFIG", &ldconfig).stdout_text();
            assert_eq!(printed.contains("renewed"), is_renewed, "{target} in {prefix:?}");
        }
    }
}

#[test]
fn what_cannot_be_done_is_named_and_changes_nothing() {
    let base = scratch();
    write(&base.path().join("include"), "a file in the way");
    let before = listing(base.path(), SHAPE);
    let mut nowhere = make_in("install", "");
    let [mut relative, mut variable, mut other_home] =
        ["usr", "/$HOME/.local", "~nobody/.local"].map(|prefix| make_in("install", prefix));
    for (make, cause) in [
        (&mut make_in("install", base.path()), "cannot write in"),
        (&mut make_in("uninstall", base.path()), "has put nothing in"),
        (nowhere.env("DESTDIR", base.path()), "PREFIX is empty"),
        (relative.env("DESTDIR", base.path()), "PREFIX must start with /"),
        (variable.env("DESTDIR", base.path()), "'/$HOME/.local' was not expanded"),
        (other_home.env("DESTDIR", base.path()), "'~nobody/.local' was not expanded"),
    ] {
        assert_contains(&make.refusal(), cause);
        assert_eq!(listing(base.path(), SHAPE), before);
    }
}

#[test]
fn under_sudo_nothing_is_built() {
    let (checkout, prefix) = (scratch(), scratch());
    copy_checkout(checkout.path());
    let mut install = make(checkout.path());
    install.arg("install").env("PREFIX", prefix.path()).env("SUDO_USER", "someone");
    assert_contains(&install.refusal(), "Run `make` first");
    assert!(!checkout.path().join("target").exists());
}
