//! The header and the libraries agree with each other and with the source.

use crate::support::*;
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

fn header() -> PathBuf {
    project().join("include/oslimits.h")
}

/// The header as Rust, with compile-time checks of the sizes and offsets that libclang computed.
fn header_as_rust() -> String {
    let builder =
        bindgen::builder().header(header().to_str().unwrap()).allowlist_file(".*/oslimits.h");
    builder
        // The library exports the inline functions too.
        .clang_arg("-Dstatic=extern")
        .generate_inline_functions(true)
        .rustified_enum(".*")
        .generate_comments(false)
        .formatter(bindgen::Formatter::None)
        .generate()
        .unwrap()
        .to_string()
}

/// The names that follow `keyword`, such as `fn`.
fn declared(rust: &str, keyword: &str) -> BTreeSet<String> {
    let names = rust.split(&format!("pub {keyword} ")).skip(1).collect::<Vec<_>>();
    names.iter().map(|rest| rest.split(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn the_checked_in_header_is_the_generated_one() {
    let mut build = command(env!("CARGO"));
    let messages = build
        .args(["check", "--package=oslimits-capi", "--features=header", "--message-format=json"])
        .current_dir(project())
        .stdout_text();
    let out_dir = messages.lines().filter(|line| line.contains("oslimits-capi")).find_map(|line| {
        serde_json::from_str::<serde_json::Value>(line).unwrap()["out_dir"]
            .as_str()
            .map(PathBuf::from)
    });
    let generated = fs::read_to_string(out_dir.unwrap().join("oslimits.h")).unwrap();
    assert!(generated == fs::read_to_string(header()).unwrap(), "run `make header`");
}

#[test]
fn the_headers_compile_cleanly_as_c89_c99_and_cpp11() {
    for compiler in ["gcc", "clang"] {
        for (language, standard, file) in
            [("c", "c89", "h"), ("c", "c99", "h"), ("c++", "c++11", "h"), ("c++", "c++11", "hpp")]
        {
            let mut compile = command(compiler);
            compile.args([
                "-fsyntax-only",
                "-pedantic",
                "-Wall",
                "-Wextra",
                "-Wconversion",
                "-Werror",
            ]);
            compile
                .arg(format!("-std={standard}"))
                .arg("-include")
                .arg(header().with_extension(file));
            compile.args(["-x", language, "/dev/null"]).stdout_text();
        }
    }
}

#[test]
fn the_header_opens_with_the_three_queries_and_ends_with_what_a_jvm_needs() {
    let text = fs::read_to_string(header()).unwrap();
    let declarations: Vec<_> = text.lines().filter(|line| line.ends_with(';')).take(3).collect();
    assert!(declarations.iter().all(|line| line.contains(" os_")), "{declarations:?}");
    let (for_all, _) = text.split_once("For a JVM").unwrap();
    for name in ["oslimits_plan_make(", "oslimits_report_write(", "oslimits_options_parse("] {
        let declared = format!("oslimits_status {name}");
        assert!(text.contains(&declared) && !for_all.contains(&declared), "{name}");
    }
}

#[test]
fn the_shared_library_exports_the_headers_functions_and_no_more() {
    let symbols = command("nm")
        .args(["-D", "--defined-only", "-j"])
        .arg(artefact("liboslimits.so"))
        .stdout_text();
    let exported: BTreeSet<_> = symbols.lines().map(str::to_owned).collect();
    assert_eq!(exported, declared(&header_as_rust(), "fn"));
    let unprefixed: Vec<_> =
        exported.iter().filter(|name| !name.starts_with("oslimits_")).collect();
    assert_eq!(
        unprefixed,
        ["os_active_processor_count", "os_available_memory", "os_physical_memory"]
    );
    assert_contains(
        &command("readelf").arg("-d").arg(artefact("liboslimits.so")).stdout_text(),
        "soname: [liboslimits.so.0]",
    );
}

/// Compiles the C API's source against the header read back into Rust. With the header's types
/// replaced by the source's, its size and offset checks and its signatures must all still hold.
#[test]
fn the_header_has_the_sources_sizes_offsets_and_signatures() {
    let rust = header_as_rust();
    let source = project().join("capi/src");
    let mut checks = String::from("#![allow(warnings)]\n");
    for entry in fs::read_dir(&source).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if module != "lib" && path.extension() == Some("rs".as_ref()) {
            checks += &format!("#[path = {path:?}] mod {module}; use {module}::*;\n");
        }
    }
    checks += &format!("mod header {{ {rust} }}\n");
    for layout in rust.split("const _ : () = {").skip(1) {
        checks += &format!("const _: () = {{ {} }};\n", layout.split_once("} ;").unwrap().0);
    }
    for name in declared(&rust, "enum") {
        checks += &format!(
            "const _: () = assert!(size_of::<{name}>() == size_of::<header::{name}>());\n"
        );
    }
    for function in rust.split("pub fn ").skip(1) {
        let (name, signature) = function.split_once(';').unwrap().0.split_once(' ').unwrap();
        checks += &format!("const _: unsafe extern \"C\" fn {signature} = {name};\n");
    }
    assert_contains(&checks, "offset_of ! (oslimits_options , memory_limit)");

    let directory = scratch();
    fs::write(directory.path().join("checks.rs"), checks).unwrap();
    let mut rustc = command("rustc");
    rustc.args([
        "--edition=2024",
        "--crate-type=lib",
        "--emit=metadata",
        "-Cpanic=abort",
        "checks.rs",
    ]);
    rustc.arg(format!("--extern=oslimits={}", artefact("liboslimits.rlib").display()));
    rustc.arg("-L").arg(artefact("deps")).current_dir(directory.path()).stdout_text();
}
