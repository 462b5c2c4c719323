//! `project`, and what holds across a machine's projects.

use super::rig::*;

#[tokio::test]
async fn a_folder_of_a_monorepo_gets_a_proposed_recipe_and_is_on_the_roster_with_its_skills() {
    let station = Station::with_claude("reads; touch routes; decides DONE Made; says bye").await;
    station.machine.install("npm", r#"echo "$1 in ${PWD##*/}" >> ~/npm"#);
    station.machine.write("mono/package-lock.json", "{}");
    station.machine.write("mono/packages/api/package.json", r#"{"scripts": {"test": "vitest"}}"#);
    station.machine.write("mono/.claude/skills/release/SKILL.md", "Releases.");
    station.machine.write("mono/packages/api/.agents/skills/sql/SKILL.md", "Migrates.");
    let top = station.repository("mono").await;
    assert_mentions(
        station.machine.run(&["delegate", "T", "--project", "api"]).await.unwrap_err(),
        "agent-bridge project add",
    );

    assert_mentions(
        top.run(&["project", "add", "packages/api"]).await.unwrap_err(),
        "nothing was added",
    );
    assert_eq!(top.shell("git status --short").await, "");
    let said = top.shell("echo y | agent-bridge project add packages/api").await;
    assert_mentions(&said, r#"providers = ["claude"]"#);
    assert_mentions(&said, "with your rights");
    let worker = station.hub.get("/api/agents?project=api").await["agents"][0].take();
    assert_eq!(worker["capabilities"]["skills"], json!(["sql", "release"]));

    top.run(&["delegate", "Add routes", "--project", "api", "--wait"]).await.unwrap();
    assert_eq!(station.sh("cat ~/npm").await, "ci in api\ntest in api\n");
    let id = station.status().await["to_review"][0]["id"].take();
    top.run(&["merge", text(&id), "--yes"]).await.unwrap();
    assert_mentions(top.shell("git ls-files").await, "packages/api/routes");
    assert_eq!(station.status().await["to_review"], json!([]));
}

#[tokio::test]
async fn a_changed_recipe_waits_for_approval_and_the_projects_flags_outlast_that() {
    let station = Station::started(&[]).await;
    station.machine.write("api/.agent-bridge/worker.toml", "check = 'true'");
    station.add("api", &["--skill", "shell", "--", "sh"]).await;
    station.machine.write("api/.agent-bridge/worker.toml", "check = 'false'\nfix_rounds = 0");
    station.run(&["up"]).await;
    station.until_status("Its recipe has changed").await;
    assert_eq!(station.has_done("api", "touch a").await["change"]["check"], "passed");

    assert_mentions(station.add("api", &[]).await, "has changed");
    let task =
        station.run(&["delegate", "touch a", "--skill", "shell", "--json"]).await.parse().unwrap();
    station.hub.task_reaches(&task, "status", "FAILED").await;
    assert!(!station.run(&["status"]).await.contains("has changed"));

    assert_mentions(station.add("api", &["--", "sh"]).await, "no longer apply: --skill=shell");
}

#[tokio::test]
async fn projects_come_and_go_without_a_restart_and_a_removed_one_is_not_waited_for() {
    let station = Station::started(&[]).await;
    let pid = station.pid().await;
    station.add("api", &["--", "sh"]).await;
    station.add("web", &["--", "sh"]).await;
    let twin =
        station.repository("other/api").await.run(&["project", "add", "-y", "--", "sh"]).await;
    assert_mentions(twin.unwrap_err(), "--project");
    let missing =
        station.repository("db").await.run(&["project", "add", "-y", "--", "nothing"]).await;
    assert_mentions(missing.unwrap_err(), "no such program");
    let running = station.give("web", &format!("{HALT}; echo survived")).await;
    station.reaches("halted").await;

    station.run(&["project", "remove", "api"]).await;
    let list = station.run(&["project", "list"]).await;
    assert!(list.contains("web      running") && list.lines().count() == 2, "{list}");
    let notice = station.machine.run(&["delegate", "T", "--project", "api"]).await.unwrap().1;
    assert_mentions(notice, "agent-bridge project add");
    let mut conversation = station.hub.register(None, json!({"name": "c", "project": "api"})).await;
    conversation.event("task.assigned").await;

    station.machine.write("go", "");
    station.hub.task_reaches(&running, "result", "survived\n").await;
    assert_eq!(station.pid().await, pid);
    station.add("api", &["--", "sh"]).await;
    station.has_done("api", "true").await;
}

#[tokio::test]
async fn the_limit_on_runs_holds_across_projects_and_a_task_that_waits_for_it_does_not_stall() {
    let station = Station::started(&["--max-runs", "1", "--lease", "2s"]).await;
    station.add("api", &["--jobs", "2", "--", "sh", "-e"]).await;
    station.add("web", &["--", "sh", "-e"]).await;
    let alone = format!("mkdir ~/only-run; {HALT}; rm -r ~/only-run");
    let mut tasks = vec![station.give("api", &alone).await];
    station.reaches("halted").await;
    tasks.extend([station.give("web", &alone).await, station.give("api", &alone).await]);
    let _idle = station.hub.agent("idle").await;
    let ignored = station.hub.agent("sender").await.delegate("idle").await;
    station.hub.task_reaches(&ignored, "stalled", true).await;
    for task in &tasks[1..] {
        let task = station.hub.task(task).await;
        assert_eq!((&task["status"], &task["stalled"]), (&json!("PENDING"), &json!(false)));
    }
    station.machine.write("go", "");
    for task in tasks {
        station.hub.task_reaches(&task, "status", "DONE").await;
    }
}

#[tokio::test]
async fn a_spent_daily_budget_pauses_its_project_until_it_is_resumed_or_raised() {
    let station =
        Station::with_claude(r#"reads; decides DONE Done; says bye '"total_cost_usd": 3'"#).await;
    station.add("api", &["--daily-budget", "5"]).await;
    let spend_it_and_send_one_more = async || {
        let tasks = [station.give("api", "").await, station.give("api", "").await];
        station.until_status("daily budget of $5 is spent").await;
        station.hub.task_reaches(&tasks[0], "status", "DONE").await;
        tasks[1].clone()
    };
    station.has_done("api", "").await;
    let waiting = spend_it_and_send_one_more().await;
    station.kill().await;
    station.run(&["up"]).await;
    station.until_status("agent-bridge resume").await;
    assert_eq!(station.hub.task(&waiting).await["status"], "PENDING");

    let worker = station.status().await["agents_in_need"][0]["id"].take();
    station.run(&["resume", text(&worker)]).await;
    station.hub.task_reaches(&waiting, "status", "DONE").await;
    let waiting = spend_it_and_send_one_more().await;
    station.add("api", &["--daily-budget", "50"]).await;
    station.hub.task_reaches(&waiting, "status", "DONE").await;
    assert_eq!(station.hub.get("/api/usage?by=model").await["groups"][0]["name"], "claude");
}
