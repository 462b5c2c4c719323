//! Commits on their way to another machine, as a git bundle. The header is written and read here, because
//! git's own commands would make refs for it.

use std::{
    fmt,
    fs::{self, File},
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use bridge_protocol::is_commit_id;

use crate::{Repository, ScratchFile, lfs};

const SHA_1: &str = "# v2 git bundle\n";
const SHA_256: &str = "# v3 git bundle\n@object-format=sha256\n";
const BRANCH: &str = "refs/heads/agent-bridge";
/// A tree of the files that Git LFS keeps outside the commits.
const LARGE_FILES: &str = "refs/agent-bridge/lfs";
const HEADER_BYTES: u64 = 1 << 20;

/// A commit that a bundle builds on, and that this repository lacks.
#[derive(Debug)]
pub struct MissingCommit(pub String);

#[derive(Default)]
struct Header {
    prerequisites: Vec<String>,
    branches: Vec<String>,
    large_files: Option<String>,
}

impl Repository {
    /// Packs the commits that `head` has and the `known` ones lack. `None` if there are none.
    pub async fn bundle(
        &self,
        head: &str,
        known: &[String],
        name: &str,
        scratch: &Path,
    ) -> Result<Option<ScratchFile>> {
        let git = self.bare();
        let commits =
            git.run(["rev-list", "--boundary", head, "--not"]).args(known).lines().await?;
        if commits.is_empty() {
            return Ok(None);
        }
        let prerequisites: Vec<_> = commits.iter().filter_map(|it| it.strip_prefix('-')).collect();
        let mut header = String::from(if head.len() == 40 { SHA_1 } else { SHA_256 });
        let mut revisions = format!("{head}\n");
        for commit in &prerequisites {
            header += &format!("-{commit} \n");
            revisions += &format!("^{commit}\n");
        }
        header += &format!("{head} {BRANCH}\n");
        if let Some(tree) = lfs::pack(self, prerequisites.first().copied(), head).await? {
            header += &format!("{tree} {LARGE_FILES}\n");
            revisions += &format!("{tree}\n");
        }

        let bundle = ScratchFile::new(name, scratch)?;
        let list = bundle.dir.path().join("revisions");
        fs::write(&list, revisions)?;
        let pack = git.run([
            "pack-objects",
            "--quiet",
            "--revs",
            "--thin",
            "--delta-base-offset",
            "--stdout",
        ]);
        bundle.fill("bundle", &format!("{header}\n"), pack.reading(File::open(list)?)).await?;
        Ok(Some(bundle))
    }

    /// Takes in a bundle from another machine, whose one branch must be at `commit`. Every object is
    /// checked, and no ref is made.
    pub async fn unbundle(&self, path: &Path, commit: &str) -> Result<()> {
        let (header, pack) = Header::read(path).context("its bundle is damaged")?;
        ensure!(
            header.branches == [commit],
            "its bundle does not have just the commit {commit:.12}"
        );
        let present = self.among(&header.prerequisites).await?;
        if let Some(missing) = header.prerequisites.into_iter().find(|it| !present.contains(it)) {
            return Err(MissingCommit(missing).into());
        }
        let index =
            self.bare().run(["index-pack", "--stdin", "--fix-thin", "--strict"]).reading(pack);
        index.succeed().await.context("its bundle is damaged")?;
        ensure!(self.has(commit).await?, "its bundle lacks the commit {commit:.12}");
        match header.large_files {
            Some(tree) => lfs::unpack(self, &tree).await,
            None => Ok(()),
        }
    }

    pub async fn has(&self, commit: &str) -> Result<bool> {
        Ok(self.among(&[commit.into()]).await? == [commit])
    }
}

impl Header {
    /// Also returns the file, standing at the start of its pack.
    fn read(path: &Path) -> Result<(Self, File)> {
        let mut file = File::open(path)?;
        let (mut header, mut length) = (Self::default(), 0);
        for (index, line) in BufReader::new((&file).take(HEADER_BYTES)).split(b'\n').enumerate() {
            let line = line?;
            length += line.len() as u64 + 1;
            let line = String::from_utf8_lossy(&line);
            let (first, rest) = line.split_once(' ').unwrap_or((&line, ""));
            match (first.strip_prefix('-'), rest) {
                _ if index == 0 => ensure!(rest.ends_with("git bundle"), "it is no git bundle"),
                _ if line.is_empty() => break,
                _ if line.starts_with('@') => {}
                (Some(id), _) if is_commit_id(id) => header.prerequisites.push(id.into()),
                (None, LARGE_FILES) if is_commit_id(first) => {
                    header.large_files = Some(first.into())
                }
                (None, _) if is_commit_id(first) => header.branches.push(first.into()),
                _ => bail!("line {} of its header names no commit", index + 1),
            }
        }
        file.seek(SeekFrom::Start(length))?;
        Ok((header, file))
    }
}

impl fmt::Display for MissingCommit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "it builds on the commit {:.12}, which this repository lacks. The repository is another one, or is \
             shallow or behind",
            self.0
        )
    }
}

impl std::error::Error for MissingCommit {}
