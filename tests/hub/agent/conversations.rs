//! What is kept of a conversation, through crashes and compaction. Each store gets the same suite.

use std::{fs, io::Write, path::PathBuf};

use futures_util::TryStreamExt;
use mongodb::bson::doc;

use super::rig::*;

/// An agent for each store. The wire formats take turns.
async fn on_every_store() -> Vec<(Agent, &'static str)> {
    let mut agents = Vec::new();
    for (storage, format) in STORES.into_iter().zip(FORMATS.into_iter().cycle()) {
        let mut agent = Agent::speaking(format).await;
        agent.store_in(storage).await;
        agents.push((agent, storage));
    }
    agents
}

/// In the conversation `default` of the only project that has one.
fn entry(agent: &Agent, name: &str) -> PathBuf {
    let mut projects = fs::read_dir(agent.machine.data_dir().join("sessions")).unwrap();
    projects.next().unwrap().unwrap().path().join("default").join(name)
}

async fn archive(agent: &Agent) -> String {
    if let Some(mongo) = &agent.mongo {
        let messages = collection(mongo, "messages").await.find(doc! {}).await.unwrap();
        return format!("{:?}", messages.try_collect::<Vec<_>>().await.unwrap());
    }
    let files = fs::read_dir(entry(agent, "transcripts")).unwrap();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

#[tokio::test]
async fn a_conversation_killed_in_mid_turn_resumes_with_its_open_call_closed() {
    for (mut agent, storage) in on_every_store().await {
        agent.write("a.txt", "alpha");
        agent.start(&["chat", "--dir", ".", "-p", "Begin."]);
        agent.call("read_file", json!({"path": "a.txt"})).await;
        agent.types("y\n").await;
        agent.attempt("execute_command", json!({"command": SLEEPER})).await;
        agent.sleeper().await;
        agent.kill().await;
        agent.sleeper_dies().await;
        if let Some(mongo) = &agent.mongo {
            // This is what the end of the dead process's lease comes to.
            let heads = collection(mongo, "conversations").await;
            heads.update_one(doc! {}, doc! {"$unset": {"turn.renewed_at": true}}).await.unwrap();
        } else {
            assert_eq!(entry(&agent, "messages.db").exists(), storage == "sqlite");
            // The setting is for new conversations only.
            agent.set("AGENT_STORAGE", "file");
        }
        agent.chat(&["-p", "Go on."], "").await;
        agent.was_sent(&["Begin.", "alpha", "Go on."], &[]).await;
        assert_mentions(agent.result().await.to_lowercase(), "interrupted");
        agent.finish().await;
    }
}

#[tokio::test]
async fn near_the_limit_a_summary_replaces_the_history_and_the_archive_keeps_it() {
    for (mut agent, _) in on_every_store().await {
        agent.set("AGENT_CONTEXT_TOKENS", 20_000);
        let lines = (0..20).map(|number| format!("Part {number}: {}\n", "word ".repeat(600)));
        agent.chat(&[], &lines.collect::<String>()).await;
        let mut summaries = 0;
        for number in 0..20 {
            if agent.prompt().await.tools().is_empty() {
                summaries += 1;
                agent.say("The gist so far.").await;
            }
            agent.was_sent(&[&format!("Part {number}:")], &[]).await;
            agent.say("Noted.").await;
        }
        assert_eq!(agent.exit().await, 0);
        assert!(summaries > 0);
        assert_mentions(archive(&agent).await, "Part 0:");

        agent.set("AGENT_CONTEXT_TOKENS", 128_000);
        agent.turn("").await;
        agent.was_sent(&["The gist so far.", "Part 19:"], &["Part 0:"]).await;
    }
}

#[tokio::test]
async fn clear_archives_the_history_and_starts_afresh() {
    for (mut agent, _) in on_every_store().await {
        agent.chat(&[], "Old topic.\n/clear\nNew topic.\n/sessions\n/help\n/exit\nUnread.\n").await;
        agent.say("Noted.").await;
        agent.was_sent(&["New topic."], &["Old topic."]).await;
        agent.finish().await;
        assert_mentions(archive(&agent).await, "Old topic.");
        assert_mentions(agent.stdout(), "default");
        assert_mentions(agent.stdout(), "/compact");
    }
}

#[tokio::test]
async fn old_tool_results_shrink_before_anything_is_summarised() {
    let mut agent = Agent::new().await;
    agent.set("AGENT_CONTEXT_TOKENS", 40_000);
    agent.write("big.txt", "a line of some length\n".repeat(300));
    agent.turn("").await;
    let whole = agent.call("read_file", json!({"path": "big.txt"})).await;
    for _ in 0..16 {
        assert_eq!(agent.call("read_file", json!({"path": "big.txt"})).await, whole);
    }
    let results = agent.prompt().await.results();
    assert_eq!(results.len(), 17);
    assert!(results[0].len() < whole.len() / 2);
    let kept = fs::read_to_string(entry(&agent, "messages.jsonl")).unwrap();
    assert_eq!(kept.matches("a line of some length").count(), 17 * 300);
}

#[tokio::test]
async fn a_model_that_says_its_context_is_full_is_sent_a_summary() {
    let refusals = [
        "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens.",
        "prompt is too long: 210000 tokens > 200000 maximum",
    ];
    for (format, refusal) in FORMATS.into_iter().zip(refusals) {
        let mut agent = Agent::speaking(format).await;
        agent.chat(&[], &format!("Oldest.\n{}Newest.\n", "More.\n".repeat(8))).await;
        for _ in 0..9 {
            agent.say("Noted.").await;
        }
        agent.take_prompt().await.refuse(400, 0, refusal);
        assert!(agent.prompt().await.tools().is_empty());
        agent.say("The gist so far.").await;
        agent.was_sent(&["The gist so far.", "Newest."], &["Oldest.", "(Summary"]).await;
        agent.finish().await;
        let kept = fs::read_to_string(entry(&agent, "messages.jsonl")).unwrap();
        assert_mentions(kept, r#""typed":"(Summary of earlier messages)""#);

        agent.chat(&["--session", "new", "-p", "Too much at once."], "").await;
        agent.take_prompt().await.refuse_in_stream(refusal);
        agent.fails(refusal).await;
        assert_mentions(agent.stderr(), "nothing to compact");
    }
}

#[tokio::test]
async fn results_that_alone_overfill_the_context_share_what_room_there_is() {
    let mut agent = Agent::new().await;
    agent.set("AGENT_CONTEXT_TOKENS", 10_000);
    agent.write("big.txt", "a line of some length\n".repeat(1000));
    agent.turn("").await;
    agent.take_prompt().await.call(&[("read_file", r#"{"path": "big.txt"}"#); 3]);
    let results = agent.prompt().await.results();
    assert_eq!(results.len(), 3);
    assert!((3_000..15_000).contains(&results.concat().len()));
}

#[tokio::test]
async fn a_torn_last_line_is_dropped_and_a_newer_format_is_refused() {
    let mut agent = Agent::new().await;
    agent.turn("").await;
    agent.finish().await;
    let mut file = fs::File::options().append(true).open(entry(&agent, "messages.jsonl")).unwrap();
    file.write_all(b"{\"role\": \"user\", \"content\": \"Torn \xe6\xbc").unwrap();
    for prompt in ["Second.", "Third."] {
        agent.chat(&["-p", prompt], "").await;
        agent.was_sent(&["Begin.", "All done.", "Second."], &["Torn"]).await;
        agent.finish().await;
    }

    let before = fs::read(entry(&agent, "messages.jsonl")).unwrap();
    fs::write(entry(&agent, "format"), "999\n").unwrap();
    agent.turn("").await;
    agent.fails("newer").await;
    assert_eq!(fs::read(entry(&agent, "messages.jsonl")).unwrap(), before);
}

#[tokio::test]
async fn a_conversation_has_a_valid_id_one_process_and_without_a_project_its_own_folder() {
    let mut agent = Agent::new().await;
    agent.start(&["chat", "-p", "Begin."]);
    agent.call("write_file", json!({"path": "a.txt", "content": "x"})).await;
    assert!(agent.machine.data_dir().join("sessions/default/workdir/a.txt").exists());
    for id in ["default", "../up", &"x".repeat(65)] {
        let second = agent.machine.run(&["chat", "--session", id, "-p", "Hello."]).await;
        assert_mentions(second.unwrap_err(), id);
    }
    agent.finish().await;
}

#[tokio::test]
async fn a_conversation_is_resumed_only_in_its_own_project() {
    for (mut agent, _) in on_every_store().await {
        agent.write("../other/project/README.md", "");
        let places = [&["--dir", "."][..], &["--dir", "../other/project"], &[]];
        let topics = ["Apples.", "Pears.", "Plums."];
        for session in ["default", "named"] {
            for is_resumed in [false, true] {
                for (place, topic) in places.into_iter().zip(topics).rev() {
                    let prompt = if is_resumed { "Go on." } else { topic };
                    agent.start(&[&["chat", "--session", session, "-p", prompt], place].concat());
                    let others: Vec<_> = topics.into_iter().filter(|it| *it != topic).collect();
                    agent.was_sent(&[topic], &others).await;
                    agent.finish().await;
                }
            }
        }
    }
}

#[tokio::test]
async fn a_conversation_with_no_record_of_its_project_joins_the_first_that_names_it() {
    let mut agent = Agent::new().await;
    for id in ["default", "review"] {
        let dir = format!("../.local/share/agent-bridge/sessions/{id}");
        agent.write(&format!("{dir}/format"), "1\n");
        let message = json!({"role": "user", "content": format!("Earlier {id}.")});
        agent.write(&format!("{dir}/messages.jsonl"), format!("{message}\n"));
    }
    agent.chat(&[], "/sessions\nBegin.\n").await;
    agent.was_sent(&[], &["Earlier"]).await;
    agent.finish().await;
    assert_mentions(agent.stdout(), "review");

    agent.chat(&["--session", "review", "-p", "Go on."], "").await;
    agent.was_sent(&["Earlier review."], &[]).await;
    agent.finish().await;
    agent.start(&["chat", "--session", "review", "-p", "Go on."]);
    agent.was_sent(&[], &["Earlier"]).await;
    agent.finish().await;
    agent.start(&["chat", "-p", "Go on."]);
    agent.was_sent(&["Earlier default."], &[]).await;
}
