//! What git says of a user's directory. Its answers are optional, since there may be no repository or
//! no git.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use bridge_protocol::{Name, Source, params::Repository};

use crate::git::Git;

/// A huge or remote checkout must not hold a call up.
const GIT_TIMEOUT: Duration = Duration::from_secs(3);
/// How many local clones to follow to a remote. Two checkouts can be each other's remote.
const LOCAL_HOPS: usize = 4;

/// The top of the checkout that holds `dir`, or else `dir`.
pub async fn root(dir: &Path) -> PathBuf {
    git(dir, ["rev-parse", "--show-toplevel"]).await.map_or_else(|| dir.into(), PathBuf::from)
}

/// Makes the files in `dir` the first commit of a new repository, in which `author` commits whatever the user's own
/// settings say.
pub async fn create(dir: &Path, author: &str) -> anyhow::Result<()> {
    let git = Git::discover(dir);
    git.run(["init", "--initial-branch=main"]).succeed().await?;
    for (key, value) in [
        ("user.name", author),
        ("user.email", "nobody@example.invalid"),
        ("commit.gpgSign", "false"),
    ] {
        git.run(["config", key, value]).succeed().await?;
    }
    git.run(["add", "--force", "."]).succeed().await?;
    git.run(["commit", "--message=Start"]).succeed().await
}

/// The repository's name, which all of its worktrees share, or else the folder's.
pub async fn project_name(dir: &Path) -> Option<Name> {
    let git_dir = git(dir, ["rev-parse", "--path-format=absolute", "--git-common-dir"]).await;
    let mut names = git_dir.as_deref().map_or(dir, Path::new).iter().rev();
    let name = names.next()?.to_string_lossy();
    // A hidden git directory, such as `.git`, is inside the folder that has the project's name.
    if git_dir.is_some() && name.starts_with('.') {
        return Name::nearest(&names.next()?.to_string_lossy());
    }
    // The git directory of a bare repository or a submodule has the name itself.
    Name::nearest(name.trim_end_matches(".git"))
}

/// Finds what tells this repository from others. `folder` is the project's name, if that was only
/// guessed from the folder.
pub async fn identify(dir: &Path, folder: Option<&Name>) -> Option<Repository> {
    let (remote, root) = tokio::join!(remote(dir), root_commit(dir));
    let folder = folder.map(ToString::to_string);
    (remote.is_some() || root.is_some()).then_some(Repository { remote, root, folder })
}

/// The address of the repository's remote. For a clone of another checkout on this machine, it is
/// that checkout's remote.
pub async fn remote(dir: &Path) -> Option<String> {
    let mut dir = root(dir).await;
    for _ in 0..LOCAL_HOPS {
        let remotes = git(&dir, ["remote"]).await?;
        let name = remotes.lines().find(|name| *name == "origin").or(remotes.lines().next())?;
        let url = git(&dir, ["remote", "get-url", "--", name]).await?;
        let Ok(local) = bridge_disk::canonical(dir.join(url.trim_start_matches("file://"))) else {
            return Some(normalize_url(&url));
        };
        if !local.join(".git").exists() {
            return Some(local.to_string_lossy().into());
        }
        dir = local;
    }
    None
}

/// Normalizes a URL, so that it is the same over SSH and HTTPS and holds no credentials.
fn normalize_url(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let host_and_path = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/'),
        None => url.split_once(':'),
    };
    let (host, path) = host_and_path.unwrap_or(("", url));
    let host = host.rsplit('@').next().and_then(|it| it.split(':').next()).unwrap_or_default();
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")).to_lowercase()
}

/// The repository's first commit. A shallow clone does not have it.
async fn root_commit(dir: &Path) -> Option<String> {
    let (is_shallow, root) = tokio::join!(
        git(dir, ["rev-parse", "--is-shallow-repository"]),
        git(dir, ["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"]),
    );
    root.filter(|_| is_shallow.is_some_and(|answer| answer == "false"))
}

/// The top of the repository's main checkout, even if `dir` is in one of its other worktrees.
pub async fn main_root(dir: &Path) -> Option<PathBuf> {
    let worktrees = git(dir, ["worktree", "list", "--porcelain"]).await?;
    Some(worktrees.lines().next()?.strip_prefix("worktree ")?.into())
}

/// The checkout's branch and commit, and whether it has work that no remote has.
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
    let run = Git::discover(dir).run(arguments).killed_on_drop().text();
    let answer =
        tokio::time::timeout(GIT_TIMEOUT, run).await.unwrap_or_else(|late| Err(late.into()));
    answer.inspect_err(|error| tracing::debug!("asking git in {}: {error:#}", dir.display())).ok()
}
