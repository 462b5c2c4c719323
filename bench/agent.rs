//! The built-in agent's own time and memory, against a model that answers at once.

use std::{
    process::Stdio,
    time::{Duration, Instant},
};

use bridge_test_support::{DatabaseServer, Format, Machine, Model, Prompt};
use tokio::process::Child;

use crate::{
    plan::Plan,
    process::Process,
    report::{Report, median},
};

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    let mut model = Model::start(Format::OpenAi).await;
    let (mut starts, mut turns) = (Vec::new(), Vec::new());
    for _ in 0..plan.samples {
        let (machine, launched) = (project(&model), Instant::now());
        let chat = launch(&machine);
        let prompt = model.next().await;
        starts.push(prompt.arrived - launched);
        finish(prompt, chat).await;
        turns.push(launched.elapsed());
    }
    report.time("agent: launch to its first request to the model", median(starts)).at_most(100.0);
    report.time("agent: a whole headless turn", median(turns));
    long_conversation(plan, report, &mut model, "file").await;
    let on_sqlite = long_conversation(plan, report, &mut model, "sqlite").await;
    let on_mongodb = long_conversation(plan, report, &mut model, "mongodb").await;
    let ratio = on_mongodb.div_duration_f64(on_sqlite);
    report.figure("agent: a first round on mongodb, against sqlite", ratio, "x").at_most(2.0);
}

/// Fills a conversation by reading a file again and again, and then resumes it. Returns the time of
/// an early round.
async fn long_conversation(
    plan: &Plan,
    report: &mut Report,
    model: &mut Model,
    storage: &str,
) -> Duration {
    let mongo = if storage == "mongodb" { Some(DatabaseServer::mongodb().await) } else { None };
    let machine = project(model)
        .with_env("AGENT_MONGODB_URL", mongo.as_ref().map_or("", |it| &it.url))
        .with_env("AGENT_STORAGE", storage)
        .with_env("AGENT_MAX_ROUNDS", plan.messages)
        // The context is so large that nothing is shortened or summarised.
        .with_env("AGENT_CONTEXT_TOKENS", 10_000_000);
    let chat = launch(&machine);
    let (mut prompt, mut rounds) = (model.next().await, Vec::new());
    for _ in 0..plan.messages / 2 {
        let earlier = cached_part(&prompt);
        // Freeing the request is the mock's work, and is not timed.
        prompt.body.take();
        let answered = Instant::now();
        prompt.call(&[("read_file", r#"{"path": "notes.txt"}"#)]);
        prompt = model.next().await;
        rounds.push(prompt.arrived - answered);
        assert!(cached_part(&prompt).starts_with(&earlier), "a request changed its prefix");
    }
    let grown_mib = Process::of(&chat).peak_mib();
    finish(prompt, chat).await;

    let (launched, chat) = (Instant::now(), launch(&machine));
    let prompt = model.next().await;
    assert_eq!(prompt.results().iter().filter(|it| it.len() > 1000).count(), rounds.len());
    let (resumed, peak_mib) = (prompt.arrived - launched, Process::of(&chat).peak_mib());
    finish(prompt, chat).await;

    let (agent, at) = (format!("agent on {storage}"), format!("at {} messages", plan.messages));
    let (first, last) = (&rounds[..plan.samples], &rounds[rounds.len() - plan.samples..]);
    report.time(format!("{agent}: a tool round, at first"), *median(first)).at_most(5.0);
    report.time(format!("{agent}: a tool round, {at}"), *median(last)).at_most(5.0);
    let growth = median(last).div_duration_f64(*median(first));
    report
        .figure(format!("{agent}: a tool round {at}, against the first"), growth, "x")
        .at_most(2.0);
    report.time(format!("{agent}: launch to its first request, {at}"), resumed).at_most(100.0);
    report
        .figure(format!("{agent}: peak memory, {at}"), peak_mib.max(grown_mib), "MiB")
        .at_most(40.0);
    *median(first)
}

/// What a vendor caches of a request, with the list of messages left open.
fn cached_part(Prompt { body, .. }: &Prompt) -> String {
    format!("{}{}", body["tools"], body["messages"]).trim_end_matches(']').into()
}

/// A new home, with a project whose one file has 1 kB.
fn project(model: &Model) -> Machine {
    let machine = model.serve(&Machine::new().in_dir("project"));
    machine.write("project/notes.txt", "A line of the notes, forty bytes long..\n".repeat(26));
    machine
}

fn launch(machine: &Machine) -> Child {
    let mut command = machine.command("agent-bridge");
    command
        .args(["chat", "--dir", ".", "-p", "Read the notes."])
        .stdout(Stdio::null())
        .spawn()
        .unwrap()
}

async fn finish(prompt: Prompt, mut chat: Child) {
    prompt.say("Done.");
    assert!(chat.wait().await.unwrap().success());
}
