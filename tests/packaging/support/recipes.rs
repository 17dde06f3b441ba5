//! The consumers that the tests build, which come from `docs/install.md`.

use super::write;
use crate::support::*;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The first block of code in `language` after a heading.
pub fn recipe(heading: &str, language: &str) -> String {
    let page = fs::read_to_string(project().join("docs/install.md")).unwrap();
    let block = || {
        let (_, section) = page.split_once(&format!("## {heading}\n"))?;
        let (_, block) = section.split("\n##").next()?.split_once(&format!("```{language}\n"))?;
        block.split("```").next()
    };
    block().unwrap_or_else(|| panic!("install.md has no {language} under {heading:?}")).to_owned()
}

/// The recipe with `repository` in place of the manual's stand-in for a URL.
pub fn from_repository(recipe: &str, repository: &Scratch) -> String {
    recipe.replace("/path/to/oslimits", repository.path().to_str().unwrap())
}

/// Writes the manual's `vm.c` into `directory`.
pub fn vm_source(directory: &Path) -> PathBuf {
    let file = directory.join("vm.c");
    write(&file, &recipe("Linking", "c"));
    file
}

/// Builds that `vm.c` in `directory`, with one of the libraries of `prefix`.
pub fn link_vm(mut compiler: Command, prefix: &Path, library: &str, directory: &Path) -> PathBuf {
    let vm = directory.join(format!("vm-{library}"));
    compiler.arg("-I").arg(prefix.join("include")).arg(vm_source(directory));
    compiler.arg(prefix.join("lib").join(library)).arg("-o").arg(&vm).stdout_text();
    vm
}

/// Builds in `directory` a program that needs the preload to print what `vm.c` does.
pub fn build_unmodified(mut compiler: Command, directory: &Path) -> PathBuf {
    let unmodified = directory.join("unmodified");
    compiler.arg(program("unmodified.c")).arg("-o").arg(&unmodified).stdout_text();
    unmodified
}

/// A source file of `tests/packaging/programs`.
pub fn program(name: &str) -> PathBuf {
    project().join("tests/packaging/programs").join(name)
}

pub fn shell(script: &str) -> Command {
    let mut shell = command("sh");
    shell.args(["-e", "-c", script]);
    shell
}

/// The manual's CMake project, which builds `vm`, with a `vm-shared` added.
pub struct CMakeProject {
    pub source: PathBuf,
    pub build: PathBuf,
    _scratch: Scratch,
}

impl CMakeProject {
    /// `import` takes the place of the `find_package` line.
    pub fn new(import: Option<&str>) -> Self {
        let scratch = scratch();
        let [source, build] = ["my vm", "my build"].map(|name| scratch.path().join(name));
        let mut lists = recipe("CMake with an installed copy", "cmake");
        if let Some(import) = import {
            let line = lists.lines().find(|line| line.starts_with("find_package")).unwrap();
            lists = lists.replace(line, import);
        }
        lists += "add_executable(vm-shared vm.c)\n";
        lists += "target_link_libraries(vm-shared PRIVATE oslimits::shared)\n";
        write(&source.join("CMakeLists.txt"), &lists);
        vm_source(&source);
        Self { source, build, _scratch: scratch }
    }

    pub fn with_a_copy_of_the_source() -> Self {
        let project = Self::new(Some(&recipe("CMake with a copy of the source", "cmake")));
        super::copy_checkout(&project.source.join("third_party/oslimits"));
        project
    }

    pub fn configure(&self) -> Command {
        let mut cmake = command("cmake");
        cmake.arg("-S").arg(&self.source).arg("-B").arg(&self.build);
        cmake
    }

    pub fn compile(&self) -> Command {
        let mut cmake = command("cmake");
        cmake.arg("--build").arg(&self.build).args(["--parallel", "2"]);
        cmake
    }

    /// Both programs give the container's answers, and only one loads the shared library.
    #[track_caller]
    pub fn assert_works(&self) {
        for (name, is_shared) in [("vm", false), ("vm-shared", true)] {
            let program = self.build.join(name);
            super::assert_sees_the_container(&mut command(&program));
            assert_eq!(super::dynamic_section(&program).contains("[liboslimits.so.0]"), is_shared);
        }
    }
}
