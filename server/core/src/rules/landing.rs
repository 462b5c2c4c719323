//! What becomes of a change: a person lands or dismisses it, or has its worker land it.

use bridge_protocol::{
    Error, Land, Landing, LandingState, News, Review, Subject, Task, params::Update,
};

use super::{consent, note};
use crate::{Person, TaskRecord, Write, draft::Draft};

/// Applies an update that is about an ended task's change. Returns `false` for any other.
pub(super) fn update(draft: &mut Draft, params: &Update) -> Result<bool, Error> {
    match (params.review, params.land, params.landed) {
        (None, None, None) => return Ok(false),
        (Some(review), None, None) => record(draft, review, params)?,
        (None, Some(action), None) => request(draft, action, params)?,
        (None, None, Some(has_landed)) => report(draft, has_landed, params)?,
        _ => return Err(Error::invalid_params("Give only one of `review`, `land` and `landed`.")),
    }
    Ok(true)
}

fn record(draft: &mut Draft, review: Review, params: &Update) -> Result<(), Error> {
    let task = draft.readable_task(params.task_id)?;
    if !may_review(draft, &task) {
        return Err(Error::forbidden(format!(
            "Only its sender says what became of task {}'s change.",
            params.task_id
        )));
    }
    mark(draft, &task.task, review, params.url.as_deref(), may_review)
}

fn request(draft: &mut Draft, action: Land, params: &Update) -> Result<(), Error> {
    let mut record = draft.readable_task(params.task_id)?;
    consent::require(draft, &record.task, "have the worker land")?;
    require_change(&record.task)?;
    let shown = params.branch.as_deref().ok_or_else(|| {
        Error::invalid_params(
            "With `land`, give the worker's `branch`, so that it lands on no other.",
        )
    })?;
    let worker = record.task.to_agent.and_then(|id| draft.agent(id));
    let worker = worker.ok_or_else(|| Error::conflict("Its worker is gone."))?;
    let (name, recipe) = (worker.agent.address(), worker.agent.recipe.as_ref());
    let refusal = match (&worker.agent.branch, &record.task.landing) {
        _ if !recipe.and_then(|it| it.land.as_ref()).is_some_and(|it| it.contains(&action)) => {
            format!("The recipe of {name} does not have \"{action}\" in `land`.")
        }
        _ if !worker.is_online() => format!("{name} is offline."),
        (_, Some(open)) if open.state == LandingState::Requested => {
            format!("{name} is landing it already.")
        }
        (None, _) => format!("The checkout of {name} is on no branch."),
        (Some(branch), _) if branch != shown => {
            format!("The checkout of {name} is on {branch} now, and not on {shown}.")
        }
        (Some(_), _) => {
            let state = LandingState::Requested;
            record.task.landing =
                Some(Landing { action, branch: shown.into(), state, message: None }.into());
            draft.notify(record.task.to_agent, &mut record, News::Landing);
            draft.amend(record, "asked to land", None);
            return Ok(());
        }
    };
    Err(Error::conflict(refusal))
}

fn report(draft: &mut Draft, has_landed: bool, params: &Update) -> Result<(), Error> {
    let (me, id) = (draft.me()?.agent.id, params.task_id);
    let mut record = draft.readable_task(id)?;
    let is_mine = record.task.to_agent == Some(me);
    let open = record.task.landing.as_mut().filter(|it| it.state == LandingState::Requested);
    let Some(landing) = open.filter(|_| is_mine) else {
        return Err(Error::conflict(format!("You were not asked to land task {id}.")));
    };
    landing.state = if has_landed { LandingState::Done } else { LandingState::Failed };
    landing.message = note::of(params);
    draft.write(Write::Read(me, Subject::Task(id)));
    let task = record.task.clone();
    if !has_landed {
        draft.amend(record, "not landed", None);
        return Ok(());
    }
    draft.amend(record, "landing done", None);
    // It acts for the person who asked, who has seen all that the change holds.
    mark(draft, &task, Review::Landed, params.url.as_deref(), |_, _| true)
}

/// Landing a change lands those that it was built on, as far as `may_mark` allows.
fn mark(
    draft: &mut Draft,
    task: &Task,
    review: Review,
    url: Option<&str>,
    may_mark: fn(&Draft, &TaskRecord) -> bool,
) -> Result<(), Error> {
    if url.is_some_and(|url| !url.starts_with("https://") && !url.starts_with("http://")) {
        return Err(Error::invalid_params("`url` must start with https:// or http://."));
    }
    require_change(task)?;
    for layer in task.stack().iter().filter(|it| it.task == task.id || review == Review::Landed) {
        // One that has been pruned, or that is another person's, is left as it is.
        let Some(mut record) = draft.task(layer.task).ok().filter(|it| may_mark(draft, it)) else {
            continue;
        };
        let Some(change) = record.task.change.as_mut().filter(|it| !it.is_empty()) else {
            continue;
        };
        let new = (Some(review), url.map(String::from).or(change.url.clone()));
        if (change.review, &change.url) != (new.0, &new.1) {
            (change.review, change.url) = new;
            draft.amend(record, review.as_str(), None);
        }
    }
    Ok(())
}

fn require_change(task: &Task) -> Result<(), Error> {
    if task.change.is_none() || task.stack().iter().all(|layer| layer.change.is_empty()) {
        return Err(Error::conflict(format!("Task {} has changed nothing.", task.id)));
    }
    Ok(())
}

fn may_review(draft: &Draft, record: &TaskRecord) -> bool {
    let is_senders = |me: &crate::AgentRecord| {
        Some(me.agent.id) == record.task.from_agent
            || (me.agent.token == record.from_token && !me.agent.is_worker)
    };
    let is_persons = |it: &Person| it.is_operator || record.task.concerns(&it.principal.owner);
    let is_in_scope = draft.scope().is_ok_and(|scope| scope.covers(record.project.as_deref()));
    is_in_scope && (draft.person().is_some_and(is_persons) || draft.me().is_ok_and(is_senders))
}
