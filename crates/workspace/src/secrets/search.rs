//! Finds the secrets that a folder really holds, for programs that must be told each path.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{is_usually_secret, patterns};

/// These folders are large, and hold only what was published or committed.
const SKIPPED_FOLDERS: [&str; 2] = ["node_modules", ".git/objects"];

/// The files under `root` that are usually secret or that `is_forbidden`, and the links to such
/// files. A folder in which any file would be secret is returned in place of its files.
pub fn find(root: &Path, is_forbidden: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let is_hidden = |path: &Path| {
        is_usually_secret(path.strip_prefix(root).unwrap_or(path)) || is_forbidden(path)
    };
    let (mut found, mut folders) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
            let is_folder = kind.is_dir() || (kind.is_symlink() && path.is_dir());
            let hides = |path: &Path| {
                if is_folder {
                    return is_hidden(&path.join("any"));
                }
                is_hidden(path) && !is_git_config_without_login(path)
            };
            if hides(&path)
                || (kind.is_symlink() && bridge_disk::canonical(&path).is_ok_and(|it| hides(&it)))
            {
                found.push(path);
            } else if kind.is_dir() && !SKIPPED_FOLDERS.iter().any(|name| path.ends_with(name)) {
                folders.push(path);
            }
        }
    }
    found
}

/// The secrets at their usual places in a home or a data directory, which is too large to search.
pub fn find_at_top(dir: &Path) -> Vec<PathBuf> {
    let places = patterns().map(|it| (it.trim_start_matches("**/"), it.ends_with('/')));
    let paths = places.map(|(name, is_folder)| (dir.join(name.trim_end_matches('/')), is_folder));
    let is_there = |(path, is_folder): &(PathBuf, bool)| {
        if *is_folder {
            path.is_dir()
        } else {
            path.is_file() && !is_git_config_without_login(path)
        }
    };
    paths.filter(is_there).map(|(path, _)| path).collect()
}

/// Git does not run if it cannot read its settings, so they are hidden only if they hold a login.
fn is_git_config_without_login(path: &Path) -> bool {
    let holds_login = |line: &str| {
        let host = line.split_once("://").filter(|(scheme, _)| !scheme.ends_with("ssh"));
        host.is_some_and(|(_, rest)| rest.split('/').next().is_some_and(|it| it.contains('@')))
            || ["extraheader", "password", "token"]
                .iter()
                .any(|key| line.trim_start().starts_with(key))
    };
    path.ends_with(".git/config")
        && fs::read_to_string(path).is_ok_and(|text| !text.to_lowercase().lines().any(holds_login))
}
