//! oslimits(3), from the declarations and comments of the header as cbindgen lays it out.

use super::{File, SOURCE};
use clap_mangen::roff::{Roff, bold, roman};

/// A macro, type or function, or a member of a type.
#[derive(Default)]
struct Item<'a> {
    comment: Vec<&'a str>,
    code: Vec<&'a str>,
    members: Vec<Item<'a>>,
}

impl<'a> Item<'a> {
    fn starts_with(&self, keyword: &str) -> bool {
        self.code.first().is_some_and(|line| line.starts_with(keyword))
    }

    fn function_name(&self) -> Option<&'a str> {
        let (start, _) = self.code.first()?.split_once('(')?;
        let is_function = !self.starts_with("typedef") && !self.starts_with("#");
        start.rsplit([' ', '*']).next().filter(|_| is_function)
    }
}

/// The page, and one for each function that leads to it.
pub fn pages(header: &str) -> anyhow::Result<Vec<File>> {
    let mut lines = header.lines().map(str::trim);
    // The first paragraph is the title and the licence.
    let introduction = comment(&mut lines.by_ref().skip_while(|line| *line != "*"));
    let items = items(&mut lines);
    let functions: Vec<_> = items.iter().filter_map(Item::function_name).collect();
    anyhow::ensure!(!functions.is_empty(), "no function is declared");

    let mut page = Roff::new();
    page.control("TH", ["oslimits", "3", "\"\"", SOURCE]).control("SH", ["NAME"]);
    page.text([roman("oslimits - how much memory and how many CPUs this process really has")]);
    page.control("SH", ["SYNOPSIS"]).text([bold("#include <oslimits.h>")]).control("PP", []);
    page.text([roman("Compile and link with "), bold("pkg-config --cflags --libs oslimits")]);
    page.control("SH", ["DESCRIPTION"]);
    add_prose(&mut page, &introduction);
    add_section(&mut page, "FUNCTIONS", items.iter().filter(|item| item.function_name().is_some()));
    add_section(&mut page, "TYPES", items.iter().filter(|item| item.starts_with("typedef")));
    add_section(&mut page, "MACROS", items.iter().filter(|item| item.starts_with("#define")));
    page.control("SH", ["SEE ALSO"]).text([bold("oslimits"), roman("(1)")]);

    let link = |name| (format!("man/man3/{name}.3"), b".so man3/oslimits.3\n".to_vec());
    let page = ("man/man3/oslimits.3".to_owned(), page.render().into_bytes());
    Ok(functions.into_iter().map(link).chain([page]).collect())
}

/// The text up to the end of a block comment.
fn comment<'a>(lines: &mut impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let inside = lines.take_while(|line| *line != "*/");
    inside.map(|line| line.trim_start_matches('*').trim_start()).collect()
}

/// The items up to the end of the file, or of the type whose members they are.
fn items<'a>(lines: &mut impl Iterator<Item = &'a str>) -> Vec<Item<'a>> {
    let (mut found, mut item) = (Vec::new(), Item::default());
    let mut open_brackets = 0;
    while let Some(line) = lines.next() {
        let is_documented_macro = line.starts_with("#define") && !item.comment.is_empty();
        if line == "/**" {
            item.comment = comment(lines);
        } else if line.starts_with('}') && !is_scaffolding(line) {
            break;
        } else if is_documented_macro || !(line.is_empty() || is_scaffolding(line)) {
            item.code.push(line.trim_end_matches(" {"));
            if line.ends_with('{') {
                let inside = items(lines);
                // An inline function's statements are no members.
                item.members = if item.starts_with("typedef") { inside } else { Vec::new() };
            }
            open_brackets += line.matches('(').count();
            open_brackets = open_brackets.saturating_sub(line.matches(')').count());
            if open_brackets == 0 {
                found.push(std::mem::take(&mut item));
            }
        }
    }
    found
}

fn is_scaffolding(line: &str) -> bool {
    line.starts_with(['#', '/']) || line.contains("extern \"C\"")
}

fn add_section<'a>(page: &mut Roff, title: &str, items: impl Iterator<Item = &'a Item<'a>>) {
    page.control("SH", [title]);
    items.for_each(|item| add_item(page, item));
}

fn add_item(page: &mut Roff, item: &Item) {
    page.control("PP", []).control("na", []).control("nh", []);
    page.text([bold(item.code.join(" "))]).control("RS", ["4"]).control("ad", []);
    add_prose(page, &item.comment);
    item.members.iter().for_each(|member| add_item(page, member));
    page.control("RE", []);
}

fn add_prose(page: &mut Roff, lines: &[&str]) {
    let paragraphs = lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty());
    for (index, paragraph) in paragraphs.enumerate() {
        if index > 0 {
            page.control("PP", []);
        }
        // Every other piece is between backticks.
        let text = paragraph.join(" ");
        let pieces = text.split('`').enumerate();
        let styled = pieces.map(|(n, piece)| if n % 2 == 0 { roman(piece) } else { bold(piece) });
        page.text(styled.collect::<Vec<_>>());
    }
}
