//! Desktop notifications, as a private D-Bus sees them.

use std::{fs, process::Stdio};

use super::rig::*;

/// A bus that starts none of the system's services.
const BUS: &str = r#"<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"#;

#[tokio::test]
async fn a_person_hears_of_an_approval_and_of_the_end_of_their_own_task_in_plain_text() {
    let mut station = Station::new();
    let system = Machine::new();
    let mut bus = system.command("dbus-daemon");
    bus.arg("--print-address").arg("--config-file").arg(system.write("bus.xml", BUS));
    let mut bus = bus.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let address = greeting(&mut bus).await;
    let mut monitor = system.command("dbus-monitor");
    monitor.args(["--address", &address]).stdout(fs::File::create(system.path("seen")).unwrap());
    let _monitor = monitor.spawn().unwrap();
    let seen = || fs::read_to_string(system.path("seen")).unwrap();
    eventually("the monitor", async || seen().contains("NameLost")).await;

    station.machine = station.machine.with_env("DBUS_SESSION_BUS_ADDRESS", address);
    station.up(&[]).await.unwrap();
    let (mut holder, mut sender) =
        (station.hub.agent("holder").await, station.hub.agent("sender").await);
    let title = "<a href='x'>Orders</a> & more";
    let own: Value =
        station.run(&["delegate", title, "--to", "holder", "--json"]).await.parse().unwrap();
    let id = text(&own["id"]);
    holder
        .update(
            &own,
            json!({"status": "INPUT_REQUIRED", "question_kind": "approval", "note": "make"}),
        )
        .await;
    eventually("the first notification", async || {
        seen().contains(&format!("{id} needs your approval"))
    })
    .await;
    assert_mentions(seen(), "&lt;a href='x'&gt;Orders&lt;/a&gt; &amp; more");

    let agents_own = sender.delegate("holder").await;
    holder.update(&agents_own, json!({"status": "DONE"})).await;
    holder.update(&own, json!({"status": "FAILED"})).await;
    eventually("the second notification", async || seen().contains(&format!("{id} has failed")))
        .await;
    assert_eq!(seen().matches("member=Notify").count(), 2, "{}", seen());
}
