//! What it costs to send a sender's working tree to a worker on another machine.

use std::{fmt::Write, time::Instant};

use bridge_test_support::{Hub, entries};
use bridge_workspace::Repository;
use serde_json::Value;

use crate::{
    plan::Plan,
    report::{Report, median, timed},
    worktrees::time_script,
};

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    let hub = Hub::open().await;
    let (laptop, server) =
        (hub.client_machine().in_dir("repo"), hub.client_machine().in_dir("repo"));
    laptop.write("history", history(plan));
    // Git reads every file that is as new as the index, so the index is written again a second later.
    let make = "git init -qb main; git fast-import --quiet < ~/history; git reset -q --hard; sleep 1; git status -s";
    time_script(&laptop, &format!("{make}; echo more >> 1/1; sync")).await;
    time_script(
        &server,
        &format!(
            "git clone -q '{}' .; git remote remove origin; sync",
            laptop.path("repo").display()
        ),
    )
    .await;

    let repository = Repository::open(&laptop.path("repo").canonicalize().unwrap()).await.unwrap();
    let mut statuses = Vec::new();
    for _ in 0..plan.samples {
        statuses.push(time_script(&laptop, "git status").await);
    }
    let snapshot = timed(plan.samples, async || {
        assert!(repository.snapshot(|_| true).await.unwrap().parent.is_some())
    })
    .await;
    let (status, size) = (
        median(statuses),
        format!("{} files, {} commits", plan.repository_files, plan.repository_commits),
    );
    report.time(format!("{size}: git status"), status);
    report
        .figure(
            format!("{size}: a snapshot of the working tree"),
            snapshot.div_duration_f64(status),
            "x",
        )
        .at_most(3.0);

    let mut worker = server.command("agent-bridge");
    let _worker = worker
        .args(["worker", "--name", "w", "--worktree", "--", "true"])
        .env("LOG_LEVEL", "warn")
        .spawn()
        .unwrap();
    hub.sees("w", "ONLINE").await;
    laptop.run(&["pause", "w"]).await.unwrap();
    let started = Instant::now();
    let task: Value =
        laptop.run(&["delegate", "T", "--to", "w", "--json"]).await.unwrap().0.parse().unwrap();
    report.time(format!("{size}: `delegate`, with a one-line edit"), started.elapsed());
    let bundle = entries(&task["files"]).next().unwrap()["size"].as_f64().unwrap();
    report.figure(format!("{size}: its bundle"), bundle / 1e3, "kB").at_most(100.0);
}

/// For `git fast-import`: a commit with all the files, and then commits that change one each.
fn history(plan: &Plan) -> String {
    let mut stream = String::new();
    for commit in 0..plan.repository_commits {
        write!(stream, "commit refs/heads/main\ncommitter A <a@b> {commit} +0000\ndata 1\nA\n")
            .unwrap();
        let changed = if commit == 0 { 0..plan.repository_files } else { commit..commit + 1 };
        for file in changed {
            let content = format!("file {file} of commit {commit}\n").repeat(20);
            write!(
                stream,
                "M 644 inline {}/{}\ndata {}\n{content}\n",
                file / 50,
                file % 50,
                content.len()
            )
            .unwrap();
        }
    }
    stream
}
