//! What a gateway finds in its data directory, and in tmux, when it starts.

use std::fs;

use super::*;

fn state_files(window: &Window) -> [String; 2] {
    ["state.json".into(), format!("windows/{}/window.json", window.id)]
}

#[tokio::test]
async fn a_stopped_gateway_leaves_its_windows_and_then_delivers_just_what_it_missed() {
    let mut gateway = Gateway::open().await;
    let window = gateway.window("shop").await;
    bind(&gateway, "ws:phone", &window).await;
    let mut phone = gateway.listen("/ws?channel=ws:phone").await;
    window.append(reply_line("before"));
    assert_eq!(next_reply(&mut phone).await, "before");
    // What was sent just before a stop may be sent again.
    let length = fs::metadata(window.transcript()).unwrap().len();
    eventually("the saved place", async || {
        let record = fs::read_to_string(gateway.data(&state_files(&window)[1])).unwrap();
        record.parse::<Value>().unwrap()["place"]["transcript"][1] == length
    })
    .await;
    assert!(gateway.api.stop().await.success());

    window.append(reply_line("meanwhile"));
    gateway.start().await;
    let mut phone = gateway.listen("/ws?channel=ws:phone").await;
    assert_eq!(next_reply(&mut phone).await, "meanwhile");
    phone.send_text(json!({"text": "after"}).to_string()).await;
    assert_eq!(next_reply(&mut phone).await, "Heard: after");
}

#[tokio::test]
async fn a_window_that_died_meanwhile_is_not_taken_for_the_pane_that_has_its_number() {
    let mut gateway = Gateway::open().await;
    let window = gateway.window("shop").await;
    gateway.api.kill().await;
    gateway.tmux(&["kill-server"]);
    let (machine, socket) = (gateway.api.machine.clone(), gateway.data("tmux"));
    eventually("a new tmux", async || {
        let mut tmux = machine.command("tmux");
        tmux.args(["-f", "/dev/null", "-S"]).arg(&socket).args(["new-session", "-d", "claude"]);
        tmux.output().await.unwrap().status.success()
    })
    .await;
    let stranger =
        Window { id: String::new(), dir: machine.path("code"), pane: window.pane.clone() };
    eventually("the stranger's start", async || stranger.dir.join("typed").exists()).await;

    gateway.start().await;
    assert_says(gateway.say(&window, "hello").await, "window");
    eventually("no window", async || window_ids(&gateway).await == json!([])).await;
    assert_eq!(gateway.typed(&stranger).await, "");
}

#[tokio::test]
async fn a_corrupt_state_file_is_set_aside_with_a_warning_and_other_windows_go_on() {
    let mut gateway = Gateway::open().await;
    let (window, other) = (gateway.window("shop").await, gateway.window("api").await);
    for name in state_files(&window) {
        gateway.api.kill().await;
        fs::write(gateway.data(&name), r#"{"format": 1, "cut sho"#).unwrap();
        gateway.start().await;
        let aside = format!("{name}.corrupt");
        assert_mentions(gateway.log(), &name);
        assert_mentions(fs::read_to_string(gateway.data(&aside)).expect(&aside), "cut sho");

        let mut socket = gateway.listen("/ws").await;
        gateway.say(&other, &name).await.unwrap();
        socket.find(|event| event["text"] == format!("Heard: {name}")).await.unwrap();
    }
    assert_eq!(gateway.typed(&window).await, "");
}

#[tokio::test]
async fn state_in_a_newer_format_stops_the_gateway_and_stays_as_it_is() {
    let mut gateway = Gateway::open().await;
    let window = gateway.window("shop").await;
    bind(&gateway, "ws:phone", &window).await;
    gateway.api.stop().await;
    for file in state_files(&window).map(|name| gateway.data(&name)) {
        let (ours, newer) = (fs::read(&file).unwrap(), r#"{"format": 2, "unheard of": true}"#);
        fs::write(&file, newer).unwrap();
        let complaint = gateway.api.machine.run(&["gateway", "--port", "0"]).await.unwrap_err();
        assert_mentions(complaint, "newer");
        assert_eq!(fs::read_to_string(&file).unwrap(), newer);
        fs::write(file, ours).unwrap();
    }
    gateway.start().await;
    assert_eq!(gateway.reaches(&window, "idle").await["channels"], json!(["ws:phone"]));
}

#[tokio::test]
async fn a_second_gateway_on_one_data_directory_is_refused_and_the_first_is_still_found() {
    let gateway = Gateway::open().await;
    let window = gateway.window("shop").await;
    let machine = &gateway.api.machine;
    assert_mentions(machine.run(&["gateway", "--port", "0"]).await.unwrap_err(), "already");
    let machine = machine.with_env("GATEWAY_PORT", gateway.api.port);
    assert_mentions(machine.run(&["gateway", "list"]).await.unwrap().0, &window.id);
}

#[tokio::test]
async fn a_text_that_was_being_typed_at_a_crash_is_reported_and_not_typed_again() {
    let mut gateway = Gateway::open().await;
    let window = gateway.window("shop").await;
    bind(&gateway, "ws:phone", &window).await;
    // The gateway then waits for the text to leave the prompt.
    fs::write(window.dir.join("swallows-enter"), "").unwrap();
    let mut socket = gateway.listen("/ws").await;
    socket.send_text(json!({"window": window.id, "text": "hello"}).to_string()).await;
    eventually("the Enter", async || gateway.typed(&window).await == submitted("hello")).await;
    gateway.api.kill().await;

    gateway.start().await;
    let mut phone = gateway.listen("/ws?channel=ws:phone").await;
    let notice = phone.find(|event| event["role"] == "notice").await.unwrap();
    assert_mentions(text(&notice["text"]), "hello");
    gateway.press(&window, "C-u");
    gateway.reaches(&window, "idle").await;
    assert_eq!(gateway.typed(&window).await, submitted("hello") + "\x15");
}

#[tokio::test]
async fn windows_in_another_tmux_are_not_taken_for_ended() {
    let mut gateway = Gateway::open().await;
    let window = gateway.window("shop").await;
    gateway.api.stop().await;
    let elsewhere = ["gateway", "--port", "0", "--tmux-socket", "./other"];
    assert_mentions(gateway.api.machine.run(&elsewhere).await.unwrap_err(), "GATEWAY_TMUX_SOCKET");
    gateway.start().await;
    gateway.reaches(&window, "idle").await;
}

#[tokio::test]
async fn a_window_gets_the_proxys_settings_and_none_of_the_gateways_secrets() {
    let mut gateway = Gateway::stopped().await;
    let secrets = ["GATEWAY_OPERATOR_TOKEN", "BRIDGE_WEBHOOK_SECRET", "RUNTIME_TOKEN"];
    for name in secrets.into_iter().chain(["BRIDGE_SKILLS"]) {
        gateway.api.machine = gateway.api.machine.with_env(name, "set");
    }
    gateway.start().await;
    gateway.window("shop").await;
    let file = fs::read_to_string(gateway.data("proxy.env")).unwrap();
    for seen in [file, gateway.tmux(&["show-environment", "-g"])] {
        assert_mentions(&seen, "BRIDGE_SKILLS=set");
        assert_eq!(
            secrets.into_iter().chain(["GATEWAY_TOKEN"]).find(|name| seen.contains(name)),
            None
        );
    }
}
