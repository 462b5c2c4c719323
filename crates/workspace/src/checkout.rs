//! What git says of a user's directory. Every answer is optional: there may be no repository, or no git.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use bridge_protocol::{Name, Source};

use crate::git::Git;

/// A huge or remote checkout must not hold a call up.
const TIMEOUT: Duration = Duration::from_secs(3);

/// The top of the checkout that holds `dir`, or else `dir`.
pub async fn root(dir: &Path) -> PathBuf {
    git(dir, ["rev-parse", "--show-toplevel"]).await.map_or_else(|| dir.into(), PathBuf::from)
}

/// The repository's name, which all of its worktrees share, or else the folder's.
pub async fn project_name(dir: &Path) -> Option<Name> {
    let git_dir = git(dir, ["rev-parse", "--path-format=absolute", "--git-common-dir"]).await;
    let mut names = git_dir.as_deref().map_or(dir, Path::new).iter().rev();
    let name = names.next()?.to_string_lossy();
    match git_dir.is_some() && name.starts_with('.') {
        true => Name::nearest(&names.next()?.to_string_lossy()),
        // A bare repository or a submodule.
        false => Name::nearest(name.trim_end_matches(".git")),
    }
}

/// The top of the repository's main checkout, of which the one that holds `dir` may be a worktree.
pub async fn main_root(dir: &Path) -> Option<PathBuf> {
    let worktrees = git(dir, ["worktree", "list", "--porcelain"]).await?;
    Some(worktrees.lines().next()?.strip_prefix("worktree ")?.into())
}

/// Where the checkout stands, and whether another machine could see that.
pub async fn source(dir: &Path) -> Option<Source> {
    let (status, local_commit) = tokio::join!(
        git(dir, ["status", "--porcelain=v2", "--branch"]),
        git(dir, ["rev-list", "--max-count=1", "HEAD", "--not", "--remotes"]),
    );
    let status = status?;
    // "(initial)" and "(detached)" stand for none.
    let header = |name| {
        let value = status.lines().find_map(|line| line.strip_prefix(name))?;
        (!value.starts_with('(')).then(|| value.to_owned())
    };
    let has_changes = status.lines().any(|line| !line.starts_with('#'));
    Some(Source {
        branch: header("# branch.head "),
        commit: header("# branch.oid "),
        unpushed: has_changes || local_commit.is_some_and(|commit| !commit.is_empty()),
    })
}

async fn git<const N: usize>(dir: &Path, arguments: [&str; N]) -> Option<String> {
    let answer = Git::discover(dir).run(arguments).killed_on_drop().text();
    tokio::time::timeout(TIMEOUT, answer).await.ok()?.ok()
}
