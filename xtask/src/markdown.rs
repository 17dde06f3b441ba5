//! The tables of `docs/c-reference.md`.

use crate::header::{Header, Item};
use anyhow::{Context, ensure};

/// What comes before this line is written by hand.
const MARKER: &str = "<!-- `make header` writes the rest, from the comments in capi/src. -->\n";

/// `page` with the header's entries in place of its own. All must have a text.
pub fn update(page: &str, header: &Header) -> anyhow::Result<String> {
    let undocumented = header.undocumented();
    ensure!(undocumented.is_empty(), "these need a doc comment:\n  {}", undocumented.join("\n  "));
    let (introduction, _) = page.split_once(MARKER).with_context(|| format!("no line {MARKER}"))?;

    let mut functions: Vec<_> = header.functions.iter().collect();
    functions.sort_by_key(|function| function.function_name());
    let mut page = format!("{introduction}{MARKER}\n## Functions\n");
    page += &table("call", functions, None);
    page += "\n## Macros\n";
    page += &table("macro", &header.macros, None);
    page += "\n## Types\n";
    for entry in &header.types {
        let (name, version) = (code(entry), entry.version());
        page += &format!("\n### `{name}`\n\n{} Since {version}.\n", text(entry));
        if !entry.members.is_empty() {
            page += &table("member", &entry.members, Some(version));
        }
    }
    Ok(page)
}

fn table<'a>(
    kind: &str,
    items: impl IntoIterator<Item = &'a Item<'a>>,
    version_of_type: Option<&str>,
) -> String {
    let row = |item: &Item| {
        let version = item.since.or(version_of_type).unwrap_or(item.version());
        let [code, text] = [code(item), text(item)].map(|cell| cell.replace('|', "\\|"));
        format!("| `{code}` | {text} | {version} |\n")
    };
    let rows: String = items.into_iter().map(row).collect();
    format!("\n| {kind} | meaning | since |\n| --- | --- | --- |\n{rows}")
}

/// The declaration without the words that a reader does not need.
fn code(item: &Item) -> String {
    let code = item.code.trim_end_matches([';', ',']);
    let noise = ["#define ", "typedef ", "struct ", "enum "];
    noise.iter().fold(code.to_owned(), |code, word| code.replace(word, ""))
}

/// The comment on one line. Outside backticks, nothing in it is markup.
fn text(item: &Item) -> String {
    let escape = |piece: &str| piece.replace('*', "\\*").replace('<', "\\<").replace(" _", " \\_");
    let line = item.paragraphs.join(" ");
    let pieces = line.split('`').enumerate();
    let pieces = pieces.map(|(n, piece)| if n % 2 == 0 { escape(piece) } else { piece.to_owned() });
    pieces.collect::<Vec<_>>().join("`")
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "/* title
         *
         * introduction
         */
        #define GUARD
        /*
         * A topic
         */
        /**
         * Old, a|b <c>.
         */
        int old(int first,
                int second);
        /**
         * A type.
         *
         * Since 0.2.0.
         */
        typedef struct thing {
          /**
           * As old as it.
           */
          int first;
          /** Newer. Since 0.3.0. */
          int second;
        } thing;";

    fn page_of(header: &str) -> anyhow::Result<String> {
        update(&format!("kept\n{MARKER}replaced"), &Header::parse(header)?)
    }

    #[test]
    fn each_entry_has_the_version_that_added_it() {
        let page = page_of(HEADER).unwrap();
        assert!(page.starts_with("kept\n") && !page.contains("replaced"), "{page}");
        for line in [
            r"| `int old(int first, int second)` | Old, a\|b \<c>. | 0.1.0 |",
            "A type. Since 0.2.0.",
            "| `int first` | As old as it. | 0.2.0 |",
            "| `int second` | Newer. | 0.3.0 |",
        ] {
            assert!(page.lines().any(|it| it == line), "{line} is not in:\n{page}");
        }
    }

    #[test]
    fn whatever_lacks_a_text_is_named() {
        for (old, new, named) in [
            ("} thing;", "int bare;\n} thing;", "int bare;"),
            ("Newer. ", "", "int second;"),
            ("#define GUARD", "#define BARE 1", "#define BARE 1"),
            ("#define GUARD", "void bare(void);", "void bare(void);"),
        ] {
            let error = page_of(&HEADER.replace(old, new)).unwrap_err().to_string();
            assert_eq!(error, format!("these need a doc comment:\n  {named}"));
        }
    }
}
