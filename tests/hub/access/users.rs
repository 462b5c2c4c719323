//! Another user of the machine on which an open hub runs.

use std::os::unix::fs::MetadataExt;

use serde_json::Value;

use crate::harness::*;

/// Runs curl as another user, which takes root or else a range in /etc/subuid.
async fn curl_as_another_user(hub: &Hub, arguments: &str) -> Value {
    let other = match hub.machine.data_dir().metadata().unwrap().uid() {
        0 => "setpriv --reuid 1",
        _ => "unshare --map-auto --map-root-user setpriv --reuid 1",
    };
    let curl = format!("{other} curl -q --silent --show-error {arguments}");
    serde_json::from_str(&hub.machine.shell(&curl).await).unwrap()
}

#[tokio::test]
async fn an_open_hub_admits_its_own_user_and_asks_any_other_for_a_token() {
    let hub = Hub::open().await;
    let url = format!("{}/api/session", hub.url());
    assert_eq!(hub.get("/api/session").await["role"], "operator");

    let refusal = curl_as_another_user(&hub, &url).await;
    assert_eq!(refusal["kind"], "forbidden", "{refusal}");
    assert_mentions(refusal, "token create");

    let token = hub.machine.token("guest", "viewer").await;
    let guest = curl_as_another_user(&hub, &format!("--oauth2-bearer {token} {url}")).await;
    assert_eq!((text(&guest["name"]), text(&guest["role"])), ("guest", "viewer"));
}

#[tokio::test]
async fn the_hubs_user_is_known_on_an_ipv6_socket_that_speaks_ipv4() {
    let hub = Hub::open().await;
    let curl = format!(
        "curl -s -H 'Host: localhost' 'http://[::ffff:127.0.0.1]:{}/api/session'",
        hub.port
    );
    assert_mentions(hub.machine.shell(&curl).await, r#""name":"local""#);
}

#[tokio::test]
async fn a_program_that_is_not_known_as_the_hubs_user_gets_in_by_the_local_credentials() {
    let hub = Hub::open().await;
    let access = std::fs::read(hub.machine.data_dir().join("local-access.json")).unwrap();
    let access: Value = serde_json::from_slice(&access).unwrap();
    let arguments =
        format!("--oauth2-bearer {} {}/api/session", text(&access["token"]), text(&access["url"]));
    assert_eq!(curl_as_another_user(&hub, &arguments).await["name"], "local");
}
