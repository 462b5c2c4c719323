//! Where received files land: `<dir>/<task id>/`, a folder that git ignores.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
    time::Duration,
};

use bridge_disk::{ConfineError, confine};
use bridge_protocol::{AgentId, Error, File, FileName, Task};
use serde::Deserialize;
use serde_json::Value;

use crate::{Rest, files::hash_of};

#[derive(Clone)]
pub struct OutputDir {
    /// The directory that a relative `dir` starts from and must stay within.
    pub base: PathBuf,
    pub dir: PathBuf,
}

impl OutputDir {
    /// Downloads the files of the task in `shown`, except those that `me` attached to it, and adds
    /// a `path` or an `error` to each file's JSON. Returns the last such error.
    pub async fn receive_all(
        &self,
        rest: &Rest,
        shown: &mut Value,
        me: Option<AgentId>,
        outage_wait: Duration,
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
            let is_wanted = !is_mine && !task.is_for_programs(file);
            let Some(shown) = shown.pointer_mut(&pointer).filter(|_| is_wanted) else { continue };
            match self.receive(rest, &task, file, outage_wait).await {
                Ok(path) => shown["path"] = path.to_string_lossy().into(),
                Err(error) => {
                    shown["error"] = format!("{error} task_get tries again.").into();
                    failure = Some(error);
                }
            }
        }
        failure
    }

    /// The files that were downloaded for a task and have not been changed since.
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
        outage_wait: Duration,
    ) -> Result<PathBuf, Error> {
        let folder = self.create_folder(task).map_err(|error| {
            let dir = self.dir.display();
            Error::forbidden(format!("Cannot use the folder {dir} (DEFAULT_OUTPUT_DIR): {error}."))
        })?;
        let path = folder.join(local_name(task, file));
        if !path.symlink_metadata().is_ok_and(|found| found.is_file()) {
            rest.download(file, &path, outage_wait).await?;
        }
        Ok(path)
    }

    fn create_folder(&self, task: &Task) -> io::Result<PathBuf> {
        let folder = self.path_of(task);
        // A repository can hold a symlink with the folder's name, which must not lead out of it.
        // The user may still choose a folder outside, with an absolute path or `..`.
        let is_meant_inside =
            self.dir.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
        if is_meant_inside {
            confine(&self.base, &self.dir.join(task.id.to_string())).map_err(
                |error| match error {
                    ConfineError::Outside(_) => {
                        io::Error::other("it is a link that leads out of the project")
                    }
                    ConfineError::Io(error) => error,
                },
            )?;
        }
        fs::create_dir_all(&folder)?;
        if folder.join(".gitignore").symlink_metadata().is_err() {
            fs::write(folder.join(".gitignore"), "*\n")?;
        }
        Ok(folder)
    }
}

/// The name to save a file under: its own, if that is safe and no earlier file of the task has it.
/// The hub checks names too, but this machine does not rely on the hub to protect its disk.
fn local_name(task: &Task, file: &File) -> String {
    let is_plain = matches!(
        Path::new(&file.name).components().collect::<Vec<_>>()[..],
        [Component::Normal(_)]
    );
    let is_possible = !cfg!(windows) || suits_windows(&file.name);
    if !is_plain || !is_possible || file.name.parse::<FileName>().is_err() {
        return file.id.to_string();
    }
    let name = file.name.to_lowercase();
    // A dependency's files come first, because the task's own list can still grow.
    let files = task.dependency_results.iter().flat_map(|it| &it.files).chain(&task.files);
    let namesakes: Vec<_> = files.filter(|other| other.name.to_lowercase() == name).collect();
    let is_taken = namesakes.first().is_some_and(|first| first.id != file.id);
    if is_taken || is_reserved(&name) {
        return format!("{}-{}", file.id, file.name);
    }
    file.name.clone()
}

/// Windows refuses some characters, drops a last dot or space, and takes some names for devices.
fn suits_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_device = match stem.strip_suffix(char::is_numeric) {
        Some(port) => ["COM", "LPT"].contains(&port),
        None => ["AUX", "CON", "NUL", "PRN"].contains(&&*stem),
    };
    !is_device && !name.ends_with(['.', ' ']) && !name.contains(['<', '>', ':', '"', '|', '?', '*'])
}

/// Whether git or an agent CLI would obey a file of this name, if it found one in the folder.
fn is_reserved(name: &str) -> bool {
    let instructions = bridge_providers::footprints().flat_map(|cli| cli.instruction_files);
    instructions.chain(&[".git", ".gitignore"]).any(|it| it.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_windows_would_change_or_refuse_are_known() {
        for name in ["CLAUDE.md.", "log 12:30.txt", "a?.txt", "NUL", "con.tar.gz", "com1.txt"] {
            assert!(!suits_windows(name), "{name}");
        }
        for name in ["console.log", "com10.txt", "nul2", ".env.example", "résumé 2.pdf"] {
            assert!(suits_windows(name), "{name}");
        }
    }
}
