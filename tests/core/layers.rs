//! Imports go one way: between the core's layers, and between the files of each crate.

use crate::support::project;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::read_to_string;
use std::path::{Path, PathBuf};
use syn::UseTree;
use syn::visit_mut::{self, VisitMut};

/// A module may use only the rows above its own.
const LAYERS: &[&[&str]] = &[
    &["base"],
    &["sys"],
    &["cache", "log"],
    &["settings"],
    &["limits"],
    &["procfs"],
    &["cgroup", "job"],
    &["reader"],
    &["queries", "ledger"],
    &["ergonomics", "events", "heap_guard", "report"],
];

/// The rules work on plain figures, so they need less than their row allows.
const USED_BY_LIMITS: [&str; 2] = ["base", "settings"];

fn row(module: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&module))
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// What follows each `crate::` outside comments and tests. A `{` hides what it imports, and so
/// counts as no module.
fn imports(source: &str) -> impl Iterator<Item = &str> {
    let product = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = product.lines().filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(|line| line.split("crate::").skip(1))
        .map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap())
}

#[test]
fn each_module_uses_only_the_layers_below_it() {
    let root = project().join("src");
    let (mut wrong, mut checked) = (Vec::new(), 0);
    for file in sources(&root) {
        let name = file.strip_prefix(&root).unwrap();
        let module = name.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        if module == "lib" || name.to_str().unwrap().ends_with("tests.rs") {
            continue;
        }
        let own = row(module).unwrap_or_else(|| panic!("{module} is in no layer"));
        for used in imports(&read_to_string(&file).unwrap()) {
            // Rust exports a macro at the crate's root, wherever it is defined.
            let used = if used == "plain_data" { "base" } else { used };
            let is_below = row(used).is_some_and(|row| row < own);
            if used != module
                && !(is_below && (module != "limits" || USED_BY_LIMITS.contains(&used)))
            {
                wrong.push(format!("{} uses crate::{used}", name.display()));
            }
            checked += 1;
        }
    }
    assert!(wrong.is_empty() && checked > 100, "{checked} imports: {wrong:#?}");
}

/// A module or an item, as its path from the crate's root.
type Name = Vec<String>;

/// What one file names, outside its tests.
#[derive(Default)]
struct Uses {
    /// What each `use` brings in, by the name it gets here. A glob is called `*`.
    aliases: Vec<(String, Name)>,
    /// The paths in the code and in private imports. A `pub use` only passes a name on.
    paths: Vec<Name>,
    /// The local variables so far, which can hide a module or an import.
    locals: BTreeSet<String>,
}

impl Uses {
    fn add(&mut self, tree: &UseTree, mut path: Name, is_private: bool) {
        let (alias, last) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add(&step.tree, path, is_private);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|it| self.add(it, path.clone(), is_private));
            }
            UseTree::Name(it) => (it.ident.to_string(), Some(&it.ident)),
            UseTree::Rename(it) => (it.rename.to_string(), Some(&it.ident)),
            UseTree::Glob(_) => ("*".into(), None),
        };
        path.extend(last.filter(|last| *last != "self").map(ToString::to_string));
        let alias = if alias == "self" { path.last().unwrap().clone() } else { alias };
        self.paths.extend(is_private.then(|| path.clone()));
        self.aliases.push((alias, path));
    }
}

impl VisitMut for Uses {
    fn visit_item_use_mut(&mut self, item: &mut syn::ItemUse) {
        self.add(&item.tree, Name::new(), matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_item_mod_mut(&mut self, item: &mut syn::ItemMod) {
        if item.ident != "tests" {
            let mut inner = Uses::default();
            visit_mut::visit_item_mod_mut(&mut inner, item);
            // The `super` of an inline module is this file.
            let outer = |path: Name| path[usize::from(path[0] == "super")..].to_vec();
            self.paths.extend(inner.paths.into_iter().map(outer));
        }
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        self.locals.insert(binding.ident.to_string());
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        if !path.get_ident().is_some_and(|name| self.locals.contains(&name.to_string())) {
            self.paths.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        }
        visit_mut::visit_path_mut(self, path);
    }

    /// A macro's arguments have no known syntax, so anything with a `::` counts as a path.
    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let text = call.tokens.to_string().replace(" :: ", "::");
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
        let paths = words.filter(|word| word.contains("::"));
        self.paths.extend(paths.map(|path| path.split("::").map(String::from).collect()));
    }

    fn visit_visibility_mut(&mut self, _: &mut syn::Visibility) {}
}

/// The module of each file under `root`, but for the files of tests.
fn modules(root: &Path) -> BTreeMap<Name, Uses> {
    let is_product = |file: &PathBuf| {
        let name = file.to_str().unwrap();
        name.ends_with(".rs") && !name.ends_with("tests.rs")
    };
    let read = |file: PathBuf| {
        let mut uses = Uses::default();
        uses.visit_file_mut(&mut syn::parse_file(&read_to_string(&file).unwrap()).unwrap());
        let path = file.strip_prefix(root).unwrap().with_extension("");
        let parts = path.iter().map(|part| part.to_str().unwrap().to_owned());
        (parts.filter(|part| !["mod", "lib", "main"].contains(&part.as_str())).collect(), uses)
    };
    sources(root).into_iter().filter(is_product).map(read).collect()
}

/// The modules that define what `path` means in `from`, through any number of re-exports. There are
/// several where each system has its own.
fn definers(modules: &BTreeMap<Name, Uses>, from: &[String], path: &[String]) -> Vec<Name> {
    let Some((first, rest)) = path.split_first() else { return vec![from.to_vec()] };
    let child = [from, &path[..1]].concat();
    let aliases =
        modules[from].aliases.iter().filter(|(name, to)| name == first && to[0] != *first);
    match first.as_str() {
        "crate" => definers(modules, &[], rest),
        "super" => definers(modules, &from[..from.len() - 1], rest),
        "self" => definers(modules, from, rest),
        _ if modules.contains_key(&child) => definers(modules, &child, rest),
        _ if aliases.clone().next().is_none() => vec![from.to_vec()],
        _ => aliases.flat_map(|(_, to)| definers(modules, from, &[to, rest].concat())).collect(),
    }
}

/// The shortest circle of imports through each file under `root` that is in one.
fn circles(root: &Path) -> BTreeSet<String> {
    let modules = modules(root);
    let imported = |from: &Name| -> BTreeSet<Name> {
        let all = modules[from].paths.iter().flat_map(|path| definers(&modules, from, path));
        all.filter(|to| to != from).collect()
    };
    let circle = |start: &Name| {
        let (mut ways, mut seen) = (VecDeque::from([vec![start.clone()]]), BTreeSet::new());
        while let Some(mut way) = ways.pop_front() {
            let next = imported(way.last().unwrap());
            if next.contains(start) {
                let first = way.iter().position(|it| Some(it) == way.iter().min()).unwrap();
                way.rotate_left(first);
                let names: Vec<_> = way.iter().map(|it| format!("/{}", it.join("/"))).collect();
                return Some(format!("{} -> {}", names.join(" -> "), names[0]));
            }
            let unseen = next.into_iter().filter(|it| seen.insert(it.clone()));
            ways.extend(unseen.map(|it| [&way[..], &[it]].concat()));
        }
        None
    };
    modules.keys().filter_map(circle).collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let crates = [".", "capi", "cli", "preload", "malloc-guard", "interpose"];
    let found = crates.map(|name| (name, circles(&project().join(name).join("src"))));
    let found: Vec<_> = found.iter().filter(|(_, circles)| !circles.is_empty()).collect();
    assert!(found.is_empty(), "{found:#?}");
}
