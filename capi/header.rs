//! Generates `oslimits.h`, for `build.rs`. cbindgen would put all types before all functions, so it
//! is run on one topic at a time.

use std::error::Error;
use std::fs::read_to_string;
use std::path::Path;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const LINE_LENGTH: usize = 100;

pub fn generate() -> Result<String> {
    for input in ["src", "cbindgen.toml", "header.h.in"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let root = read_to_string("src/lib.rs")?;
    let modules = root.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'));
    let topics = modules.map(|module| topic(&Path::new("src").join(module).with_extension("rs")));
    let topics = topics.collect::<Result<Vec<_>>>()?.join("\n");
    // C89 allows no comma after an enum's last value.
    let topics = shorten_comments(&topics).replace(",\n}", "\n}");
    Ok(read_to_string("header.h.in")?.replace("@TOPICS@", &topics))
}

/// A module's first comment, its declarations, and the inline functions in the `.h` file beside it.
fn topic(module: &Path) -> Result<String> {
    let source = read_to_string(module)?;
    let heading = source.lines().map_while(|line| line.strip_prefix("//!"));
    let heading: String = heading.map(|line| format!(" *{line}\n")).collect();

    let mut config = cbindgen::Config::from_file("cbindgen.toml")?;
    // C may pass any integer for an enum, so inputs are plain integers. cbindgen would leave out the
    // types that no signature of this module names.
    let types = source.lines().filter_map(|line| line.strip_prefix("pub enum "));
    config.export.include = types.map(|rest| rest.trim_end_matches(" {").to_owned()).collect();
    let mut declarations = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(module)
        .generate()?
        .write(&mut declarations);

    let rule = "=".repeat(LINE_LENGTH - " * ".len());
    let declarations = String::from_utf8(declarations)?;
    let mut text = format!("/*\n * {rule}\n{heading} */\n\n{}\n", declarations.trim());
    let inline_functions = module.with_extension("h");
    if inline_functions.exists() {
        text = text + "\n" + &read_to_string(inline_functions)?;
    }
    Ok(text)
}

/// cbindgen spreads a comment of one line over three.
fn shorten_comments(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for line in text.lines() {
        if let [.., start, only] = &lines[..]
            && (start.trim(), line.trim()) == ("/**", "*/")
        {
            let joined = format!("{start}{} */", only.trim_start().trim_start_matches('*'));
            if joined.len() <= LINE_LENGTH {
                lines.splice(lines.len() - 2.., [joined]);
                continue;
            }
        }
        lines.push(line.to_owned());
    }
    lines.join("\n") + "\n"
}
