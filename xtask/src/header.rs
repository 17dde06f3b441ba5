//! The declarations and comments of the header, as `capi/header.rs` lays it out.

/// The version of an entry whose comment names none.
const FIRST_VERSION: &str = "0.1.0";

pub struct Header<'a> {
    pub(crate) introduction: Vec<String>,
    pub(crate) functions: Vec<Item<'a>>,
    pub(crate) types: Vec<Item<'a>>,
    pub(crate) macros: Vec<Item<'a>>,
}

/// A macro, type or function, or a member of a type.
#[derive(Default)]
pub struct Item<'a> {
    /// The comment, without its `Since` line.
    pub paragraphs: Vec<String>,
    /// The version that added it, if the comment says.
    pub since: Option<&'a str>,
    pub code: String,
    pub members: Vec<Item<'a>>,
}

impl<'a> Header<'a> {
    pub fn parse(text: &'a str) -> anyhow::Result<Self> {
        let mut lines = text.lines().map(str::trim);
        // The first paragraph is the title and the licence.
        let (introduction, _) = comment(&mut lines.by_ref().skip_while(|line| *line != "*"));
        let (types, others): (_, Vec<_>) = items(&mut lines).into_iter().partition(Item::is_type);
        let (macros, mut functions): (_, Vec<_>) =
            others.into_iter().partition(|item| item.code.starts_with("#define"));
        functions.retain(|item| item.code.contains('('));
        anyhow::ensure!(!functions.is_empty(), "no function is declared");
        Ok(Self { introduction, functions, types, macros })
    }

    /// The code of each entry and member that has no text.
    pub(crate) fn undocumented(&self) -> Vec<&str> {
        let entries = self.functions.iter().chain(&self.types).chain(&self.macros);
        let all = entries.flat_map(|entry| std::iter::once(entry).chain(&entry.members));
        all.filter(|item| item.paragraphs.is_empty()).map(|item| item.code.as_str()).collect()
    }
}

impl Item<'_> {
    fn is_type(&self) -> bool {
        self.code.starts_with("typedef")
    }

    pub fn function_name(&self) -> &str {
        self.code.split('(').next().and_then(|it| it.rsplit([' ', '*']).next()).unwrap_or_default()
    }

    /// The version that added an entry. A member without a `since` is as old as its type.
    pub fn version(&self) -> &str {
        self.since.unwrap_or(FIRST_VERSION)
    }
}

/// The paragraphs up to the end of a block comment, and the version of a final `Since 1.2.3.`
fn comment<'a>(lines: &mut impl Iterator<Item = &'a str>) -> (Vec<String>, Option<&'a str>) {
    let inside = lines.take_while(|line| *line != "*/");
    let mut text: Vec<_> = inside.map(|line| line.trim_start_matches('*').trim_start()).collect();
    let since = text.last_mut().and_then(|line| {
        let (before, version) = line.strip_suffix('.')?.rsplit_once("Since ")?;
        version.split('.').all(|part| part.parse::<u32>().is_ok()).then(|| {
            *line = before.trim_end();
            version
        })
    });
    let paragraphs = text.split(|line| line.is_empty()).filter(|lines| !lines.is_empty());
    (paragraphs.map(|lines| lines.join(" ")).collect(), since)
}

/// The items up to the end of the file, or of the type whose members they are.
fn items<'a>(lines: &mut impl Iterator<Item = &'a str>) -> Vec<Item<'a>> {
    let (mut found, mut item) = (Vec::new(), Item::default());
    let mut open_brackets = 0;
    while let Some(line) = lines.next() {
        if line == "/**" {
            (item.paragraphs, item.since) = comment(lines);
        } else if let Some(text) = line.strip_prefix("/** ").and_then(|it| it.strip_suffix(" */")) {
            (item.paragraphs, item.since) = comment(&mut std::iter::once(text));
        } else if line == "/*" {
            // A topic's heading.
            comment(lines);
        } else if line.starts_with('}') && !is_scaffolding(line) {
            break;
        } else if !(line.is_empty() || is_scaffolding(line)) {
            if !item.code.is_empty() {
                item.code.push(' ');
            }
            item.code += line.trim_end_matches(" {");
            if line.ends_with('{') {
                let inside = items(lines);
                // An inline function's statements are no members.
                item.members = if item.is_type() { inside } else { Vec::new() };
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
    // The include guard is the one macro without a value.
    let is_constant = line.strip_prefix("#define ").is_some_and(|rest| rest.contains(' '));
    line.starts_with(['#', '/']) && !is_constant || line.contains("extern \"C\"")
}
