//! The code against ARCHITECTURE.md: what may depend on what, and that the map has every crate.

mod modules;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use regex::Regex;
use serde_json::Value;

use self::modules::Graph;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each crate's directory, with the crates of ours that it may use, by their directories' last parts.
/// The binaries at the root may use any.
const MAY_USE: &[(&str, &str)] = &[
    ("crates/access", ""),
    ("crates/disk", ""),
    ("crates/text", ""),
    ("crates/process", "text"),
    ("crates/protocol", "text"),
    ("crates/llm", "protocol text"),
    ("crates/providers", "disk process text"),
    ("crates/workspace", "disk process protocol providers text"),
    ("crates/client", "disk protocol providers workspace"),
    ("server/core", "protocol text"),
    ("server", "access core disk llm protocol text"),
    ("client-proxy", "client disk llm protocol providers text workspace"),
    ("agents/gateway", "access client disk process protocol providers text"),
    ("agents/runtime", "access client disk llm process protocol providers text workspace"),
    ("agents/worker", "client disk process protocol providers runtime text workspace"),
    ("agents/service", "client disk process protocol providers server text worker"),
    ("bench", "process protocol support workspace"),
    ("tests/checker", "protocol"),
    ("tests/support", ""),
];

/// The crates that the rules are made of, and the only libraries that those may use.
const PURE_CRATES: [&str; 3] = ["crates/protocol", "crates/text", "server/core"];
const PURE_LIBRARIES: &str = "bytesize chrono encoding_rs humantime jsonrpsee-types serde serde-saphyr \
                              serde_json strsim strum thiserror utoipa uuid";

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

/// The `src` of every crate that is a part of the product.
fn source_dirs() -> Vec<PathBuf> {
    let dirs = crates()
        .into_iter()
        .map(|it| it.dir)
        .filter(|dir| !dir.starts_with("tests/") && dir != "bench");
    dirs.chain([String::new()]).map(|dir| Path::new(ROOT).join(dir).join("src")).collect()
}

/// The lines that match `pattern` in the product's code outside the crate `home`. Comments and tests
/// do not count.
fn uses_outside(home: &str, pattern: &str) -> Vec<String> {
    let (pattern, mut found) = (Regex::new(pattern).unwrap(), Vec::new());
    let mut paths = source_dirs();
    paths.retain(|dir| !dir.starts_with(Path::new(ROOT).join(home)));
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs") {
            let file = fs::read_to_string(&path).unwrap();
            let lines = file.lines().take_while(|line| *line != "mod tests {").map(str::trim);
            let matches = lines.filter(|line| !line.starts_with("//") && pattern.is_match(line));
            found.extend(matches.map(|line| format!("{}: {line}", path.display())));
        }
    }
    found
}

#[test]
fn crates_depend_on_each_other_only_as_the_table_allows() {
    for Crate { dir, uses, .. } in crates() {
        let row = MAY_USE.iter().find(|(name, _)| *name == dir);
        let (_, allowed) = row.unwrap_or_else(|| panic!("{dir}/ needs a row in MAY_USE"));
        for used in uses {
            let is_allowed =
                allowed.split(' ').any(|name| Path::new(&used).file_name().unwrap() == name);
            assert!(is_allowed, "{dir}/ must not depend on {used}/");
        }
    }
}

#[test]
fn the_rules_use_no_library_that_does_io() {
    let crates = crates();
    for dir in PURE_CRATES {
        for library in &crates.iter().find(|it| it.dir == dir).unwrap().libraries {
            assert!(
                PURE_LIBRARIES.split(' ').any(|name| name == library),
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
    let graph = Graph::of(&Path::new(ROOT).join("server/src"));
    for (depth, layer) in LAYERS.into_iter().enumerate() {
        for above in &LAYERS[..depth] {
            assert!(!graph.reaches(&[layer.into()], &[above.to_string()]), "{layer} uses {above}");
        }
    }
}

#[test]
fn no_modules_use_each_other_in_a_circle() {
    let circles = source_dirs().into_iter().map(|src| (Graph::of(&src).circles(), src));
    let circles: Vec<_> = circles.filter(|(uses, _)| !uses.is_empty()).collect();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn only_providers_tells_one_cli_from_another_or_knows_its_paths() {
    let pattern = r#"Provider::(Claude|Codex|Gemini|OpenCode|Qwen|Copilot|Pi)\b|["/]\.(claude|codex|gemini|opencode|qwen|copilot)|"(CLAUDE|CODEX|GEMINI)"#;
    assert_eq!(uses_outside("crates/providers", pattern), [""; 0]);
}

#[test]
fn only_disk_makes_a_path_canonical() {
    assert_eq!(uses_outside("crates/disk", r"canonicalize\("), [""; 0]);
}

#[test]
fn only_process_starts_a_child() {
    assert_eq!(
        uses_outside("crates/process", r"\.spawn\(\)|command\.(output|status)\(\)"),
        [""; 0]
    );
}

#[test]
fn only_workspace_runs_git() {
    assert_eq!(uses_outside("crates/workspace", r#"Command::new\("git"\)"#), [""; 0]);
}
