//! The user's repository, as seen from the folder in which a worker stands.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::git::Git;

#[derive(Clone)]
pub struct Repository {
    /// The top of the user's checkout.
    pub(crate) top: PathBuf,
    /// The path from `top` to the worker's folder.
    pub(crate) prefix: PathBuf,
    /// The checkout's own git directory.
    pub(crate) git_dir: PathBuf,
    /// The git directory that all its worktrees share.
    pub(crate) common_dir: PathBuf,
}

impl Repository {
    /// Whether a folder is in a checkout, even in one that git cannot read just now.
    pub fn holds(dir: &Path) -> bool {
        dir.ancestors().any(|dir| dir.join(".git").exists())
    }

    /// Opens the repository that holds `dir`, whose symlinks the caller has resolved.
    pub async fn open(dir: &Path) -> Result<Self> {
        let git = Git::discover(dir);
        let path = async |query| {
            git.run(["rev-parse", "--path-format=absolute", query]).text().await.map(PathBuf::from)
        };
        let (git_dir, common_dir, prefix) =
            tokio::try_join!(path("--git-dir"), path("--git-common-dir"), path("--show-prefix"))?;
        let top = dir.ancestors().nth(prefix.iter().count()).context("git found another folder")?;
        Ok(Self { top: top.into(), prefix, git_dir, common_dir })
    }

    /// The top of the user's checkout.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The path from the top to the folder in which this was opened.
    pub fn prefix(&self) -> &Path {
        &self.prefix
    }

    /// The git directory that all its worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The branch that the user has checked out, if any.
    pub async fn branch(&self) -> Result<Option<String>> {
        self.git().run(["symbolic-ref", "--quiet", "--short", "HEAD"]).optional().await
    }

    /// The commit that the user has checked out.
    pub async fn head(&self) -> Result<String> {
        let mut git = self.git();
        // If this checkout has been deleted, git must not find a repository further up.
        if let Some(parent) = self.top.parent() {
            git = git.with("GIT_CEILING_DIRECTORIES", parent);
        }
        git.resolve("HEAD^{commit}").await?.context("it has no commit")
    }

    /// Whether a path is in the user's checkout but not in its last commit, and so in no worktree.
    pub async fn is_uncommitted(&self, path: &Path) -> Result<bool> {
        let Some(relative) = self.relative(path) else { return Ok(false) };
        let name = relative.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        Ok(self.git().resolve(&format!("HEAD:{name}")).await?.is_none())
    }

    /// Whether a path is in the user's checkout, and git ignores it there.
    pub async fn is_ignored(&self, path: &Path) -> Result<bool> {
        let Some(relative) = self.relative(path) else { return Ok(false) };
        Ok(self.git().run(["check-ignore", "--"]).arg(relative).optional().await?.is_some())
    }

    /// Where a path is in the user's checkout, if it is there. It need not exist.
    pub(crate) fn relative(&self, path: &Path) -> Option<PathBuf> {
        // Only the outermost ancestor that is in the checkout is resolved. Symlinks below that are
        // kept, because a worktree has them too.
        let mut ancestors: Vec<_> = path.ancestors().filter(|it| it.is_absolute()).collect();
        ancestors.reverse();
        ancestors.into_iter().find_map(|ancestor| {
            let mut relative =
                bridge_disk::canonical(ancestor).ok()?.strip_prefix(&self.top).ok()?.to_owned();
            relative.extend(path.strip_prefix(ancestor).ok()?);
            let leads_out = relative.starts_with("..") || relative.starts_with(".git");
            (!leads_out).then_some(relative)
        })
    }

    pub(crate) fn git(&self) -> Git {
        Git::discover(&self.top)
    }

    /// Git for refs and objects, which works even if the checkout has been deleted.
    pub(crate) fn bare(&self) -> Git {
        Git::bare(&self.common_dir)
    }

    /// The folder of our own files, which all workers on this repository share.
    pub(crate) fn state_dir(&self) -> PathBuf {
        self.common_dir.join("agent-bridge")
    }

    /// Creates no parents, so that the folders of a deleted repository do not come back.
    pub(crate) fn create_state_dir(&self) -> Result<PathBuf> {
        let dir = self.state_dir();
        match fs::create_dir(&dir) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                Err(error).with_context(|| format!("cannot create {}", dir.display()))
            }
            _ => Ok(dir),
        }
    }

    /// Waits for a lock that lasts while the file is open.
    pub(crate) async fn lock(&self, name: &str) -> Result<File> {
        let path = self.create_state_dir()?.join(name);
        let file = File::options().create(true).append(true).read(true).open(&path);
        let file = file.with_context(|| format!("cannot open {}", path.display()))?;
        Ok(tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await??)
    }
}
