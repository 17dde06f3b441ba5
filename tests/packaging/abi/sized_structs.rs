//! Structs that carry their size. A program keeps working when the library's have grown.

use super::{Facts, header};
use crate::packaging::support::*;
use quote::ToTokens;
use std::fs;
use std::path::Path;
use syn::visit_mut::{self, VisitMut};

/// Runs `sized_structs.c`, compiled against today's header, with the library in `directory`.
fn least_sizes(directory: &Path) -> String {
    let (work, tree) = (scratch(), container());
    let mut compiler = c_compiler(false);
    compiler.arg("-I").arg(project().join("c-tests")).arg(program("sized_structs.c"));
    compiler.arg(artefact("liboslimits.so")).current_dir(work.path()).stdout_text();
    let mut run = command(work.path().join("a.out"));
    run.env("LD_LIBRARY_PATH", directory).env("OSLIMITS_ROOT", tree.path()).stdout_text()
}

pub fn facts() -> Facts {
    let fact = |line: &str| format!("struct {}", line.replace(' ', " least size "));
    least_sizes(&artefact("")).lines().map(fact).collect()
}

/// Gives each of the named structs one more member, in its definition and wherever one is made.
struct Grower<'a> {
    structs: &'a [&'a str],
    grown: usize,
    /// What `Self` stands for.
    own_type: String,
}

impl Grower<'_> {
    fn grows(&self, name: impl ToTokens) -> bool {
        let name = name.to_token_stream().to_string();
        self.structs.contains(&if name == "Self" { &self.own_type } else { &name }.as_str())
    }
}

impl VisitMut for Grower<'_> {
    fn visit_item_struct_mut(&mut self, item: &mut syn::ItemStruct) {
        if let (true, syn::Fields::Named(members)) = (self.grows(&item.ident), &mut item.fields) {
            members.named.push(syn::parse_quote!(pub later: u64));
            self.grown += 1;
        }
    }

    fn visit_item_impl_mut(&mut self, item: &mut syn::ItemImpl) {
        self.own_type = item.self_ty.to_token_stream().to_string();
        visit_mut::visit_item_impl_mut(self, item);
    }

    fn visit_expr_struct_mut(&mut self, value: &mut syn::ExprStruct) {
        if self.grows(&value.path) && value.rest.is_none() {
            value.fields.push(syn::parse_quote!(later: u64::MAX));
        }
        visit_mut::visit_expr_struct_mut(self, value);
    }

    /// syn does not parse a macro's body.
    fn visit_macro_mut(&mut self, body: &mut syn::Macro) {
        let grow = |text: String, name| {
            text.replace(&format!("{name} {{"), &format!("{name} {{ later: u64::MAX,"))
        };
        body.tokens = self.structs.iter().fold(body.tokens.to_string(), grow).parse().unwrap();
    }
}

/// Builds into `directory` a library in which all the `structs` have grown.
fn build_a_later_release(directory: &Path, structs: &[&str]) {
    let mut grower = Grower { structs, grown: 0, own_type: String::new() };
    let source = project().join("capi/src");
    for name in listing(&source, "%P").iter().filter(|name| name.ends_with(".rs")) {
        let mut file = syn::parse_file(&fs::read_to_string(source.join(name)).unwrap()).unwrap();
        grower.visit_file_mut(&mut file);
        write(&directory.join(name), &file.to_token_stream().to_string());
    }
    assert_eq!(grower.grown, structs.len());
    let mut rustc = command("rustc");
    rustc.args(
        "lib.rs --edition=2024 --crate-type=cdylib -Cpanic=abort -Clto -Copt-level=1".split(' '),
    );
    rustc.arg(format!("--extern=oslimits={}", artefact("liboslimits.rlib").display()));
    rustc.arg("-L").arg(artefact("deps")).args(["-o", "liboslimits.so.0"]);
    rustc.current_dir(directory).stdout_text();
}

#[test]
fn a_program_with_smaller_structs_than_the_librarys_works() {
    let (facts, later) = (header::facts(&header::text()), scratch());
    let (structs, today) = (header::sized_structs(&facts), least_sizes(&artefact("")));
    for name in &structs {
        assert!(today.contains(&format!("{name} ")), "add {name} to programs/sized_structs.c");
    }
    build_a_later_release(later.path(), &structs);
    assert_eq!(least_sizes(later.path()), today);
}
