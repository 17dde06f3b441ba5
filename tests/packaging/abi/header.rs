//! What the header promises, as libclang and the preprocessor read it.

use super::Facts;
use crate::packaging::support::*;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};

pub fn text() -> String {
    std::fs::read_to_string(project().join("include/oslimits.h")).unwrap()
}

pub fn facts(header: &str) -> Facts {
    let directory = scratch();
    let file = directory.path().join("oslimits.h");
    write(&file, header);
    let mut facts = declarations(&file);
    let macros = c_compiler(false).args(["-E", "-dM"]).arg(&file).stdout_text();
    for definition in macros.lines().filter_map(|line| line.strip_prefix("#define OSLIMITS_")) {
        let (name, value) = definition.split_once(' ').unwrap();
        let is_constant =
            !matches!(name, "H" | "VERSION_MAJOR" | "VERSION_MINOR" | "VERSION_PATCH");
        let value = if is_constant { format!(" = {value}") } else { String::new() };
        facts.insert(format!("macro OSLIMITS_{name}{value}"));
    }
    facts
}

/// The structs whose first member is their size.
pub fn sized_structs(facts: &Facts) -> Vec<&str> {
    let members = facts.iter().filter_map(|fact| fact.strip_prefix("member "));
    members.filter_map(|member| member.strip_suffix(".size at 0")).collect()
}

fn declarations(header: &std::path::Path) -> Facts {
    let builder =
        bindgen::builder().header(header.to_str().unwrap()).allowlist_file(".*/oslimits.h");
    // bindgen would pass over the inline functions.
    let builder = builder.clang_args(["-Dstatic=", "-D__inline="]).rustified_enum(".*");
    let rust =
        builder.generate_comments(false).formatter(bindgen::Formatter::None).generate().unwrap();
    let mut collector = Collector::default();
    collector.visit_file_mut(&mut syn::parse_file(&rust.to_string()).unwrap());

    let mut facts = collector.0;
    // These may grow. Their least sizes come from the library.
    let sized: Vec<_> =
        sized_structs(&facts).iter().map(|name| format!("struct {name} size ")).collect();
    facts.retain(|fact| !sized.iter().any(|start| fact.starts_with(start)));
    facts
}

/// Rust without its paths, and with few spaces.
fn short(code: impl ToTokens) -> String {
    let mut text = code.to_token_stream().to_string();
    for noise in [":: std :: os :: raw :: ", ":: std :: option :: ", "unsafe extern \"C\" "] {
        text = text.replace(noise, "");
    }
    let tight = [
        (" ,", ","),
        (",)", ")"),
        ("* ", "*"),
        (" (", "("),
        (" < ", "<"),
        (" >", ">"),
        (" ;", ";"),
    ];
    tight
        .iter()
        .fold(text, |text, (loose, tight)| text.replace(loose, tight))
        .replace("usize]", "]")
}

#[derive(Default)]
struct Collector(Facts);

impl VisitMut for Collector {
    /// The names of a callback's parameters are no part of the ABI.
    fn visit_bare_fn_arg_mut(&mut self, parameter: &mut syn::BareFnArg) {
        parameter.name = None;
        visit_mut::visit_bare_fn_arg_mut(self, parameter);
    }

    fn visit_foreign_item_fn_mut(&mut self, function: &mut syn::ForeignItemFn) {
        visit_mut::visit_foreign_item_fn_mut(self, function);
        let syn::Signature { ident, inputs, variadic, output, .. } = &function.sig;
        let types = inputs.iter().map(|input| match input {
            syn::FnArg::Typed(parameter) => short(&parameter.ty),
            receiver => short(receiver),
        });
        let types = types.chain(variadic.iter().map(short)).collect::<Vec<_>>().join(", ");
        self.0.insert(format!("function {ident}({types}) {}", short(output)).trim_end().into());
    }

    fn visit_item_type_mut(&mut self, alias: &mut syn::ItemType) {
        visit_mut::visit_item_type_mut(self, alias);
        self.0.insert(format!("typedef {} = {}", alias.ident, short(&alias.ty)));
    }

    fn visit_item_enum_mut(&mut self, item: &mut syn::ItemEnum) {
        let values =
            item.variants.iter().map(|value| format!("enum {}.{}", item.ident, short(value)));
        self.0.extend(values);
    }

    fn visit_item_struct_mut(&mut self, item: &mut syn::ItemStruct) {
        visit_mut::visit_item_struct_mut(self, item);
        for member in &item.fields {
            self.0.insert(format!(
                "member {}.{} is {}",
                item.ident,
                short(&member.ident),
                short(&member.ty)
            ));
        }
    }

    /// bindgen gives each size and offset as `["Size of name"][size_of::<name>() - 8usize]`.
    fn visit_expr_index_mut(&mut self, check: &mut syn::ExprIndex) {
        let syn::Expr::Binary(difference) = &*check.index else { return };
        let (label, bytes) = (short(&check.expr), short(&difference.right).replace("usize", ""));
        self.0.insert(
            match label.trim_matches(['[', '"', ']']).split(' ').collect::<Vec<_>>()[..] {
                ["Size", "of", name] => format!("struct {name} size {bytes}"),
                ["Alignment", "of", name] => format!("struct {name} alignment {bytes}"),
                ["Offset", "of", "field:", member] => {
                    format!("member {} at {bytes}", member.replace("::", "."))
                }
                _ => panic!("bindgen has a new kind of check: {label}"),
            },
        );
    }
}

/// A member that later took the place of padding would read an older program's garbage.
#[test]
fn no_struct_has_padding() {
    let header = project().join("include/oslimits.h");
    c_compiler(false).args(["-fsyntax-only", "-Wpadded"]).arg(header).stdout_text();
}
