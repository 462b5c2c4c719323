//! Which modules of a crate use which, read from its source.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use syn::{
    UseTree,
    visit::{self, Visit},
};

/// The segments of a path. A module's path starts below its crate's root, which is empty.
type Segments = Vec<String>;

/// For each module, the siblings that it or any of its children uses.
pub(super) struct Graph(BTreeMap<Segments, BTreeSet<Segments>>);

#[derive(Default)]
struct Module {
    /// The modules that it declares in files of their own, but for its tests.
    children: Vec<String>,
    /// What each imported name stands for.
    imports: BTreeMap<String, Segments>,
    paths: Vec<Segments>,
}

struct Crate(BTreeMap<Segments, Module>);

impl Graph {
    /// Reads the crate whose `lib.rs` is in `src`.
    pub(super) fn of(src: &Path) -> Self {
        let mut source = Crate(BTreeMap::new());
        source.load(src, Vec::new());
        let mut graph: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (user, module) in &source.0 {
            for used in module.paths.iter().filter_map(|path| source.owner(user, path)) {
                let shared = user.iter().zip(&used).take_while(|(a, b)| a == b).count();
                // A parent and its child may use each other.
                if shared < user.len() && shared < used.len() {
                    graph
                        .entry(user[..=shared].to_vec())
                        .or_default()
                        .insert(used[..=shared].to_vec());
                }
            }
        }
        Self(graph)
    }

    /// Whether `user` uses `used`, directly or through others.
    pub(super) fn reaches(&self, user: &[String], used: &[String]) -> bool {
        let (mut seen, mut queue) = (BTreeSet::new(), vec![user]);
        while let Some(module) = queue.pop() {
            let next = self.0.get(module).into_iter().flatten().map(Vec::as_slice);
            queue.extend(next.filter(|it| seen.insert(*it)));
        }
        seen.contains(used)
    }

    /// Each use that is part of a circle, as `a -> b`.
    pub(super) fn circles(&self) -> Vec<String> {
        let uses = self.0.iter().flat_map(|(user, all)| all.iter().map(move |used| (user, used)));
        uses.filter(|(user, used)| self.reaches(used, user))
            .map(|(user, used)| format!("{} -> {}", user.join("::"), used.join("::")))
            .collect()
    }
}

impl Crate {
    fn load(&mut self, src: &Path, name: Segments) {
        let file = if name.is_empty() { "lib".into() } else { name.join("/") };
        let code = fs::read_to_string(src.join(&file).with_extension("rs"))
            .unwrap_or_else(|error| panic!("{file}.rs in {}: {error}", src.display()));
        let mut module = Module::default();
        module.visit_file(&syn::parse_file(&code).unwrap());
        for child in &module.children {
            self.load(src, [&name[..], std::slice::from_ref(child)].concat());
        }
        self.0.insert(name, module);
    }

    /// The module that defines what `path` names in `module`, through any re-exports. `None` if that
    /// is in another crate.
    fn owner(&self, module: &[String], path: &[String]) -> Option<Segments> {
        let mut at = module.to_vec();
        for (index, segment) in path.iter().enumerate() {
            let here = &self.0[&at];
            match segment.as_str() {
                "crate" => at.clear(),
                "super" => drop(at.pop()),
                "self" => {}
                _ if here.children.contains(segment) => at.push(segment.clone()),
                // The `use` that brought this name into scope is counted by itself.
                _ if index == 0 => return None,
                _ => {
                    let Some(import) = here.imports.get(segment) else { break };
                    return self.owner(&at, import);
                }
            }
        }
        Some(at)
    }
}

impl Module {
    fn import(&mut self, mut path: Segments, tree: &UseTree) {
        let (last, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(path, &step.tree);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(path.clone(), tree));
            }
            UseTree::Glob(_) => return self.paths.push(path),
            UseTree::Name(it) => (&it.ident, &it.ident),
            UseTree::Rename(it) => (&it.ident, &it.rename),
        };
        path.push(last.to_string());
        self.imports.insert(name.to_string(), path.clone());
        self.paths.push(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.content.is_none() && item.ident != "tests" {
            self.children.push(item.ident.to_string());
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(Vec::new(), &item.tree);
    }

    /// `pub(super)` names a module without using it.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        // A path of one segment is a local name, even if a module is called the same.
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}

#[test]
fn a_circle_is_found_through_children_and_re_exports() {
    let src = tempfile::tempdir().unwrap();
    fs::create_dir(src.path().join("a")).unwrap();
    for (file, code) in [
        ("lib.rs", "mod a; mod b; mod c; pub use b::{B as Renamed}; struct Root;"),
        ("a.rs", "mod child; struct A(child::Child);"),
        ("a/child.rs", "use super::A; use crate::{Renamed, Root}; struct Child;"),
        ("b.rs", "struct B(crate::a::A, crate::c::C);"),
        ("c.rs", "use crate::Root; pub(crate) struct C;"),
    ] {
        fs::write(src.path().join(file), code).unwrap();
    }
    assert_eq!(Graph::of(src.path()).circles(), ["a -> b", "b -> a"]);
}
