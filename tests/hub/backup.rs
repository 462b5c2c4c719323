//! `backup` and `restore`, and the stored sample of each format.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use reqwest::Method;
use serde_json::{Value, json};

use crate::{files::upload, harness::*};

/// Gives a hub something in every table. Only `retried` is not read back through REST.
async fn populate(hub: &Hub, file: String) {
    let mut web = hub
        .register(
            None,
            json!({"name": "web", "project": "shop", "instance": "w", "allow_from": "ann"}),
        )
        .await;
    let mut api =
        hub.register(None, json!({"name": "api", "project": "shop", "skills": ["sql"], "repository": {"remote": "example.com/shop"}, "providers": ["claude"], "budget_usd": 5, "recipe": {"jobs": 1, "check": "make", "land": ["merge"]}, "commits": ["a".repeat(40)]})).await;
    hub.send(
        hub.request(Method::POST, "/api/tokens").json(&json!({"name": "Laptop", "role": "viewer", "owner": "ann", "projects": "shop", "expires": "100years"})),
    )
    .await;
    let file = upload(hub, "name=spec.txt", file).await.1["id"].take();
    let done = web
        .ok("task.delegate", json!({"title": "Größe \0", "to_agent": "api", "files": file, "source": {"branch": "main"}, "provider": "claude", "model": "m", "budget_usd": 2,
            "base": "working", "sent": {"commit": "a".repeat(40), "parent": "c".repeat(40), "bundle": file}}))
        .await;
    let change = json!({
        "base": "a".repeat(40), "head": "b".repeat(40), "branch": "agent-bridge/x",
        "files_changed": 1, "insertions": 2, "deletions": 3, "patch": file, "bundle": file, "whole_patch": file, "check": "passed",
    });
    let approval =
        json!({"status": "INPUT_REQUIRED", "question_kind": "approval", "note": "May I?"});
    api.update(&done, approval).await;
    api.update(&done, json!({"start": {"kind": "working", "commit": "a".repeat(40), "tasks": []}}))
        .await;
    let answer = hub.request(Method::PATCH, &format!("/api/tasks/{}", text(&done["id"])));
    hub.send(answer.json(&json!({"decision": "approve", "note": "Once."}))).await;
    let line = json!({"seq": 1, "time": "2026-01-01T00:00:00Z", "kind": "output", "text": "ü \0"});
    api.ok("task.log", json!({"task_id": done["id"], "lines": [line]})).await;
    let usage = json!({"input_tokens": 1});
    api.update(&done, json!({"status": "DONE", "result": "完成".repeat(700), "note": "a \0 note", "change": change, "usage": usage, "ran_with": {"provider": "claude", "model": "m"},
        "verification": {"check": {"by": "make", "is_good": true, "text": "ok"}}})).await;
    api.ok("agent.update_status", json!({"branch": "main"})).await;
    let land = hub.request(Method::PATCH, &format!("/api/tasks/{}", text(&done["id"])));
    assert_eq!(hub.send(land.json(&json!({"land": "merge", "branch": "main"}))).await.0, 200);
    let asked = web
        .ok("task.delegate", json!({"title": "Asks", "skill": "sql", "depends_on": done["id"], "follows": done["id"]}))
        .await;
    api.update(&asked, json!({"status": "INPUT_REQUIRED", "note": "Which table?"})).await;
    let waits = web.ok("task.delegate", retried()).await;
    web.ok("task.delegate", json!({"title": "Again", "repeats": waits["id"]})).await;
    api.ok("agent.message", json!({"to_agent": "web", "text": "Hello"})).await;
    drop((web, api));
    eventually("both have left", async || hub.get("/api/stats").await["online_agents"] == 0).await;
}

fn retried() -> Value {
    json!({"title": "Waits", "to_agent": "api", "idempotency_key": "k"})
}

/// All that a hub shows of what `populate` gave it. Looking brings `web` online.
async fn contents(hub: &Hub) -> Value {
    let mut contents = json!({});
    for name in ["agents", "tasks", "tokens", "stats"] {
        contents[name] = hub.get(&format!("/api/{name}")).await;
    }
    for task in contents["tasks"]["tasks"].clone().as_array().unwrap() {
        let files = task["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| format!("/api/files/{}", text(&file["id"])));
        let own = format!("/api/tasks/{}", text(&task["id"]));
        for path in files.chain([format!("{own}/events"), format!("{own}/log"), own]) {
            contents[&path] = hub.get(&path).await;
        }
    }
    contents["usage"] = hub.get("/api/usage?since=100years").await["groups"].take();
    assert_eq!(contents["usage"][0]["tasks"], contents["stats"]["completed_tasks"]);
    let mut web = hub.register(None, json!({"name": "web", "instance": "w"})).await;
    contents["inbox"] = web.ok("task.pending", json!({"peek": true})).await;
    contents["retried"] = web.ok("task.delegate", retried()).await;
    contents
}

/// A later release may add fields, and may change none.
#[track_caller]
fn assert_holds(actual: &Value, expected: &Value, at: &str) {
    match (actual, expected) {
        (_, Value::Object(fields)) => fields
            .iter()
            .for_each(|(name, it)| assert_holds(&actual[name], it, &format!("{at}.{name}"))),
        (Value::Array(actual), Value::Array(expected)) if actual.len() == expected.len() => {
            actual
                .iter()
                .zip(expected)
                .for_each(|(actual, expected)| assert_holds(actual, expected, at));
        }
        _ => assert!(actual == expected, "at {at}: {actual:.200} is not {expected:.200}"),
    }
}

async fn restored(machine: Machine, backup: &Path) -> Hub {
    machine.run(&["restore", backup.to_str().unwrap()]).await.unwrap();
    Hub::on(machine).await
}

fn format_of(database: &Path) -> i64 {
    let database = rusqlite::Connection::open(database).unwrap();
    database.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
}

fn tables_of(database: &Path) -> Vec<String> {
    texts(database, "SELECT name FROM sqlite_schema WHERE type = 'table'")
}

fn texts(database: &Path, sql: &str) -> Vec<String> {
    let database = rusqlite::Connection::open(database).unwrap();
    // A table may have no such column.
    let Ok(mut statement) = database.prepare(sql) else { return Vec::new() };
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

/// Such as `tasks$.task.change.base`.
fn fields_of(database: &Path) -> BTreeSet<String> {
    let fields = |table| {
        texts(database, &format!("SELECT '{table}' || fullkey FROM {table}, json_tree(record)"))
    };
    tables_of(database).into_iter().flat_map(fields).collect()
}

fn samples() -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "samples"].iter().collect()
}

#[tokio::test]
async fn everything_moves_from_sqlite_to_postgres_and_back_while_each_serves() {
    let postgres = Postgres::open().await;
    let original = Hub::on(Machine::new().on_sqlite()).await;
    populate(&original, "0123456789".repeat(120_000)).await;

    original.machine.run(&["backup", "first.backup"]).await.unwrap();
    let moved = restored(postgres.hub_machine(), &original.machine.path("first.backup")).await;
    moved.machine.run(&["backup", "second.backup"]).await.unwrap();
    let back = restored(Machine::new().on_sqlite(), &moved.machine.path("second.backup")).await;

    let expected = contents(&original).await;
    assert_eq!(expected["stats"]["total_tasks"], 4);
    for hub in [moved, back] {
        assert_holds(&contents(&hub).await, &expected, "");
        hub.agent("newcomer").await.delegate("api").await;
        assert_eq!(hub.get("/api/tasks").await["count"], 5);
    }
}

#[tokio::test]
async fn a_backup_taken_under_load_is_of_one_moment() {
    let hub = Hub::with("BRIDGE_TASKS_PER_MINUTE", "0").await;
    let mut agent = hub.agent("a").await;
    let before = agent.delegate("a").await;
    let load = async {
        loop {
            let task = agent.delegate("a").await;
            agent.update(&task, json!({"status": "DONE"})).await;
        }
    };
    tokio::select! {
        () = load => {}
        outcome = hub.machine.run(&["backup", "busy.backup"]) => drop(outcome.unwrap()),
    }

    let copy = restored(Machine::new(), &hub.machine.path("busy.backup")).await;
    let tasks = copy.get("/api/tasks?limit=1000").await["tasks"].take();
    let tasks = tasks.as_array().unwrap();
    assert_eq!(tasks.last().unwrap()["id"], before["id"]);
    assert_eq!(copy.get("/api/stats").await["total_tasks"], tasks.len());
    let history = copy.get(&format!("/api/tasks/{}/events", text(&tasks[0]["id"]))).await;
    assert_eq!(history["events"].as_array().unwrap().last().unwrap()["status"], tasks[0]["status"]);
}

#[tokio::test]
async fn what_cannot_be_backed_up_or_restored_is_refused_and_changes_nothing() {
    let mut hub = Hub::open().await;
    populate(&hub, "the file's own bytes".into()).await;
    hub.machine.run(&["backup", "good"]).await.unwrap();
    let good = fs::read(hub.machine.path("good")).unwrap();
    assert_mentions(hub.machine.run(&["backup", "good"]).await.unwrap_err(), "already exists");
    assert_mentions(
        hub.machine.run(&["backup", "nowhere/file"]).await.unwrap_err(),
        "nowhere/file",
    );
    assert_mentions(
        Machine::new().run(&["backup", "file"]).await.unwrap_err(),
        "has kept data there",
    );
    hub.stop().await;
    assert_mentions(hub.machine.run(&["restore", "good"]).await.unwrap_err(), "it is not empty");

    let changed = |at: usize| [&good[..at], &[99], &good[at + 1..]].concat();
    let in_the_file = good.windows(9).position(|it| it == b"own bytes").unwrap();
    let cases = [
        (good[..good.len() / 2].to_vec(), "malformed"),
        (changed(in_the_file), "its SHA-256 has changed"),
        // Where SQLite keeps the format version, and the application's id.
        (changed(63), "format 99, which is newer"),
        (changed(71), "not made by `agent-bridge backup`"),
        (b"some text ".repeat(100), "not a database"),
        (Vec::new(), "it is empty"),
    ];
    let machine = Machine::new();
    for (bytes, complaint) in cases {
        machine.write("bad", bytes);
        assert_mentions(machine.run(&["restore", "bad"]).await.unwrap_err(), complaint);
    }
    let copy = restored(machine, &hub.machine.path("good")).await;
    assert_eq!(copy.get("/api/stats").await["total_tasks"], 4);
}

#[tokio::test]
async fn the_samples_of_every_format_open_whole() {
    let samples: Vec<_> =
        samples().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!samples.is_empty());
    for sample in samples {
        let expected =
            serde_json::from_slice(&fs::read(sample.join("contents.json")).unwrap()).unwrap();
        let on_sqlite = Machine::new()
            .on_sqlite()
            .with_env("BRIDGE_DATA_DIR", "data")
            .with_env("SAMPLE", sample.display());
        on_sqlite.shell(r#"cp -R "$SAMPLE/sqlite" data"#).await;
        let postgres = Postgres::open().await;
        on_sqlite
            .shell(&format!(
                r#"psql -q -v ON_ERROR_STOP=1 -f "$SAMPLE/postgres.sql" {}"#,
                postgres.url()
            ))
            .await;

        // As one does before an upgrade: with the new program, and before it has migrated the store.
        let (backup, on_postgres) =
            (fs::read(sample.join("backup")).unwrap(), postgres.hub_machine());
        let mut hubs = vec![restored(Machine::new(), &sample.join("backup")).await];
        for machine in [on_sqlite, on_postgres] {
            machine.run(&["backup", "before"]).await.unwrap();
            assert_eq!(format_of(&machine.path("before")), format_of(&sample.join("backup")));
            hubs.push(restored(Machine::new(), &machine.path("before")).await);
            hubs.push(Hub::on(machine).await);
        }
        assert!(fs::read(sample.join("backup")).unwrap() == backup);
        for hub in hubs {
            assert_holds(&contents(&hub).await, &expected, &sample.display().to_string());
            assert_eq!(hub.get("/api/tasks?q=table+asks").await["count"], 1);
        }
    }
}

#[tokio::test]
async fn a_record_gains_no_field_without_a_new_format() {
    let hub = Hub::on(Machine::new().on_sqlite()).await;
    populate(&hub, "A small file.".into()).await;
    hub.machine.run(&["backup", "now"]).await.unwrap();
    let now = hub.machine.path("now");
    let (ours, known) =
        (fields_of(&now), fields_of(&samples().join(format!("format-{}/backup", format_of(&now)))));
    assert!(ours.contains("tasks$.task.change.base"), "{ours:?}");
    let unknown: Vec<_> = ours.difference(&known).collect();
    assert!(
        unknown.is_empty(),
        "an older replica would drop {unknown:?}; add a format, so that it is refused"
    );
}

#[tokio::test]
async fn a_migration_may_add_a_column_to_any_table() {
    let original = Hub::on(Machine::new().on_sqlite()).await;
    populate(&original, "A small file.".into()).await;
    original.machine.run(&["backup", "backup"]).await.unwrap();
    let (backup, postgres) = (original.machine.path("backup"), Postgres::open().await);
    let migration: String =
        tables_of(&backup).iter().map(|it| format!("ALTER TABLE {it} ADD later TEXT;")).collect();

    let expected = contents(&original).await;
    for machine in [Machine::new().on_sqlite(), postgres.hub_machine()] {
        machine.run(&["token", "list"]).await.unwrap();
        match machine.database_url() {
            Some(_) => drop(postgres.sql(&migration).await),
            None => rusqlite::Connection::open(machine.data_dir().join("hub.db"))
                .unwrap()
                .execute_batch(&migration)
                .unwrap(),
        }
        let hub = restored(machine, &backup).await;
        assert_holds(&contents(&hub).await, &expected, "");
        hub.machine.token("another", "agent").await;
        assert_eq!(upload(&hub, "name=f", "bytes").await.0, 201);
        hub.agent("newcomer").await.delegate("api").await;
        hub.machine.run(&["backup", "again"]).await.unwrap();
    }
}

#[tokio::test]
async fn a_running_hub_writes_no_more_once_a_newer_program_has_migrated_its_store() {
    let hub = Hub::on(Machine::new().on_sqlite().with_env("LOG_LEVEL", "off")).await;
    let mut agent = hub.agent("a").await;
    let store = rusqlite::Connection::open(hub.machine.data_dir().join("hub.db")).unwrap();
    store.pragma_update(None, "user_version", 99).unwrap();
    assert_refused(
        agent.call("agent.update_status", json!({"status": "IDLE"})).await,
        "unavailable",
        "format 99",
    );
}

#[tokio::test]
#[ignore = "writes the samples of a new format"]
async fn write_samples() {
    let (postgres, machine) = (Postgres::open().await, Machine::new().on_sqlite());
    let mut hub = Hub::on(machine.with_env("BRIDGE_DATA_DIR", "data")).await;
    populate(&hub, "A small file.".into()).await;
    hub.stop().await;
    let format = format_of(&machine.path("data/hub.db"));
    let sample = samples().join(format!("format-{format}"));
    fs::create_dir_all(samples()).unwrap();
    fs::create_dir(&sample).expect("the samples of a format never change");

    let script = format!(
        r#"mkdir "$SAMPLE/sqlite"; cp -R data/hub.db data/files "$SAMPLE/sqlite"
           agent-bridge backup "$SAMPLE/backup"
           BRIDGE_DATABASE_URL={url} agent-bridge restore "$SAMPLE/backup"
           pg_dump --no-owner {url} | grep -v -e '^--' -e '^$' -e restrict > "$SAMPLE/postgres.sql""#,
        url = postgres.url()
    );
    hub.machine.with_env("SAMPLE", sample.display()).shell(&script).await;
    hub.start().await;
    fs::write(sample.join("contents.json"), format!("{:#}\n", contents(&hub).await)).unwrap();
}
