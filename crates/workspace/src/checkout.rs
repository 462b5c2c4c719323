//! What git says of a user's directory. Every answer is optional: there may be no repository, or no git.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use bridge_protocol::{Name, Source, params::Repository};

use crate::git::Git;

/// A huge or remote checkout must not hold a call up.
const TIMEOUT: Duration = Duration::from_secs(3);
/// Two checkouts can be each other's remote.
const LOCAL_HOPS: usize = 4;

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

/// What tells the repository from others. `folder` is its project's name, if that is only a guess.
pub async fn identify(dir: &Path, folder: Option<&Name>) -> Option<Repository> {
    let (remote, root) = tokio::join!(remote(dir), root_commit(dir));
    let folder = folder.map(ToString::to_string);
    (remote.is_some() || root.is_some()).then_some(Repository { remote, root, folder })
}

/// A clone of another checkout on this machine has that one's remote, or none.
async fn remote(dir: &Path) -> Option<String> {
    let mut dir = root(dir).await;
    for _ in 0..LOCAL_HOPS {
        let remotes = git(&dir, ["remote"]).await?;
        let name = remotes.lines().find(|name| *name == "origin").or(remotes.lines().next())?;
        let url = git(&dir, ["remote", "get-url", "--", name]).await?;
        let Ok(local) = dir.join(url.trim_start_matches("file://")).canonicalize() else {
            return Some(plain_address(&url));
        };
        if !local.join(".git").exists() {
            return Some(local.to_string_lossy().into());
        }
        dir = local;
    }
    None
}

/// The same for every way of reaching one repository, and without the credentials that a URL may hold.
fn plain_address(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/'),
        None => url.split_once(':'),
    }
    .unwrap_or(("", url));
    let host = host.rsplit('@').next().and_then(|it| it.split(':').next()).unwrap_or_default();
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")).to_lowercase()
}

/// The oldest commit of a shallow clone is not its root.
async fn root_commit(dir: &Path) -> Option<String> {
    let (is_shallow, root) = tokio::join!(
        git(dir, ["rev-parse", "--is-shallow-repository"]),
        git(dir, ["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"]),
    );
    root.filter(|_| is_shallow.is_some_and(|answer| answer == "false"))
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
