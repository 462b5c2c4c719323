//! Whether a change alters what judges it. That goes by the files' names, so it is a hint and no proof.

use std::path::Path;

const TEST_FOLDERS: [&str; 8] =
    ["__snapshots__", "__tests__", "e2e", "spec", "specs", "test", "testdata", "tests"];
/// A file is a test if one of these is a word of its name, as in `orders.test.ts` or `test_orders.py`.
const TEST_WORDS: [&str; 4] = ["conftest", "spec", "test", "tests"];
/// The programs that take a check's real command from a file.
const RUNNERS: [(&[&str], &[&str]); 5] = [
    (&["npm", "pnpm", "yarn", "bun"], &["package.json"]),
    (&["make"], &["makefile", "gnumakefile"]),
    (&["just"], &["justfile"]),
    (&["pytest"], &["pytest.ini", "conftest.py"]),
    (&["tox", "nox"], &["tox.ini", "noxfile.py"]),
];

pub(crate) fn is_test(file: &str) -> bool {
    let (folders, name) = file.rsplit_once('/').unwrap_or(("", file));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    folders.to_lowercase().split('/').any(|folder| TEST_FOLDERS.contains(&folder))
        || stem.to_lowercase().split(['.', '_', '-']).any(|word| TEST_WORDS.contains(&word))
        || ["Test", "Tests"].iter().any(|ending| stem.ends_with(ending))
}

/// `file` starts at the top of the repository, and `check` runs in its folder `dir`.
pub(crate) fn is_script_of(check: &str, dir: &Path, file: &str) -> bool {
    let Ok(inside) = Path::new(file).strip_prefix(dir) else {
        return check.contains(&format!("../{file}"));
    };
    let name = inside.to_string_lossy().to_lowercase();
    let mut words = check.split(|c: char| c.is_whitespace() || "\"';&|()<>=".contains(c));
    words.any(|word| {
        Path::new(word.trim_start_matches("./")) == inside
            || RUNNERS
                .iter()
                .any(|(programs, files)| programs.contains(&word) && files.contains(&&*name))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_told_from_code_by_their_names() {
        let tests = [
            "tests/a.rs",
            "src/a.test.ts",
            "pkg/a_test.go",
            "test_a.py",
            "src/OrdersTest.java",
            "src/tests.rs",
        ];
        assert!(tests.into_iter().all(is_test));
        assert!(!["src/contest.rs", "latest/a.rs", "src/inspect.py"].into_iter().any(is_test));
    }

    #[test]
    fn a_checks_script_is_the_file_that_it_names_or_that_its_runner_reads() {
        let is_script = |check, file| is_script_of(check, Path::new("api"), file);
        assert!(
            is_script("lint && ./ci/check.sh --all", "api/ci/check.sh")
                && is_script("npm test", "api/package.json")
        );
        assert!(
            !is_script("npm test", "web/package.json")
                && !is_script("cargo test", "api/package.json")
        );
    }
}
