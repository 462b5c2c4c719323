//! What a worktree costs beside plain git, and how workers get through a backlog in one repository.

use std::time::{Duration, Instant};

use bridge_process::Environment;
use bridge_test_support::{Hub, Machine, eventually};
use bridge_workspace::Repository;
use serde_json::json;

use crate::{
    plan::Plan,
    report::{Report, median},
};

const COMMIT: &str =
    "git init -q; git add .; git -c gc.auto=0 -c user.name=A -c user.email=a@b commit -qm A";
const EDIT: &str = "echo more >> 1/1; echo new > new";

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    large_repository(plan, report).await;
    let (short, _) = backlog(plan.backlog / 10).await;
    let (long, failures) = backlog(plan.backlog).await;
    let what = |tasks| format!("2 workers of 8 jobs, a backlog of {tasks}");
    report.time(format!("{}: for each task", what(plan.backlog / 10)), short);
    report.time(format!("{}: for each task", what(plan.backlog)), long);
    report
        .figure("The longer backlog beside the shorter", long.div_duration_f64(short), "x")
        .at_most(1.2);
    report
        .figure(format!("{}: failures", what(plan.backlog)), failures as f64, "tasks")
        .at_most(0.0);
}

/// Each round makes two worktrees, one with plain git, and makes the same edit in both.
async fn large_repository(plan: &Plan, report: &mut Report) {
    let machine = Machine::new().in_dir("repo");
    for file in 0..plan.repository_files {
        machine.write(
            &format!("repo/{}/{}", file / 50, file % 50),
            format!("file {file}\n").repeat(40),
        );
    }
    time_script(&machine, &format!("{COMMIT}; git gc -q")).await;
    let repository = Repository::open(&machine.path("repo").canonicalize().unwrap()).await.unwrap();
    let (start, home) = (repository.head().await.unwrap(), machine.path(""));

    let mut times: [Vec<Duration>; 4] = Default::default();
    for round in 0..plan.rounds {
        let plain = format!("plain-{round}");
        let add = time_script(&machine, &format!("git worktree add -q ../{plain}")).await;
        time_script(&machine, "sync").await;
        let started = Instant::now();
        let mut worktree = repository.reserve("task", &home, &start).await.unwrap();
        worktree.check_out(&Environment::default()).await.unwrap();
        let make = started.elapsed();

        // Git reads every file that is as new as the index, which a run of any length would outlast.
        let ours = worktree.path().display().to_string();
        let settle = format!(
            "sleep 1; for tree in ../{plain} '{ours}'; do (cd \"$tree\"; git status -s; {EDIT}); done; sync"
        );
        time_script(&machine, &settle).await;
        let status = time_script(&machine.in_dir(&plain), "git status").await;
        let started = Instant::now();
        let change = worktree.take("Task", &[]).await.unwrap().unwrap().change;
        repository.patch(&change, "patch", &home).await.unwrap();
        let take = started.elapsed();
        assert_eq!(change.files_changed, 2);
        times.iter_mut().zip([add, make, status, take]).for_each(|(times, time)| times.push(time));
    }
    let ([add, make, status, take], files) = (times.map(median), plan.repository_files);
    report.time(format!("{files} files: git worktree add"), add);
    report
        .figure(format!("{files} files: a task's worktree"), make.div_duration_f64(add), "x")
        .at_most(1.2);
    report.time(format!("{files} files: git status"), status);
    report
        .figure(
            format!("{files} files: taking the change, with its patch"),
            take.div_duration_f64(status),
            "x",
        )
        .at_most(3.0);
}

/// Returns the time for each task, and how many failed. All tasks are queued before any may start.
async fn backlog(tasks: usize) -> (Duration, usize) {
    let hub = Hub::with("BRIDGE_TASKS_PER_MINUTE", "0").await;
    let (machine, mut sender) = (hub.client_machine().in_dir("repo"), hub.agent("sender").await);
    machine.shell(&format!("mkdir 1; echo one > 1/1; {COMMIT}")).await;
    let (names, mut workers) = (["a", "b"], Vec::new());
    for name in names {
        let mut worker = machine.command("agent-bridge");
        worker.args([
            "worker",
            "--name",
            name,
            "--jobs",
            "8",
            "--worktree",
            "--",
            "sh",
            "-c",
            EDIT,
        ]);
        workers.push(worker.env("LOG_LEVEL", "warn").spawn().unwrap());
        hub.sees(name, "ONLINE").await;
        machine.run(&["pause", name]).await.unwrap();
    }
    for name in names.iter().cycle().take(tasks) {
        sender.ok("task.delegate", json!({"title": "T", "to_agent": name})).await;
    }

    let (started, mut failures) = (Instant::now(), 0);
    machine.shell("agent-bridge resume a; agent-bridge resume b").await;
    for _ in 0..tasks {
        let task = sender.event("task.result").await;
        failures += usize::from(task["status"] != "DONE" || task["change"]["files_changed"] != 2);
    }
    // The workers remove old worktrees while they work, and that is part of the cost.
    let worktrees = machine.path("repo/.git/worktrees");
    eventually("the pruning", async || worktrees.read_dir().unwrap().count() <= 20).await;
    (started.elapsed() / tasks as u32, failures)
}

/// Runs a script that may take minutes, and returns how long it took.
pub(crate) async fn time_script(machine: &Machine, script: &str) -> Duration {
    let started = Instant::now();
    let output = machine.command("sh").args(["-ec", script]).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    started.elapsed()
}
