//! Keeping a path inside a directory, whatever symlinks and `..` it goes through.

use std::{
    io,
    path::{Component, Path, PathBuf},
};

#[derive(Debug, thiserror::Error)]
pub enum ConfineError {
    /// Holds where the path really leads.
    #[error("it leads outside, to {}", .0.display())]
    Outside(PathBuf),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Returns where `path` really leads, if that is `root` or under it. A relative path starts at
/// `root`. The path need not exist yet.
pub fn confine(root: &Path, path: &Path) -> Result<PathBuf, ConfineError> {
    let real = real_path(&root.join(path))?;
    if real.starts_with(crate::canonical(root)?) {
        Ok(real)
    } else {
        Err(ConfineError::Outside(real))
    }
}

/// Resolves the symlinks in as much of `path` as exists. A dangling symlink is `NotFound`, and so is a
/// `..` after a directory that does not exist: nobody can say where either would lead.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let existing = path.ancestors().find(|it| it.symlink_metadata().is_ok()).unwrap_or(path);
    let mut real = crate::canonical(existing)?;
    for part in path.components().skip(existing.components().count()) {
        if part == Component::ParentDir {
            return Err(io::ErrorKind::NotFound.into());
        }
        real.push(part);
    }
    Ok(real)
}

#[cfg(all(test, unix))]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;

    #[test]
    fn no_spelling_of_a_path_leads_out() {
        let home = tempfile::tempdir().unwrap();
        let home = home.path().canonicalize().unwrap();
        let root = home.join("project");
        fs::create_dir_all(root.join("src")).unwrap();
        fs::create_dir(home.join("project-2")).unwrap();
        symlink(&home, root.join("up")).unwrap();
        symlink("src", root.join("alias")).unwrap();
        symlink(home.join("missing"), root.join("dangling")).unwrap();
        symlink(&root, home.join("link")).unwrap();
        let confined = |path: &str| confine(&home.join("link"), Path::new(path));

        for inside in ["src/new/a", "alias/new/a", "src/../src/./new/a", "up/project/src/new/a"] {
            assert_eq!(confined(inside).unwrap(), root.join("src/new/a"), "{inside}");
        }
        for outside in ["..", "../project-2", "up/new", "alias/../../new", "/"] {
            assert!(matches!(confined(outside), Err(ConfineError::Outside(_))), "{outside}");
        }
        for unknown in ["dangling", "dangling/a", "new/../../a"] {
            assert!(matches!(confined(unknown), Err(ConfineError::Io(_))), "{unknown}");
        }
    }
}
