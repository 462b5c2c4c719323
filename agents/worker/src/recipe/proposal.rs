//! A first recipe for a folder, from its manifests and lock files.

use std::{fs, path::Path};

use serde_json::Value;
use toml_edit::{Array, DocumentMut, value};

/// The script that `npm init` writes, which only fails.
const NO_TESTS: &str = "no test specified";

struct Toolchain {
    /// The file in the project's own folder.
    manifest: &'static str,
    /// The file there or in a folder above, as in a monorepo. `None` fits a project that has no other.
    lock: Option<&'static str>,
    setup: &'static str,
    test: &'static str,
}

/// For each manifest, the first row that fits counts.
const TOOLCHAINS: [Toolchain; 7] = [
    Toolchain::new(
        "package.json",
        Some("pnpm-lock.yaml"),
        "pnpm install --frozen-lockfile",
        "pnpm test",
    ),
    Toolchain::new("package.json", Some("package-lock.json"), "npm ci", "npm test"),
    Toolchain::new("package.json", None, "npm install --no-package-lock", "npm test"),
    Toolchain::new("Cargo.toml", Some("Cargo.lock"), "cargo fetch --locked", "cargo test"),
    Toolchain::new("Cargo.toml", None, "cargo fetch", "cargo test"),
    Toolchain::new("pyproject.toml", Some("uv.lock"), "uv sync --locked", "uv run pytest"),
    Toolchain::new("go.mod", None, "go mod download", "go test ./..."),
];
/// With one of these, npm would install other versions than the project has locked.
const OTHER_NODE_LOCKS: [&str; 3] = ["yarn.lock", "bun.lock", "bun.lockb"];

#[derive(Debug, Default, PartialEq)]
pub struct Proposal {
    pub providers: Vec<String>,
    pub setup: Option<String>,
    pub check: Option<String>,
    pub allow: Vec<String>,
}

impl Proposal {
    /// `top` is the top of the checkout that holds `dir`.
    pub fn for_folder(dir: &Path, top: &Path) -> Self {
        let find = |name: &str| {
            let folders = dir.ancestors().take_while(|folder| folder.starts_with(top));
            folders.map(|folder| folder.join(name)).find(|path| path.is_file())
        };
        let has_other_node_lock = OTHER_NODE_LOCKS.into_iter().any(|name| find(name).is_some());
        let mut found: Vec<_> = TOOLCHAINS
            .iter()
            .filter(|it| dir.join(it.manifest).is_file())
            .filter(|it| match it.lock {
                Some(lock) => find(lock).is_some(),
                None => it.manifest != "package.json" || !has_other_node_lock,
            })
            .collect();
        found.dedup_by_key(|it| it.manifest);

        let has_tests = |toolchain: &&&Toolchain| match toolchain.manifest {
            "package.json" => has_test_script(&read(&dir.join(toolchain.manifest))),
            "pyproject.toml" => {
                find("uv.lock").is_some_and(|it| read(&it).contains("name = \"pytest\""))
            }
            _ => true,
        };
        let setups: Vec<_> = found.iter().map(|it| it.setup).collect();
        let tests: Vec<_> = found.iter().filter(has_tests).map(|it| it.test).collect();
        let in_turn = |lines: &[&str]| (!lines.is_empty()).then(|| lines.join(" && "));
        Self {
            providers: Vec::new(),
            setup: in_turn(&setups),
            check: in_turn(&tests),
            allow: tests.iter().map(|it| format!("{} *", it.trim_end_matches(" ./..."))).collect(),
        }
    }

    pub fn to_toml(&self) -> String {
        let mut document = DocumentMut::new();
        if !self.providers.is_empty() {
            document["providers"] = value(Array::from_iter(&self.providers));
        }
        for (key, line) in [("setup", &self.setup), ("check", &self.check)] {
            if let Some(line) = line {
                document[key] = value(line);
            }
        }
        if !self.allow.is_empty() {
            document["allow"] = value(Array::from_iter(&self.allow));
        }
        let hint = "# check = \"make test\"  # Without a check, changes come back unchecked.\n";
        format!("{document}{}", if self.check.is_none() { hint } else { "" })
    }
}

impl Toolchain {
    const fn new(
        manifest: &'static str,
        lock: Option<&'static str>,
        setup: &'static str,
        test: &'static str,
    ) -> Self {
        Self { manifest, lock, setup, test }
    }
}

fn has_test_script(package: &str) -> bool {
    let package: Value = serde_json::from_str(package).unwrap_or_default();
    package["scripts"]["test"].as_str().is_some_and(|script| !script.contains(NO_TESTS))
}

/// A file that cannot be read says nothing.
fn read(path: &Path) -> String {
    bridge_text::decode(&fs::read(path).unwrap_or_default()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recipe::parse;

    const TESTED: &str = "\u{feff}{\"scripts\": {\"test\": \"vitest\"}}\r\n";

    fn propose(files: &[(&str, &str)]) -> String {
        let top = tempfile::tempdir().unwrap();
        fs::create_dir(top.path().join("api")).unwrap();
        files.iter().for_each(|(name, text)| fs::write(top.path().join(name), text).unwrap());
        let text = Proposal::for_folder(&top.path().join("api"), top.path()).to_toml();
        let recipe = parse::recipe(&text).unwrap();
        format!("{} | {}", recipe.setup.unwrap_or_default(), recipe.check.unwrap_or_default())
    }

    #[test]
    fn each_toolchain_is_known_by_its_manifest_and_the_nearest_lock_file() {
        let untested = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
        let cases: [(&[_], _); 10] = [
            (&[("api/package.json", TESTED), ("api/package-lock.json", "")], "npm ci | npm test"),
            (&[("api/package.json", untested), ("package-lock.json", "")], "npm ci | "),
            (
                &[("api/package.json", TESTED), ("pnpm-lock.yaml", "")],
                "pnpm install --frozen-lockfile | pnpm test",
            ),
            (&[("api/package.json", TESTED)], "npm install --no-package-lock | npm test"),
            (&[("api/package.json", TESTED), ("yarn.lock", "")], " | "),
            (
                &[("api/Cargo.toml", ""), ("Cargo.lock", ""), ("package-lock.json", "")],
                "cargo fetch --locked | cargo test",
            ),
            (
                &[("api/pyproject.toml", ""), ("uv.lock", "name = \"pytest\"")],
                "uv sync --locked | uv run pytest",
            ),
            (&[("api/pyproject.toml", ""), ("uv.lock", "")], "uv sync --locked | "),
            (
                &[("api/go.mod", ""), ("api/Cargo.toml", "")],
                "cargo fetch && go mod download | cargo test && go test ./...",
            ),
            (&[("go.mod", "")], " | "),
        ];
        for (files, proposed) in cases {
            assert_eq!(propose(files), proposed, "{files:?}");
        }
    }
}
