//! Writing a `.case` file.

use super::parse::{Case, FORMAT};
use std::io::{self, Write};

impl Case {
    /// Writes it in printable ASCII, with `expected` as its `expect` lines.
    pub fn write(&self, out: &mut impl Write, expected: &[(&str, u64)]) -> io::Result<()> {
        writeln!(out, "format {FORMAT}")?;
        let version = env!("CARGO_PKG_VERSION");
        writeln!(
            out,
            "# Captured by oslimits {version}. To replay: oslimits --replay FILE explain"
        )?;
        for (name, value) in expected {
            writeln!(out, "expect {name} {value}")?;
        }
        for (path, content) in &self.files {
            let text = content.as_deref().unwrap_or_default();
            let lines = text
                .split_inclusive(|&byte| byte == b'\n')
                .map(|line| line.strip_suffix(b"\n").unwrap_or(line));
            // A name that ends in a parenthesis could be mistaken for `(escaped)` or `(unreadable)`.
            let is_escaped =
                path.ends_with(b")") || lines.clone().chain([&path[..]]).any(is_fragile);
            let spell = |bytes: &[u8]| if is_escaped { escape(bytes) } else { bytes.to_vec() };
            let escaped = if is_escaped { " (escaped)" } else { "" };
            let unreadable = if content.is_none() { " (unreadable)" } else { "" };
            out.write_all(
                &[b"-- ", &spell(path)[..], escaped.as_bytes(), unreadable.as_bytes(), b" --\n"]
                    .concat(),
            )?;
            for line in lines {
                out.write_all(&[&spell(line)[..], b"\n"].concat())?;
            }
        }
        Ok(())
    }
}

/// Whether the byte at `index` might not survive an editor or a terminal, or might start a marker.
fn needs_escape(line: &[u8], index: usize) -> bool {
    match line[index] {
        b' ' | b'\t' => index + 1 == line.len(),
        b'-' => index == 0 && line.starts_with(b"-- "),
        byte => !byte.is_ascii_graphic(),
    }
}

fn is_fragile(line: &[u8]) -> bool {
    (0..line.len()).any(|index| needs_escape(line, index))
}

fn escape(line: &[u8]) -> Vec<u8> {
    let spell = |(index, &byte): (usize, &u8)| match byte {
        b'\\' => br"\\".to_vec(),
        _ if needs_escape(line, index) || byte == b')' && index + 1 == line.len() => {
            format!(r"\x{byte:02x}").into_bytes()
        }
        _ => vec![byte],
    };
    line.iter().enumerate().flat_map(spell).collect()
}

#[cfg(test)]
mod tests {
    use crate::case::Case;
    use proptest::prelude::*;
    use proptest::string::bytes_regex;

    fn case() -> impl Strategy<Value = Case> {
        let name = bytes_regex(
            r"(?s-u)[^/\x00.](-- | --| \(escaped\)| \(unreadable\)|\\x41|[^/\x00]){0,6}",
        )
        .unwrap();
        let content = bytes_regex(r"(?s-u)((-- | --|a|\\|\r| |.){0,5}\n){0,4}").unwrap();
        prop::collection::btree_map(name, prop::option::of(content), 1..5)
            .prop_map(|files| Case { files })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000,
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_files_survive_writing_and_an_editor(case in case()) {
            let mut written = Vec::new();
            case.write(&mut written, &[("processor_count", 1)]).unwrap();
            let text = String::from_utf8(written).unwrap();
            prop_assert_eq!(&Case::parse(text.as_bytes()).unwrap(), &case);
            let edited: String = text.lines().map(|line| format!("{}\r\n", line.trim_end())).collect();
            prop_assert_eq!(&Case::parse(edited.as_bytes()).unwrap(), &case);
            prop_assert_eq!(&Case::parse(text.replace('\n', " \t\n").as_bytes()).unwrap(), &case);
        }
    }
}
