//! Where received files land: `<dir>/<task id>/`, a folder that git ignores.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
    time::Duration,
};

use bridge_protocol::{AgentId, Error, File, FileName, Task};
use serde::Deserialize;
use serde_json::Value;

use crate::{Rest, files::hash_of};

/// Names that git or an agent CLI would obey if it found them in the folder.
const RESERVED: [&str; 6] =
    [".git", ".gitignore", "agents.md", "claude.local.md", "claude.md", "gemini.md"];

#[derive(Clone)]
pub struct OutputDir {
    /// What a relative `dir` starts from and must stay within.
    pub base: PathBuf,
    pub dir: PathBuf,
}

impl OutputDir {
    /// Downloads the files of a task in JSON, except those that `me` attached to it, and gives each
    /// its `path` or its `error`. Returns the last such error.
    pub async fn receive_all(
        &self,
        rest: &Rest,
        shown: &mut Value,
        me: Option<AgentId>,
        patience: Duration,
    ) -> Option<Error> {
        let task = Task::deserialize(&*shown).ok()?;
        let own = (0..task.files.len()).map(|index| format!("/files/{index}"));
        let inherited = task.dependency_results.iter().enumerate().flat_map(|(nth, result)| {
            (0..result.files.len())
                .map(move |index| format!("/dependency_results/{nth}/files/{index}"))
        });
        let mut failure = None;
        for (pointer, file) in own.chain(inherited).zip(task.all_files()).collect::<Vec<_>>() {
            let is_mine = pointer.starts_with("/files") && file.from == me.map(|id| id.to_string());
            let Some(shown) = shown.pointer_mut(&pointer).filter(|_| !is_mine) else { continue };
            match self.receive(rest, &task, file, patience).await {
                Ok(path) => shown["path"] = path.to_string_lossy().into(),
                Err(error) => {
                    shown["error"] =
                        format!("{} task_get tries again.", failure.insert(error)).into()
                }
            }
        }
        failure
    }

    /// The files that were put in a task's folder for it, and that are still as they came.
    pub async fn received(&self, task: &Task) -> Vec<PathBuf> {
        let folder = self.path_of(task);
        let mut paths = vec![folder.join(".gitignore")];
        for file in task.all_files() {
            let path = folder.join(local_name(task, file));
            if hash_of(&path, u64::MAX).await.is_ok_and(|hash| hash == file.sha256) {
                paths.push(path);
            }
        }
        paths
    }

    fn path_of(&self, task: &Task) -> PathBuf {
        self.base.join(&self.dir).join(task.id.to_string())
    }

    /// Downloads one file, unless it is there already.
    async fn receive(
        &self,
        rest: &Rest,
        task: &Task,
        file: &File,
        patience: Duration,
    ) -> Result<PathBuf, Error> {
        let folder = self.folder(task).map_err(|error| {
            let dir = self.dir.display();
            Error::forbidden(format!("Cannot use the folder {dir} (DEFAULT_OUTPUT_DIR): {error}."))
        })?;
        let path = folder.join(local_name(task, file));
        if !path.symlink_metadata().is_ok_and(|found| found.is_file()) {
            rest.download(file, &path, patience).await?;
        }
        Ok(path)
    }

    fn folder(&self, task: &Task) -> io::Result<PathBuf> {
        let folder = self.path_of(task);
        // A repository can hold a link named like the folder. A path that the user chose to lead
        // elsewhere is another matter.
        let means_inside =
            self.dir.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
        let existing =
            folder.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(&folder);
        if means_inside && !existing.canonicalize()?.starts_with(self.base.canonicalize()?) {
            return Err(io::Error::other("it is a link that leads out of the project"));
        }
        fs::create_dir_all(&folder)?;
        if folder.join(".gitignore").symlink_metadata().is_err() {
            fs::write(folder.join(".gitignore"), "*\n")?;
        }
        Ok(folder)
    }
}

/// The file's own name where that is safe and not taken by an earlier file of the task. The hub
/// checks names too, but what it says is not trusted with this disk.
fn local_name(task: &Task, file: &File) -> String {
    let is_plain = matches!(
        Path::new(&file.name).components().collect::<Vec<_>>()[..],
        [Component::Normal(_)]
    );
    if !is_plain || file.name.parse::<FileName>().is_err() {
        return file.id.to_string();
    }
    let name = file.name.to_lowercase();
    // A dependency's files come first, because the task's own list can still grow.
    let files = task.dependency_results.iter().flat_map(|it| &it.files).chain(&task.files);
    let namesakes: Vec<_> = files.filter(|other| other.name.to_lowercase() == name).collect();
    let is_first = namesakes.first().is_none_or(|first| first.id == file.id);
    match is_first && !RESERVED.contains(&&*name) {
        true => file.name.clone(),
        false => format!("{}-{}", file.id, file.name),
    }
}
