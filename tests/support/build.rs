//! Building the release artefacts, and the C and C++ programs that the tests run.

use super::Run;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A directory that is removed with the value.
pub struct Scratch(PathBuf);

pub fn scratch() -> Scratch {
    Scratch(Command::new("mktemp").arg("-d").stdout_text().trim_end().into())
}

impl Scratch {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}

/// A file in `target/release`. `cargo test` builds no C libraries, so the first use does,
/// as `make` would.
pub fn artefact(name: &str) -> PathBuf {
    static RELEASE: LazyLock<PathBuf> = LazyLock::new(|| {
        Command::new(env!("CARGO"))
            .args(["build", "--release", "--locked"])
            .current_dir(project())
            .stdout_text();
        let release = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("release");
        let archive = release.join("liboslimits.a");
        Command::new(project().join("packaging/seal-archive")).args([&archive; 2]).stdout_text();
        release
    });
    RELEASE.join(name)
}

/// The C or C++ compiler, with our headers in reach and warnings as errors.
pub fn c_compiler(cpp: bool) -> Command {
    static HOST: LazyLock<String> =
        LazyLock::new(|| Command::new("rustc").args(["--print", "host-tuple"]).stdout_text());
    let mut build = cc::Build::new();
    build.host(HOST.trim()).target(HOST.trim()).opt_level(1).debug(true).cargo_metadata(false);
    build.cpp(cpp).warnings_into_errors(true).include(project().join("include"));
    build.get_compiler().to_command()
}

#[derive(Clone, Copy, Debug)]
pub enum Link {
    Shared,
    Static,
}

/// The file `tests/PART/programs/FILE`, for the name `PART/FILE`.
pub fn probe_source(name: &str) -> PathBuf {
    project().join("tests").join(name.replacen('/', "/programs/", 1))
}

/// Compiles that [`probe_source`] with extra `flags`, once for each way of asking.
pub fn probe(source: &str, link: Option<Link>, flags: &[&str]) -> PathBuf {
    static BUILT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let variant = BuildHasherDefault::<DefaultHasher>::new().hash_one(flags);
    let name =
        format!("{source}-{link:?}-{variant:x}").replace(|c: char| !c.is_alphanumeric(), "-");
    let output = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let mut built = BUILT.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if !built.contains(&output) {
        // Renamed into place, as another test process may be running the old one.
        let unfinished = output.with_extension(std::process::id().to_string());
        let mut compiler = c_compiler(source.ends_with(".cpp"));
        compiler.arg(probe_source(source)).arg("-o").arg(&unfinished);
        match link {
            Some(Link::Static) => compiler.arg(artefact("liboslimits.a")),
            Some(Link::Shared) => {
                compiler.arg(artefact("liboslimits.so")).arg("-Wl,-rpath").arg(artefact(""))
            }
            None => &mut compiler,
        };
        compiler.arg("-pthread").args(flags).stdout_text();
        std::fs::rename(unfinished, &output).unwrap();
        built.insert(output.clone());
    }
    output
}

/// A probe that starts on the libraries of Debian unstable, as does whatever is preloaded into it.
pub fn probe_on_newest_glibc(source: &str) -> PathBuf {
    static FLAG: LazyLock<String> = LazyLock::new(|| {
        let folder = Command::new(project().join("scripts/need-newest-glibc")).stdout_text();
        let mut files =
            Path::new(folder.trim_end()).read_dir().unwrap().map(|it| it.unwrap().path());
        let linker = files.find(|file| file.to_str().unwrap().contains("/ld-linux")).unwrap();
        format!(
            "-Wl,--disable-new-dtags,-rpath={},--dynamic-linker={}",
            folder.trim_end(),
            linker.display()
        )
    });
    probe(source, None, &[&FLAG])
}
