//! A model that is limited, silent, blind or set up wrongly, and `doctor`'s view of it.

use super::rig::*;

#[tokio::test]
async fn a_rate_limit_is_tried_nine_more_times() {
    let mut agent = Agent::new().await;
    agent.turn("").await;
    for attempt in 1..=10 {
        agent.take_prompt().await.refuse(429, 0, &format!("Refusal {attempt}"));
    }
    agent.fails("Refusal 10").await;
}

#[tokio::test]
async fn the_user_is_told_of_a_silence_and_the_reply_still_counts() {
    let mut agent = Agent::new().await;
    agent.turn("").await;
    agent.prompt().await;
    eventually("the notice", async || agent.stderr().contains("sent nothing for 20 s")).await;
    agent.finish().await;
}

#[tokio::test]
async fn a_model_that_takes_no_image_goes_on_without_it() {
    let mut agent = Agent::new().await;
    agent.write("shot.gif", "GIF89a");
    agent.write("huge.png", "x".repeat(4 << 20));
    agent.turn("").await;
    assert_mentions(agent.call("read_file", json!({"path": "huge.png"})).await, "over 3 MiB");
    agent.call("read_file", json!({"path": "shot.gif"})).await;
    agent.take_prompt().await.refuse(500, 0, "image input is not supported");
    agent.was_sent(&["image is left out"], &["R0lGODlh"]).await;
    agent.finish().await;
}

#[tokio::test]
async fn a_reply_in_a_form_that_is_no_longer_read_still_goes_back_to_the_model() {
    let mut agent = Agent::new().await;
    agent.turn("").await;
    agent.finish().await;
    let spoil = r#"sed -i 's/"original":{"content"/"original":{"parts"/w /dev/stdout'"#;
    let spoiled =
        agent.machine.shell(&format!("find .. -name messages.jsonl -exec {spoil} {{}} +")).await;
    assert_mentions(spoiled, "All done.");
    agent.turn("").await;
    agent.was_sent(&["All done."], &[]).await;
}

#[tokio::test]
async fn doctor_has_the_model_make_one_call_and_says_what_is_wrong() {
    let (hub, mut model) = (Hub::open().await, Model::start(Format::OpenAi).await);
    let machine = model.serve(&hub.client_machine().with_only(&["git"]));
    let doctor = async || {
        String::from_utf8(
            machine.command("agent-bridge").arg("doctor").output().await.unwrap().stdout,
        )
        .unwrap()
    };
    let (report, ()) = tokio::join!(doctor(), async {
        model.next().await.call(&[("ping", "{}")]);
        let prompt = model.next().await;
        assert_eq!(prompt.results(), ["pong"]);
        prompt.say("OK");
    });
    assert_mentions(report, "calls tools.");

    let (report, ()) = tokio::join!(doctor(), async { model.next().await.say("Ping!") });
    assert_mentions(report, "calls no tool");
    for (status, fix) in [(401, "check AGENT_API_KEY"), (404, "check AGENT_MODEL"), (402, "credit")]
    {
        let refusal = format!("No, {}", Model::KEY);
        let (report, ()) =
            tokio::join!(doctor(), async { model.next().await.refuse(status, 0, &refusal) });
        assert_mentions(&report, fix);
        assert_mentions(&report, "No, [AGENT_API_KEY]");
    }
}
