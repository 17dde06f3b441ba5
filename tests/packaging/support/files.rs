//! Scratch checkouts and prefixes.

use crate::support::*;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Writes a file, and makes its directory.
pub fn write(file: &Path, content: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, content).unwrap();
}

/// For [`listing`]: everything about a file that should not depend on where it was installed.
pub const SHAPE: &str = "%P %y %m %l";

/// A sorted line in `find`'s `format` for everything under `directory`.
pub fn listing(directory: &Path, format: &str) -> Vec<String> {
    let mut find = command("find");
    find.arg(directory).args(["-mindepth", "1", "-printf", &format!("{format}\\n")]);
    let mut lines: Vec<_> = find.stdout_text().lines().map(str::to_owned).collect();
    lines.sort();
    lines
}

/// Copies the source as it is now, committed or not.
pub fn copy_checkout(to: &Path) {
    fs::create_dir_all(to).unwrap();
    let entries = fs::read_dir(project()).unwrap().map(|entry| entry.unwrap().path());
    let is_source =
        |path: &PathBuf| !["target", "build", ".git"].iter().any(|it| path.ends_with(it));
    command("cp").arg("-a").args(entries.filter(is_source)).arg(to).stdout_text();
}

/// A repository with the source on its branch `main`.
pub fn git_repository() -> Scratch {
    let repository = scratch();
    copy_checkout(repository.path());
    for arguments in ["init --initial-branch=main", "add .", "commit --message=Copy"] {
        let mut git = command("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args(["-c", "user.name=test", "-c", "user.email=test"]);
        git.args(arguments.split(' ')).current_dir(repository.path()).stdout_text();
    }
    repository
}

/// `make` as someone would start it in `directory`, whoever started the tests.
pub fn make(directory: &Path) -> Command {
    let mut make = command("make");
    for name in ["MAKELEVEL", "PREFIX", "LIBDIR", "DESTDIR", "SUDO_USER"] {
        make.env_remove(name);
    }
    make.current_dir(directory);
    make
}

/// `make TARGET PREFIX=prefix` in this checkout.
pub fn make_in(target: &str, prefix: impl AsRef<Path>) -> Command {
    artefact("oslimits");
    let mut make = make(project());
    make.args(["--old-file=build", target]).arg(format!("PREFIX={}", prefix.as_ref().display()));
    make
}

/// Unpacks the source release of that `kind`, which is `source` or `library`.
pub fn unpack_release(kind: &str, to: &Path) {
    fs::create_dir_all(to).unwrap();
    let name = format!("oslimits-{}-{kind}.tar.xz", super::VERSION);
    let mut tar = command("tar");
    tar.arg("-xf").arg(packages(std::env::consts::ARCH).join(name));
    tar.arg("--strip-components=1").arg("-C").arg(to).stdout_text();
}

/// Where `make dist` writes.
pub fn packages(arch: &str) -> PathBuf {
    project().join("target/dist").join(arch)
}

pub struct Prefix {
    pub path: PathBuf,
    /// Holds the prefix, and has room for a consumer.
    pub scratch: Scratch,
}

impl Prefix {
    /// An installation that has been moved since, to a path with a space, and whose checkout is gone.
    pub fn install() -> Self {
        let scratch = scratch();
        let [checkout, first, path] =
            ["checkout", "first", "moved prefix"].map(|name| scratch.path().join(name));
        copy_checkout(&checkout);
        fs::create_dir_all(checkout.join("target/release")).unwrap();
        let preloaded = ["liboslimits_preload.so", "liboslimits_guard.so"];
        for name in
            ["oslimits", "xtask", "liboslimits.so", "liboslimits.a"].into_iter().chain(preloaded)
        {
            fs::copy(artefact(name), checkout.join("target/release").join(name)).unwrap();
        }
        make(&checkout).args(["--old-file=build", "install"]).env("PREFIX", &first).stdout_text();
        fs::remove_dir_all(checkout).unwrap();
        fs::rename(first, &path).unwrap();
        Self { path, scratch }
    }

    /// The tarball of `make dist`.
    pub fn unpack(arch: &str) -> Self {
        let (scratch, name) = (scratch(), format!("oslimits-{}-{arch}-linux", super::VERSION));
        let mut tar = command("tar");
        tar.arg("-xzf").arg(packages(arch).join(format!("{name}.tar.gz")));
        tar.current_dir(scratch.path()).stdout_text();
        Self { path: scratch.path().join(name), scratch }
    }

    pub fn join(&self, file: &str) -> PathBuf {
        self.path.join(file)
    }
}
