//! The examples and links in `docs/` and the pages at the top. The recipes of `install.md` are in `packaging`.

use crate::support::*;
use std::fs;
use std::path::PathBuf;

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(project().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let read = |page: PathBuf| (page.clone(), fs::read_to_string(page).unwrap());
    docs.chain(["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(|name| project().join(name)))
        .map(read)
        .collect()
}

/// The language and the text of each block of code, in order.
fn blocks() -> Vec<(String, String)> {
    let of_page = |(_, text): (_, String)| -> Vec<_> {
        let fenced = text.split("```").skip(1).step_by(2).map(|it| it.split_once('\n').unwrap());
        fenced.map(|(language, code)| (language.into(), code.into())).collect()
    };
    pages().into_iter().flat_map(of_page).collect()
}

/// A program runs in a container of 512 MiB and 2 CPUs, and a `text` block after it is its output.
#[test]
fn the_c_and_cpp_examples_compile_and_run() {
    let (blocks, work, tree) = (blocks(), scratch(), Tree::layout("docker-v2-private-namespace"));
    let mut outputs_compared = 0;
    for (index, (language, code)) in blocks.iter().enumerate() {
        if !["c", "cpp"].contains(&language.as_str()) {
            continue;
        }
        let source = work.path().join("example").with_extension(language);
        fs::write(&source, code).unwrap();
        let mut compiler = c_compiler(language == "cpp");
        compiler.current_dir(work.path()).arg(source);
        if !code.contains("int main(") {
            compiler.arg("-c").stdout_text();
            continue;
        }
        compiler.arg(artefact("liboslimits.a")).stdout_text();
        let printed = tree.command(work.path().join("a.out")).stdout_text();
        if let Some((_, expected)) =
            blocks.get(index + 1).filter(|(language, _)| language == "text")
        {
            assert_eq!(printed, *expected);
            outputs_compared += 1;
        }
    }
    assert!(outputs_compared >= 4);
}

/// Each line after `$ ` is run at the top of the checkout, and must print the lines below it.
#[test]
fn the_sessions_print_what_they_show() {
    let (work, path) = (scratch(), std::env::var("PATH").unwrap());
    let sessions: String =
        blocks().into_iter().filter(|(language, _)| language == "console").map(|it| it.1).collect();
    let sessions = format!("\n{sessions}");
    let steps: Vec<_> = sessions.trim_end().split("\n$ ").skip(1).collect();
    assert!(steps.len() >= 10);
    for step in steps {
        let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
        let mut shell = command("sh");
        shell.args(["-c", &line.replace("/usr/local/lib/", artefact("").to_str().unwrap())]);
        shell.env("PATH", format!("{}:{path}", artefact("").display())).env("TMPDIR", work.path());
        shell.env("LC_ALL", "C.UTF-8");
        assert_eq!(shell.current_dir(project()).stdout_text().trim_end(), expected, "{line}");
    }
}

#[test]
fn the_example_capture_replays() {
    let (work, blocks) = (scratch(), blocks());
    let (_, case) = blocks.iter().find(|(language, _)| language == "case").unwrap();
    fs::write(work.path().join("example.case"), case).unwrap();
    let mut show = tool();
    show.args(["show", "--json", "--replay", "example.case"]).current_dir(work.path());
    let (physical, _, count) = answers_in(&show.json());
    assert_eq!((physical, count), (512 * MIB, 2));
}

#[test]
fn the_c_reference_has_every_function() {
    let page = fs::read_to_string(project().join("docs/c-reference.md")).unwrap();
    let mut nm = command("nm");
    let functions =
        nm.args(["-Dj", "--defined-only"]).arg(artefact("liboslimits.so")).stdout_text();
    assert_contains(&functions, "os_physical_memory");
    functions.lines().for_each(|function| assert_contains(&page, &format!("{function}(")));
}

#[test]
fn every_link_leads_to_its_file_and_heading() {
    let anchor = |heading: &str| {
        let kept = |c: char| c.is_alphanumeric() || " -".contains(c);
        heading
            .trim_start_matches(['#', ' '])
            .replace(|c| !kept(c), "")
            .replace(' ', "-")
            .to_lowercase()
    };
    for (page, text) in pages() {
        for link in text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let target =
                fs::read_to_string(target).unwrap_or_else(|_| panic!("{link} in {page:?}"));
            let mut headings = target.lines().filter(|line| line.starts_with('#'));
            assert!(
                wanted.is_empty() || headings.any(|it| anchor(it) == wanted),
                "{link} in {page:?}"
            );
        }
    }
}
