//! Git LFS. A commit has only a pointer to a large file, and two machines may share no LFS server, so
//! the files travel in the bundle, as a tree of their own.

use std::fs::File;

use anyhow::{Context, Result};

use crate::{Repository, ScratchFile};

/// Makes a tree of the large files that `head` has and `base` lacks, if there are any.
pub(crate) async fn pack(
    repository: &Repository,
    base: Option<&str>,
    head: &str,
) -> Result<Option<String>> {
    let (git, store) = (repository.git(), repository.common_dir.join("lfs/objects"));
    if !store.exists() {
        return Ok(None);
    }
    let mut hashes = git.run(["lfs", "ls-files", "--long"]).args(base).arg(head).lines().await?;
    hashes.iter_mut().for_each(|line| line.truncate(line.find(' ').unwrap_or(0)));
    hashes.sort();
    hashes.dedup();
    let mut entries = Vec::new();
    for hash in hashes.iter().filter(|hash| hash.len() == 64) {
        let path = store.join(&hash[..2]).join(&hash[2..4]).join(hash);
        // One that was never downloaded is on the LFS server.
        if path.exists() {
            let blob =
                git.run(["hash-object", "-w", "--no-filters", "--"]).arg(path).text().await?;
            entries.push(format!("100644 blob {blob}\t{hash}"));
        }
    }
    if entries.is_empty() {
        return Ok(None);
    }
    git.run(["mktree", "-z"]).records(entries).text().await.map(Some)
}

/// Git LFS files each under the hash of its content, so a sender's name for one is never trusted.
pub(crate) async fn unpack(repository: &Repository, tree: &str) -> Result<()> {
    let git = repository.git();
    for entry in git.run(["ls-tree", tree]).lines().await? {
        let blob = entry.split([' ', '\t']).nth(2).unwrap_or_default();
        let file = ScratchFile::new("large", &repository.common_dir)?;
        file.fill("large file", "", git.run(["cat-file", "blob", blob])).await?;
        let clean = git.run(["lfs", "clean"]).reading(File::open(file.path())?);
        clean.succeed().await.context("it has files of Git LFS, which must be installed")?;
    }
    Ok(())
}
