//! A run ends whole.

use super::{dies, rig::*};

/// Each leaves the run's process group, and writes its id to `pids`.
const ESCAPES: &str = r#"
    export loop='echo $$ >> ~/pids; while :; do date +%N > e; sleep 0.01; done'
    timeout 300 sh -c "$loop" &
    (setsid sh -c "trap '' TERM; $loop" &)
    (env -i HOME="$HOME" setsid nohup sh -c "$loop" >/dev/null 2>&1 &)
    until [ "$(cat ~/pids 2>/dev/null | wc -l)" = 3 ]; do sleep 0.02; done"#;

#[tokio::test]
async fn every_descendant_is_gone_before_the_change_is_taken() {
    for ending in ["exit", "cancel", "crash"] {
        let mut shop = Shop::open().await;
        let task = shop.give(&format!("{ESCAPES}; {HALT}")).await;
        shop.reaches("halted").await;
        match ending {
            "exit" => drop(shop.machine.write("go", "")),
            "cancel" => shop.amend(&task, json!({"status": "CANCELLED"})).await,
            _ => {
                shop.kill().await;
                shop.start(&[]).await;
            }
        }
        let task = shop.ended(&task).await;
        assert_eq!(
            shop.sh("for pid in $(cat ~/pids); do [ ! -e /proc/$pid ] || echo $pid; done").await,
            "",
            "{ending}"
        );
        assert_eq!(shop.files_in_patch(&task).await, "e");
        assert_eq!(shop.sh_in(&task, "git status --porcelain").await, "");
    }
}

#[tokio::test]
async fn a_run_that_kills_its_supervisor_ends_all_the_same() {
    let shop = Shop::open().await;
    let task = shop.run("echo $$ > ~/pid; kill -9 $PPID; sleep 300", "FAILED").await;
    assert_mentions(&task["result"], "supervisor was killed");
    dies(&shop.sh("cat ~/pid").await).await;
}

#[tokio::test]
async fn a_run_has_no_terminal_even_when_its_worker_has() {
    let mut shop = Shop::closed().await;
    let mut terminal = shop.machine.command("script");
    terminal.args([
        "-qc",
        "exec agent-bridge worker --name w --max-tasks 1 -- bash -e",
        "/dev/null",
    ]);
    terminal.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::null());
    shop.launch(terminal).await;
    assert_mentions(&shop.run("read -r password < /dev/tty", "FAILED").await["result"], "/dev/tty");
}
