//! Which engine does a task, with which model and budget.

use bridge_protocol::{Error, Task};

use super::Job;
use crate::{Engine, worker::Worker};

impl Job {
    /// The engine that the job has used so far, if the worker still has it.
    pub(super) fn engine(&self) -> Option<&Engine> {
        let (entry, engines) = (self.entry.lock(), &self.worker.config.engines);
        match &entry.provider {
            Some(name) => engines.iter().find(|engine| engine.provider() == Some(name)),
            // A worker of format 1 had only one.
            None => {
                engines.first().filter(|engine| engine.is_command() || entry.conversation.is_some())
            }
        }
    }

    /// A task keeps its engine. A new one gets the one that its sender named, or else the first that works.
    pub(super) async fn choose_engine(&self, task: &Task) -> Result<&Engine, Error> {
        if let Some(engine) = self.engine() {
            return Ok(engine);
        }
        if let Some(engine) = self.take_over_conversation(task).await {
            return Ok(engine);
        }
        let Worker { config, outages, .. } = &*self.worker;
        let mut engines = config.engines.iter();
        let engine = match &task.provider {
            Some(name) => {
                engines.find(|engine| engine.provider() == Some(name)).ok_or_else(|| {
                    Error::conflict(format!(
                        "The worker was restarted without the provider {name}."
                    ))
                })?
            }
            // A model's name is meant for the default provider.
            None if task.model.is_some() => &config.engines[0],
            None => engines
                .find(|engine| outages.end_of(engine).is_none())
                .unwrap_or(&config.engines[0]),
        };
        if let Some(budget) = self.budget_for(task).filter(|_| !engine.reports_cost()) {
            let title = engine.title();
            self.tell_sender(&format!(
                "{title} is not known to report its cost, so the budget of ${budget} cannot hold unless it does."
            ))
            .await;
        }
        let mut entry = self.entry.lock();
        entry.provider = engine.provider().map(Into::into);
        entry.forget_conversation();
        Ok(engine)
    }

    /// A follow-up goes on in the conversation of the task before it, unless its sender names another provider.
    async fn take_over_conversation(&self, task: &Task) -> Option<&Engine> {
        let earlier = self.followed_entry(task).await.filter(|it| it.conversation.is_some())?;
        let name = earlier
            .provider
            .as_deref()
            .filter(|name| task.provider.as_ref().is_none_or(|it| it == name))?;
        let engine =
            self.worker.config.engines.iter().find(|engine| engine.provider() == Some(name))?;
        let mut entry = self.entry.lock();
        entry.meter = Some(earlier.tally().meter);
        (entry.provider, entry.conversation) = (earlier.provider, earlier.conversation);
        Some(engine)
    }

    pub(super) fn budget_for(&self, task: &Task) -> Option<f64> {
        task.budget_usd.into_iter().chain(self.worker.config.budget_usd).reduce(f64::min)
    }

    pub(super) fn model_for<'a>(&'a self, task: &'a Task, engine: &Engine) -> Option<&'a str> {
        let config = &self.worker.config;
        let is_default = engine.provider() == config.engines[0].provider();
        task.model.as_deref().or(config.model.as_deref().filter(|_| is_default))
    }
}
