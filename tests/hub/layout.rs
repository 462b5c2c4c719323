//! The code against ARCHITECTURE.md: what may depend on what, and that the map has every crate.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each crate's directory, with those of the crates of ours that it may use. The binaries at the
/// root may use any.
const MAY_USE: &[(&str, &[&str])] = &[
    ("access", &[]),
    ("disk", &[]),
    ("process", &[]),
    ("protocol", &[]),
    ("llm", &["protocol"]),
    ("providers", &["disk"]),
    ("server/core", &["protocol"]),
    ("server", &["access", "disk", "llm", "protocol", "server/core"]),
    ("client", &["disk", "protocol"]),
    ("crates/workspace", &["disk", "process", "protocol"]),
    ("client-proxy", &["client", "crates/workspace", "disk", "llm", "protocol", "providers"]),
    ("agents/gateway", &["access", "client", "disk", "protocol", "providers"]),
    (
        "agents/runtime",
        &["access", "client", "crates/workspace", "disk", "llm", "process", "protocol"],
    ),
    (
        "agents/worker",
        &[
            "agents/runtime",
            "client",
            "crates/workspace",
            "disk",
            "process",
            "protocol",
            "providers",
        ],
    ),
];

/// The crates that the rules are made of, and the only libraries that those may use.
const PURE_CRATES: [&str; 2] = ["protocol", "server/core"];
const PURE_LIBRARIES: [&str; 8] =
    ["chrono", "humantime", "serde", "serde_json", "strsim", "thiserror", "utoipa", "uuid"];

/// The server's modules, of which each may use only those after it.
const LAYERS: [&str; 5] = ["transport", "operations", "hub", "writer", "store"];

struct Crate {
    /// From the root, which itself is "".
    dir: String,
    /// The directories of the crates of ours that it or its tests use.
    uses: Vec<String>,
    /// Without those that only its tests use.
    libraries: Vec<String>,
}

fn crates() -> Vec<Crate> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--format-version=1", "--no-deps", "--offline"]).current_dir(ROOT);
    let output = cargo.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();

    let from_root = |path: &Path| path.strip_prefix(ROOT).unwrap().to_str().unwrap().to_owned();
    let read = |package: &Value| {
        let manifest = Path::new(package["manifest_path"].as_str().unwrap());
        let (mut uses, mut libraries) = (Vec::new(), Vec::new());
        for dependency in package["dependencies"].as_array().unwrap() {
            match dependency["path"].as_str() {
                Some(path) => uses.push(from_root(Path::new(path))),
                None if dependency["kind"] == "dev" => {}
                None => libraries.push(dependency["name"].as_str().unwrap().to_owned()),
            }
        }
        Crate { dir: from_root(manifest.parent().unwrap()), uses, libraries }
    };
    let crates = metadata["packages"].as_array().unwrap().iter().map(read);
    crates.filter(|it| !it.dir.is_empty()).collect()
}

/// The files of a module of the server's.
fn files_of(module: &Path) -> Vec<PathBuf> {
    let mut files = vec![module.with_extension("rs")];
    for entry in fs::read_dir(module).into_iter().flatten() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|it| it == "rs") {
            files.extend(files_of(&path.with_extension("")));
        }
    }
    files
}

#[test]
fn crates_depend_on_each_other_only_as_the_table_allows() {
    for Crate { dir, uses, .. } in crates() {
        let row = MAY_USE.iter().find(|(name, _)| *name == dir);
        let (_, allowed) = row.unwrap_or_else(|| panic!("{dir}/ needs a row in MAY_USE"));
        for used in uses {
            assert!(allowed.contains(&&*used), "{dir}/ must not depend on {used}/");
        }
    }
}

#[test]
fn the_rules_use_no_library_that_does_io() {
    let crates = crates();
    for dir in PURE_CRATES {
        for library in &crates.iter().find(|it| it.dir == dir).unwrap().libraries {
            assert!(
                PURE_LIBRARIES.contains(&&**library),
                "{dir}/ depends on {library}; if that has no I/O or async, add it to PURE_LIBRARIES"
            );
        }
    }
}

#[test]
fn the_code_map_names_every_crate() {
    let map = fs::read_to_string(Path::new(ROOT).join("ARCHITECTURE.md")).unwrap();
    for Crate { dir, .. } in crates() {
        assert!(map.contains(&format!("| `{dir}/` |")), "ARCHITECTURE.md has no row for {dir}/");
    }
}

#[test]
fn no_layer_of_the_server_uses_one_above_it() {
    for (depth, layer) in LAYERS.iter().enumerate() {
        for file in files_of(&Path::new(ROOT).join("server/src").join(layer)) {
            let code = fs::read_to_string(&file).unwrap();
            for above in &LAYERS[..depth] {
                let is_used = code.contains(&format!("{above}::"));
                assert!(!is_used, "{} must not use `{above}`", file.display());
            }
        }
    }
}
