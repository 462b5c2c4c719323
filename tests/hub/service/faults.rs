//! Each fault is named with its fix, and the rest goes on.

use std::net::TcpListener;

use super::rig::*;

#[tokio::test]
async fn a_busy_port_is_named_and_taken_once_it_is_free() {
    let station = Station::new();
    let squatter = TcpListener::bind(("127.0.0.1", station.hub.port)).unwrap();
    squatter.set_nonblocking(true).unwrap();
    let squatter =
        axum::serve(tokio::net::TcpListener::from_std(squatter).unwrap(), axum::Router::new());
    let while_busy = async {
        assert_mentions(station.up(&[]).await.unwrap_err(), "already in use");
        assert_mentions(station.run(&["status"]).await, "choose another with --port");
    };
    tokio::select! {
        () = while_busy => {}
        _ = squatter.into_future() => unreachable!(),
    }
    station.until_status("kept by the service").await;

    let port = free_port();
    station.run(&["up", "--port", &port.to_string()]).await;
    assert_mentions(
        station.run(&["status"]).await,
        &format!("localhost:{port}, kept by the service"),
    );
}

#[tokio::test]
async fn a_hub_that_runs_by_hand_is_used_and_then_taken_over() {
    let mut station = Station::new();
    station.hub.start().await;
    assert_mentions(station.up(&[]).await.unwrap(), "already running by hand");
    assert_mentions(station.run(&["status"]).await, "Stop that `agent-bridge serve`");
    station.add("api", &["--", "sh"]).await;
    let task = station.has_done("api", "true").await;

    station.hub.stop().await;
    station.until_status("kept by the service").await;
    assert_eq!(station.hub.task(&task).await["status"], "DONE");
    station.has_done("api", "true").await;
}

#[tokio::test]
async fn a_project_whose_folder_has_gone_is_named_and_works_again_when_that_is_back() {
    let station = Station::started(&[]).await;
    station.add("api", &["--", "sh"]).await;
    station.add("web", &["--", "sh"]).await;
    station.sh("mv api moved").await;
    let fix = "is gone; put it back, or run `agent-bridge project remove api`";
    assert_mentions(station.run(&["status"]).await, fix);
    station.run(&["up"]).await;
    assert_mentions(station.run(&["status"]).await, fix);
    let waiting = station.give("api", "true").await;
    station.has_done("web", "true").await;
    assert_eq!(station.status().await["held_up"][0]["id"], waiting["id"]);

    station.sh("mv moved api").await;
    station.hub.task_reaches(&waiting, "status", "DONE").await;
}

#[tokio::test]
async fn a_cli_that_is_signed_out_is_named_and_holds_none_of_the_machines_slots() {
    let station = Station::new();
    let script = r#"[ -e ~/signed-out ] && says 'Not logged in · Please run /login' '"is_error": true' && exit
                    reads; decides DONE Done; says bye"#;
    station.machine.install("claude", &format!("{MODEL}\n{script}"));
    station.machine.write("signed-out", "");
    station.up(&["--max-runs", "1"]).await.unwrap();
    let fix = "Claude Code is signed out; sign in with `claude auth login`";
    assert_mentions(
        station.repository("api").await.run(&["project", "add", "-y"]).await.unwrap().1,
        fix,
    );
    station.add("web", &["--", "sh"]).await;
    assert_mentions(station.run(&["status"]).await, fix);
    assert_mentions(
        station.sh("agent-bridge doctor || true").await,
        &format!("FAIL  In the service: {fix}"),
    );

    let waiting = station.give("api", "").await;
    station.until_status("agent-bridge resume").await;
    let worker = station.status().await["agents_in_need"][0].take();
    assert_mentions(&worker["attention"], fix);
    station.has_done("web", "true").await;
    station.sh(&format!("rm signed-out; agent-bridge resume {}", text(&worker["id"]))).await;
    station.hub.task_reaches(&waiting, "status", "DONE").await;
}

#[tokio::test]
async fn doctor_and_project_add_tell_what_the_service_lacks_of_this_shell() {
    let station = Station::started(&[]).await;
    station.machine.install("claude", MODEL);
    station.sh("mkdir new; mv bin/claude new").await;
    let path = station.sh("echo -n ~/new:$PATH").await;
    let shell = station
        .repository("api")
        .await
        .with_env("PATH", path)
        .with_env("HTTPS_PROXY", "http://127.0.0.1:9");
    assert_mentions(
        shell.run(&["project", "add", "-y"]).await.unwrap_err(),
        "`agent-bridge up` gives",
    );
    let report = shell.shell("agent-bridge doctor || true").await;
    assert_mentions(&report, "FAIL  In the service: cannot run `claude`");
    assert_mentions(&report, "FAIL  The service has another HTTPS_PROXY");

    shell.run(&["up", "--yes"]).await.unwrap();
    station
        .hub
        .until("the worker", async || station.hub.get("/api/stats").await["online_agents"] == 1)
        .await;
    assert_mentions(shell.run(&["doctor"]).await.unwrap().0, "ok    The service can run `claude`");
}
