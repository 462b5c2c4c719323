//! Files as a model knows them: paths in its project. The bytes never pass through the model.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use bridge_client::{OutputDir, Rest};
use bridge_protocol::{AgentId, Error, limits};
use bridge_providers::{
    Provider,
    restrictions::{Place, ReadRules},
};
use bridge_workspace::{checkout, secrets};
use serde_json::Value;

pub(crate) struct Files {
    pub(crate) rest: Rest,
    /// What relative paths start from.
    pub(crate) dir: PathBuf,
    /// Nothing outside it is sent.
    pub(crate) root: PathBuf,
    pub(crate) output: OutputDir,
    pub(crate) patience: Duration,
}

impl Files {
    /// Uploads these files, and replaces each path with its id. One bad path sends nothing.
    /// `provider` is the CLI that asks, whose own rules on reading hold here too.
    pub(crate) async fn send(
        &self,
        files: &mut Option<Vec<String>>,
        provider: Option<Provider>,
    ) -> Result<(), Error> {
        let Some(files) = files.as_mut().filter(|it| !it.is_empty()) else { return Ok(()) };
        if files.len() > limits::FILES_PER_TASK {
            return Err(Error::too_many_files());
        }
        let paths = files.iter().map(|path| self.confine(path)).collect::<Result<Vec<_>, _>>()?;
        self.refuse_secrets(files, &paths, provider).await?;
        for path in &paths {
            Rest::inspect(path).await?;
        }
        for (file, path) in files.iter_mut().zip(paths) {
            *file = self.rest.upload(&path, self.patience).await?.id.to_string();
        }
        Ok(())
    }

    /// Downloads what others attached to the tasks in a reply, and gives each file its `path`.
    pub(crate) async fn receive(&self, reply: &mut Value, me: Option<AgentId>) {
        if reply.get("title").is_some() {
            self.output.receive_all(&self.rest, reply, me, self.patience).await;
            return;
        }
        for (_, list) in reply.as_object_mut().into_iter().flatten() {
            for entry in list.as_array_mut().into_iter().flatten() {
                self.output.receive_all(&self.rest, entry, me, self.patience).await;
            }
        }
    }

    /// Each file counts under the name that it was asked for by, and under its real one.
    async fn refuse_secrets(
        &self,
        names: &[String],
        real_paths: &[PathBuf],
        provider: Option<Provider>,
    ) -> Result<(), Error> {
        let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
        let here = Place { dir: real(&self.dir), root: real(&self.root) };
        // A worktree lacks the settings that git ignores, and a rule may name the main checkout.
        let main = checkout::main_root(&self.dir).await.filter(|root| *root != here.root);
        for root in [here.root.clone()].into_iter().chain(main) {
            let rules = ReadRules::load(provider, &here.in_checkout(&root)).map_err(|error| {
                Error::forbidden(format!("Cannot tell which files may be sent: {error:#}."))
            })?;
            for (name, real_path) in names.iter().zip(real_paths) {
                for path in [&here.dir.join(name).components().collect(), real_path] {
                    let reason = match rules.forbidding(&here.counterpart(path, &root)) {
                        Some(source) => format!("may not be read, by {source}"),
                        None if secrets::is_usually_secret(path) => "usually holds a secret".into(),
                        None => continue,
                    };
                    return Err(Error::forbidden(format!(
                        "{name} {reason}, so an agent cannot send it. A person can, with \
                         `agent-bridge delegate --file`."
                    )));
                }
            }
        }
        Ok(())
    }

    /// The real place of a path, through every link, if that is inside the project.
    fn confine(&self, path: &str) -> Result<PathBuf, Error> {
        let resolve = |full: &Path| {
            full.canonicalize()
                .map_err(|error| Error::invalid_params(format!("Cannot read {path}: {error}.")))
        };
        let real = resolve(&self.dir.join(path))?;
        if !real.starts_with(resolve(&self.root)?) {
            return Err(Error::forbidden(format!(
                "{path} is outside the project {}, or a link that leads out of it. Only files inside \
                 it can be sent.",
                self.root.display()
            )));
        }
        Ok(real)
    }
}
