//! What a worktree has besides its commit: the owner's settings for agent CLIs, the files that
//! `.worktreeinclude` names, and what the setup made. None of it is a run's work.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::Worktree;
use crate::{git::records, status::Stamp};

const INCLUDE_FILE: &str = ".worktreeinclude";
/// Beside the CLIs' own: the built-in agent's folders, and a file from which some CLIs take variables.
const OTHER_SETTINGS: [&str; 3] = [".agent-bridge", ".ccserver", ".env"];

/// Paths start at the top of the worktree.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct ExtraFiles {
    /// These count as the run's work only once it has changed them.
    written: BTreeMap<String, Option<Stamp>>,
    /// These never do.
    included: BTreeSet<String>,
    /// The files and folders that git ignored before the first run.
    ignored: Vec<String>,
    owners_settings: Vec<String>,
    is_set_up: bool,
}

impl Worktree {
    pub fn is_set_up(&self) -> bool {
        self.record.furnishings.is_set_up
    }

    /// Records that the setup has run, and what it made.
    pub async fn note_setup(&mut self) -> Result<()> {
        let edits = self.edits().await?;
        self.note_written(edits.paths());
        let list = self.git().run([
            "ls-files",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
            "-z",
        ]);
        let furnishings = &mut self.record.furnishings;
        furnishings.ignored =
            records(&list.bytes().await?).map(|it| it.to_str_lossy().into()).collect();
        furnishings.is_set_up = true;
        self.save().await
    }

    /// The copies of the files that `.worktreeinclude` names.
    pub fn included_files(&self) -> Vec<PathBuf> {
        self.record.furnishings.included.iter().map(|path| self.path().join(path)).collect()
    }

    /// The files of settings in which the worktree's commit differs from the owner's, and that are as the
    /// owner has them.
    pub fn owners_settings(&self) -> &[String] {
        &self.record.furnishings.owners_settings
    }

    pub(super) async fn furnish(&mut self) -> Result<()> {
        self.use_owners_settings().await.context("cannot put your own settings in place")?;
        self.copy_included()
            .await
            .with_context(|| format!("cannot copy the files in {INCLUDE_FILE}"))
    }

    pub(super) fn is_furnished(&self, path: &[u8]) -> bool {
        let (ExtraFiles { written, included, .. }, name) =
            (&self.record.furnishings, path.to_str_lossy());
        included.contains(&*name)
            || written.get(&*name).is_some_and(|it| *it == Stamp::of(self.path(), path))
    }

    pub(super) fn was_ignored_at_start(&self, path: &Path) -> bool {
        let ExtraFiles { ignored, included, .. } = &self.record.furnishings;
        included.contains(&*path.to_string_lossy()) || ignored.iter().any(|it| path.starts_with(it))
    }

    /// If the run has committed an included file, returns one commit with all its other work.
    pub(super) async fn without_included(
        &self,
        base: &str,
        end: &str,
        message: &str,
    ) -> Result<Option<String>> {
        let (git, included) = (self.bare(), &self.record.furnishings.included);
        if included.is_empty() {
            return Ok(None);
        }
        let touched = git.run([
            "log",
            "-z",
            "-m",
            "--no-renames",
            "--format=",
            "--name-only",
            end,
            "--not",
            base,
        ]);
        if !records(&touched.bytes().await?).any(|path| included.contains(&*path.to_str_lossy())) {
            return Ok(None);
        }
        let scratch = tempfile::tempdir_in(&self.record.git_dir)?;
        let git = self
            .git()
            .with("GIT_INDEX_FILE", scratch.path().join("index"))
            .with_users_identity()
            .await?;
        git.run(["read-tree", end]).succeed().await?;
        git.stage(included.iter().map(|path| (path.as_bytes(), &None))).await?;
        git.commit(&git.run(["write-tree"]).text().await?, &[base], message).text().await.map(Some)
    }

    /// Settings can run commands and lift guards, so a run gets the owner's, whatever its commit has.
    async fn use_owners_settings(&mut self) -> Result<()> {
        let mut files =
            self.bare().differences(&self.repository.head().await?, self.start()).await?;
        files.retain(|file| is_setting(&file.path));
        if files.is_empty() {
            return Ok(());
        }
        let tracked = || files.iter().filter(|file| file.new.is_some()).map(|file| &file.path);
        self.git()
            .run(["update-index", "--skip-worktree", "-z", "--stdin"])
            .records(tracked())
            .succeed()
            .await?;
        for path in tracked().map(|path| self.path().join(path.to_path_lossy())) {
            if path.symlink_metadata().is_ok_and(|it| !it.is_dir()) {
                fs::remove_file(&path)?;
            }
            // Even an empty folder of settings makes some CLIs ask for trust.
            let folders = path.ancestors().skip(1).take_while(|it| *it != self.path());
            folders.take_while(|folder| fs::remove_dir(folder).is_ok()).count();
        }
        let scratch = tempfile::tempdir_in(&self.record.git_dir)?;
        let git = self.git().with("GIT_INDEX_FILE", scratch.path().join("index"));
        git.stage(files.iter().filter(|it| it.old.is_some()).map(|it| (&*it.path, &it.old)))
            .await?;
        git.run(["checkout-index", "--all", "--force"]).succeed().await?;
        self.note_written(files.iter().map(|file| &*file.path));
        self.record.furnishings.owners_settings =
            files.iter().map(|it| it.path.to_str_lossy().into()).collect();
        Ok(())
    }

    /// A file must both match and be ignored. The list and the files are those of the owner's checkout.
    async fn copy_included(&mut self) -> Result<()> {
        let (git, top) = (self.repository.git(), &self.repository.top);
        let Ok(patterns) = fs::read(top.join(INCLUDE_FILE)) else { return Ok(()) };
        let list = self.state_dir().join("include");
        fs::write(&list, bridge_text::decode(&patterns).as_bytes())?;
        let matching = git
            .run(["ls-files", "--others", "--ignored", "-z", "--exclude-from"])
            .arg(list)
            .bytes()
            .await?;
        let check = git.run(["check-ignore", "-z", "--stdin"]);
        let (_, ignored) =
            check.records(records(&matching).map(|it| [b"./", it].concat())).yes_or_no().await?;
        for path in records(&ignored).map(|path| path[2..].to_path_lossy()) {
            let (from, to, name) =
                (top.join(&path), self.path().join(&path), path.to_string_lossy());
            // The commit may have a file or a link in its place, through which it must not be written.
            let has_room = |folder: &Path| folder.symlink_metadata().map_or(true, |it| it.is_dir());
            let is_free = to.symlink_metadata().is_err()
                && to.ancestors().skip(1).take_while(|it| *it != self.path()).all(has_room);
            if from.is_file() && is_free {
                fs::create_dir_all(to.parent().unwrap_or(&to))?;
                fs::copy(from, to)?;
                self.record.furnishings.included.insert(name.into());
            }
        }
        Ok(())
    }

    fn note_written<'a>(&mut self, paths: impl Iterator<Item = &'a [u8]>) {
        let stamps =
            paths.map(|path| (path.to_str_lossy().into(), Stamp::of(&self.record.path, path)));
        self.record.furnishings.written.extend(stamps);
    }
}

/// Whether a path is, is in, or leads to a place from which an agent takes settings.
fn is_setting(path: &[u8]) -> bool {
    let path = format!("/{}/", path.to_str_lossy().to_lowercase());
    bridge_providers::settings_paths().chain(OTHER_SETTINGS).any(|name| {
        let leads_there =
            name.split_once('/').is_some_and(|(folder, _)| path.ends_with(&format!("/{folder}/")));
        leads_there || path.contains(&format!("/{name}/"))
    })
}
