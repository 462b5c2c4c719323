//! The unit, under a systemd of the test's own.

use std::process::Stdio;

use tokio::process::Child;

use super::rig::*;

/// Runs a user's systemd in namespaces of its own, with its own `/run`, in a new cgroup below the test's. It reads
/// only the scratch home's units, so it starts none of the system's. All of it ends when its stdin is closed.
const MANAGER: &str = r#"
    group=$(findmnt -nt cgroup2 -o TARGET | head -1)$(sed -n 's/^0:://p' /proc/self/cgroup)/agent-bridge-test-$$
    mkdir "$group"
    [ $(id -u) = 0 ] || unprivileged=--map-root-user
    sh -c 'echo $$ > "$0/cgroup.procs"; exec "$@"' "$group" unshare $unprivileged --mount --cgroup sh -ec '
        mount -t tmpfs run /run; mkdir -p /run/systemd/system; mount -t cgroup2 cgroup /sys/fs/cgroup
        export SYSTEMD_UNIT_PATH=~/.config/systemd/user SYSTEMD_GENERATOR_PATH=~/none SYSTEMD_ENVIRONMENT_GENERATOR_PATH=~/none
        exec /lib/systemd/systemd --user' &
    disown
    read -r _ || :
    echo 1 > "$group/cgroup.kill"
    until grep -q 'populated 0' "$group/cgroup.events"; do sleep 0.02; done
    find "$group" -depth -type d -delete"#;

struct Systemd(Child);

impl Systemd {
    async fn boot(station: &Station) -> Self {
        for target in ["basic", "default"] {
            station.machine.write(&format!(".config/systemd/user/{target}.target"), "[Unit]\n");
        }
        let mut manager = station.machine.command("/bin/bash");
        manager.args(["-ec", MANAGER]).env("PATH", std::env::var("PATH").unwrap());
        let manager = manager.stdin(Stdio::piped()).kill_on_drop(false).spawn().unwrap();
        let answers = "systemctl --user show-environment > /dev/null 2>&1 && echo yes || true";
        eventually("systemd", async || station.sh(answers).await == "yes\n").await;
        Self(manager)
    }

    /// Kills the manager and all that it has started at once, as a power cut would.
    async fn cut_power(mut self) {
        assert!(soon("systemd's end", self.0.wait()).await.unwrap().success());
    }
}

#[tokio::test]
async fn the_unit_comes_back_after_a_crash_and_a_reboot_and_its_run_goes_on() {
    let mut station = Station::new();
    let script =
        format!("reads; {HALT}; is_resumed && touch made; decides DONE $MY_LOGIN; says bye");
    station.machine.install("claude", &format!("{MODEL}\n{script}"));
    let systemd = Systemd::boot(&station).await;
    let odd_dir = station.machine.path(r#"100%h "$HOME" \n"#);
    station.machine = station.machine.with_env("MY_LOGIN", "ann");
    let said = station.up(&["--data-dir", odd_dir.to_str().unwrap()]).await.unwrap();
    assert!(
        said.contains("as a systemd user unit") && said.contains("loginctl enable-linger"),
        "{said}"
    );
    assert!(odd_dir.join("hub.db").exists());
    station.add("api", &[]).await;

    station.sh(&format!("kill -9 {}", station.pid().await)).await;
    station.until_status("kept by the service").await;
    let task = station.give("api", "").await;
    station.reaches("halted").await;
    let has_conversation =
        r#"grep -qs '"conversation":"c1"' 100*/workers/*/t-*.json && echo yes || true"#;
    eventually("the journal", async || station.sh(has_conversation).await == "yes\n").await;
    systemd.cut_power().await;
    station.machine.write("go", "");
    let systemd = Systemd::boot(&station).await;
    station.until_status("kept by the service").await;
    let task = station.hub.task_reaches(&task, "status", "DONE").await;
    assert_eq!((&task["result"], &task["change"]["files_changed"]), (&json!("ann"), &json!(1)));

    station.run(&["up"]).await;
    station.run(&["down"]).await;
    assert_eq!(station.sh("systemctl --user is-enabled agent-bridge || true").await, "disabled\n");
    assert_mentions(station.run(&["down", "--remove"]).await, "agent-bridge.service");
    assert!(!station.sh("ls -R .config/systemd").await.contains("agent-bridge"));
    systemd.cut_power().await;
}
