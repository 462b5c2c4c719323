//! Sending a task from the terminal, with the commits that it should start from, and waiting for it.

use std::{env, process::ExitCode, time::Duration};

use anyhow::Context;
use bridge_client::{Rest, TaskEvent};
use bridge_protocol::{Noted, Task, TaskDetail, TaskId, TaskStatus, params::Delegate};
use bridge_workspace::{checkout, secrets::SendRules};

use crate::{
    console_args::Console,
    progress,
    terminal::{answer_command, hold_of, plain, prose, say, status_of},
};

/// How long an upload waits for a hub that is away.
pub(crate) const UPLOAD_OUTAGE_WAIT: Duration = Duration::from_secs(5);

/// Gives a delegation what the checkout in the current folder has for it, and says what that is.
pub(crate) async fn add_base(hub: &Rest, params: &mut Delegate) -> anyhow::Result<()> {
    let dir = env::current_dir()?;
    let takes_commits = [("takes_commits", Some("true".into()))];
    let (source, workers) = tokio::join!(checkout::source(&dir), hub.agents(&takes_commits));
    params.source = source;
    if params.source.is_none() || workers.as_ref().is_ok_and(Vec::is_empty) {
        return Ok(());
    }
    let workers = workers?;
    // While a file of rules does not parse, no uncommitted file is sent.
    let rules = SendRules::load(&dir, None).await;
    let may_send =
        |path: &std::path::Path| rules.as_ref().is_ok_and(|it| it.refusal(path).is_none());
    let summary = hub.send_base(params, &dir, &workers, may_send, UPLOAD_OUTAGE_WAIT).await;
    let Some(summary) = summary.context("cannot send its base")? else { return Ok(()) };
    if params.sent.as_ref().is_some_and(|sent| sent.parent.is_some()) {
        eprintln!("Your uncommitted work goes with it.");
    }
    summary.untracked.iter().for_each(|files| eprintln!("Untracked, and sent: {}", plain(files)));
    summary.left_out.iter().for_each(|files| eprintln!("Left out: {}", plain(files)));
    Ok(())
}

pub(crate) async fn send(hub: &Rest, params: Delegate) -> anyhow::Result<Noted<Task>> {
    let sent = hub.delegate(params).await?;
    sent.notice.iter().for_each(|notice| eprintln!("{}", plain(notice)));
    Ok(sent)
}

/// Prints the tasks' ids, or if it `waits`, their results. The exit code is that of the first that is not DONE.
pub(crate) async fn report(
    console: &Console,
    tasks: &[Noted<Task>],
    waits: bool,
) -> anyhow::Result<ExitCode> {
    let mut statuses = Vec::new();
    for sent in tasks {
        if !waits {
            console.show(sent, || say(sent.value.id))?;
            continue;
        }
        let ended = follow(&console.hub, sent.value.id).await?;
        let Task { id, provider, result, status, change, .. } = &ended.task;
        console.show(&ended, || {
            if tasks.len() > 1 {
                say(format!("== {id} {}", plain(provider.as_deref().unwrap_or_default())))?;
            }
            say(prose(result.as_deref().unwrap_or_default()).trim_end_matches('\n'))
        })?;
        if let Some(change) = change.as_ref().filter(|it| !it.is_empty()) {
            eprintln!("Its change: {}. To land it: agent-bridge merge {id}", change.summary());
        }
        statuses.push(*status);
    }
    Ok(statuses.into_iter().find(|it| *it != TaskStatus::Done).map_or(ExitCode::SUCCESS, exit_code))
}

/// Prints the task's progress to stderr until it has ended.
pub(crate) async fn follow(hub: &Rest, id: TaskId) -> anyhow::Result<TaskDetail> {
    let (mut follower, spinner) = (hub.follow(id), progress::wait());
    if !spinner.is_hidden() {
        follower = follower.with_log();
    }
    loop {
        let line = match follower.next().await? {
            TaskEvent::HubAway(error) => format!("{error} Still waiting."),
            TaskEvent::Note(note) => format!("  {}", note.text),
            TaskEvent::Changed(task) => state_of(&task),
            TaskEvent::Logged(line) => {
                spinner.set_message(plain(&line.text));
                continue;
            }
            // The notes and the status already show these.
            TaskEvent::Stalled(_) | TaskEvent::Asked(..) | TaskEvent::QuestionClosed => continue,
            TaskEvent::Ended(detail) => return Ok(*detail),
        };
        spinner.suspend(|| eprintln!("{}", plain(&line)));
    }
}

fn state_of(task: &Task) -> String {
    let (id, holder) = (task.id, task.to_name.as_deref().unwrap_or("nobody yet"));
    let mut line = format!("{id} is {} with {holder}", status_of(task));
    if let Some(question) = &task.question {
        line += &format!("; reply with `{}`", answer_command(task, question));
    } else if let Some(attention) = task.attention.clone().or(hold_of(task)) {
        line += &format!(": {attention}");
    }
    line
}

fn exit_code(status: TaskStatus) -> ExitCode {
    match status {
        TaskStatus::Done => ExitCode::SUCCESS,
        TaskStatus::Cancelled => ExitCode::from(3),
        TaskStatus::Failed
        | TaskStatus::Pending
        | TaskStatus::InProgress
        | TaskStatus::InputRequired => ExitCode::FAILURE,
    }
}
