//! Files as a model knows them: paths in its project. The bytes never pass through the model.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use bridge_client::{OutputDir, Rest, SnapshotSummary};
use bridge_disk::ConfineError;
use bridge_protocol::{Agent, AgentId, Error, limits, params::Delegate};
use bridge_providers::Provider;
use bridge_workspace::secrets::SendRules;
use serde_json::Value;

pub(crate) struct Files {
    pub(crate) rest: Rest,
    /// Where relative paths start.
    pub(crate) dir: PathBuf,
    /// No file outside this directory is sent.
    pub(crate) root: PathBuf,
    pub(crate) output: OutputDir,
    pub(crate) outage_wait: Duration,
}

impl Files {
    /// Uploads these files, and replaces each path with its id. If one path is bad, nothing is sent.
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
            *file = self.rest.upload(&path, self.outage_wait).await?.id.to_string();
        }
        Ok(())
    }

    /// Downloads what others attached to a task, and gives each of those files its `path`.
    pub(crate) async fn receive(&self, task: &mut Value, me: Option<AgentId>) {
        self.output.receive_all(&self.rest, task, me, self.outage_wait).await;
    }

    /// Does the same for each task in a reply that holds lists of tasks.
    pub(crate) async fn receive_lists(&self, reply: &mut Value, me: Option<AgentId>) {
        for (_, list) in reply.as_object_mut().into_iter().flatten() {
            for task in list.as_array_mut().into_iter().flatten() {
                self.receive(task, me).await;
            }
        }
    }

    /// Gives a delegation the commits that it should start from, if it goes to one of these `workers`.
    pub(crate) async fn send_base(
        &self,
        params: &mut Delegate,
        workers: &[Agent],
        provider: Option<Provider>,
    ) -> Result<Option<SnapshotSummary>, Error> {
        if workers.is_empty() {
            return Ok(None);
        }
        // While a file of rules does not parse, no uncommitted file is sent.
        let rules = SendRules::load(&self.dir, provider).await;
        let may_send =
            |path: &Path| rules.as_ref().is_ok_and(|rules| rules.refusal(path).is_none());
        let sent =
            self.rest.send_base(params, &self.dir, workers, may_send, self.outage_wait).await;
        sent.map_err(|error| {
            error.downcast().unwrap_or_else(|error| {
                Error::conflict(format!("Cannot send its base: {error:#}."))
            })
        })
    }

    /// Each file is checked under the name that the model gave, and under its real path.
    async fn refuse_secrets(
        &self,
        names: &[String],
        real_paths: &[PathBuf],
        provider: Option<Provider>,
    ) -> Result<(), Error> {
        let rules = SendRules::load(&self.dir, provider).await;
        let rules = rules.map_err(|error| {
            Error::forbidden(format!("Cannot tell which files may be sent: {error:#}."))
        })?;
        let dir = bridge_disk::canonical(&self.dir).unwrap_or_else(|_| self.dir.clone());
        for (name, real_path) in names.iter().zip(real_paths) {
            let named: PathBuf = dir.join(name).components().collect();
            if let Some(reason) = rules.refusal(&named).or_else(|| rules.refusal(real_path)) {
                return Err(Error::forbidden(format!(
                    "{name} {reason}, so an agent cannot send it. A person can, with `agent-bridge delegate --file`."
                )));
            }
        }
        Ok(())
    }

    /// Returns where a path really leads, if that is an existing place inside the project.
    fn confine(&self, path: &str) -> Result<PathBuf, Error> {
        let unreadable = |error| Error::invalid_params(format!("Cannot read {path}: {error}."));
        let real = match bridge_disk::confine(&self.root, &self.dir.join(path)) {
            Ok(real) => real,
            Err(ConfineError::Io(error)) => return Err(unreadable(error)),
            Err(ConfineError::Outside(_)) => {
                return Err(Error::forbidden(format!(
                    "{path} is outside the project {}, or a link that leads out of it. Only files \
                     inside it can be sent.",
                    self.root.display()
                )));
            }
        };
        real.metadata().map_err(unreadable)?;
        Ok(real)
    }
}
