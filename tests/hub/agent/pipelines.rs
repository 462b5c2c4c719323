//! `agent-bridge pipeline`: checking a file, running it, and resuming it.

use super::{mcp::add_server, rig::*};

const REVIEW: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/review.yaml");

#[tokio::test]
async fn the_review_example_loops_once_and_repeats_no_step_after_being_killed() {
    let (hub, mut agent) = (Hub::open().await, Agent::new().await);
    agent.set("BRIDGE_URL", hub.url());
    let review = "echo >> reviews; until [ -e go ]; do sleep 0.05; done
                  if grep -q 'Second draft'; then echo APPROVED; else echo 'Mention the wait.'; fi";
    let mut worker = agent.machine.command("agent-bridge");
    worker.args(["worker", "--name", "reviewer", "--", "sh", "-c", review]);
    let _worker = worker.stderr(std::process::Stdio::null()).spawn().unwrap();
    eventually("the worker", async || {
        hub.get("/api/agents?live=true").await.to_string().contains("reviewer")
    })
    .await;
    let run = ["pipeline", "run", REVIEW, "a haiku about queues"];

    agent.start(&run);
    agent.was_sent(&["a haiku about queues"], &[]).await;
    agent.say("First draft").await;
    eventually("the review's start", async || agent.path("reviews").exists()).await;
    agent.kill().await;

    agent.start(&run);
    agent.write("go", "");
    agent.was_sent(&["First draft", "Mention the wait."], &[]).await;
    agent.call("list_dir", json!({"path": "."})).await;
    agent.kill().await;

    agent.start(&run);
    assert_eq!(agent.prompt().await.results().len(), 1, "the step goes on in its conversation");
    agent.say("Second draft").await;
    assert_eq!(agent.exit().await, 0);
    assert_eq!(agent.stdout(), "Second draft\n");
    assert_eq!(column(&hub.get("/api/tasks").await["tasks"], "status"), json!(["DONE", "DONE"]));
    assert_eq!(agent.read("reviews"), "\n\n");
}

#[tokio::test]
async fn outputs_merge_into_one_map_and_reach_a_command_only_as_data() {
    let pipeline = r#"
        inputs: {tone: plain, size: small}
        result: "{{ facts.tone }} {{ size }} {{ probe_status }} {{ loud }}"
        nodes:
          facts: {type: command, command: [jq, -R, '{tone: .}'], stdin: "{{ tone }}", json: true}
          probe: {type: command, command: [sh, -c, 'printf %s "$1"; exit 3', sh, "{{ input }}"], allow_failure: true}
          wrong: {type: command, command: ["false"]}
          shout: {type: mcp, server: notes, tool: shout, arguments: {words: "{{ probe }}"}, output: loud}
        edges:
          - {from: facts, to: probe}
          - {from: probe, to: wrong, when: "probe_status == 0"}
          - {from: probe, to: shout}
          - {from: shout, to: end}"#;
    let mut agent = Agent::new().await;
    add_server(&mut agent);
    agent.write("p.yaml", pipeline);
    let run =
        ["pipeline", "run", "p.yaml", "--trust", "--set", "tone=formal", "$(touch x); {{ size }}"];
    assert_eq!(agent.machine.run(&run).await.unwrap().0, "formal small 3 $(TOUCH X); {{ SIZE }}\n");
}

#[tokio::test]
async fn a_failed_run_goes_on_from_its_failed_step_unless_it_is_to_be_fresh() {
    let pipeline = json!({
        "nodes": {
            "count": {"type": "command", "command": ["sh", "-c", "printf x >> runs"]},
            "gate": {"type": "command", "command": ["cat", "open"]},
        },
        "edges": [{"from": "count", "to": "gate"}],
    });
    let agent = Agent::new().await;
    agent.write("p.json", pipeline);
    let run = async |flags: &[&str]| {
        agent.machine.run(&[&["pipeline", "run", "p.json"], flags].concat()).await
    };
    for (flags, runs) in [(&[][..], "x"), (&[], "x"), (&["--fresh"], "xx")] {
        assert_mentions(run(flags).await.unwrap_err(), "gate");
        assert_eq!(agent.read("runs"), runs);
    }
    agent.write("open", "through");
    for runs in ["xx", "xxx"] {
        assert_eq!(run(&[]).await.unwrap().0, "through\n");
        assert_eq!(agent.read("runs"), runs);
    }
}

#[tokio::test]
async fn the_step_limit_ends_a_loop() {
    let agent = Agent::new().await;
    let node = "{type: command, command: [sh, -c, 'printf x >> runs']}";
    agent.write(
        "p.yaml",
        format!("{{max_steps: 3, nodes: {{a: {node}}}, edges: [{{from: a, to: a}}]}}"),
    );
    assert_mentions(
        agent.machine.run(&["pipeline", "run", "p.yaml"]).await.unwrap_err(),
        "max_steps",
    );
    assert_eq!(agent.read("runs"), "xxx");
}

#[tokio::test]
async fn a_bad_pipeline_is_refused_by_file_and_cause_before_anything_runs() {
    let (fine, edge) = ("{type: agent, prompt: Hi}", "{from: first, to: second}");
    let cases = [
        ("{type: agent, prompt: Hi, colour: red}", edge, "colour"),
        ("{type: teleport}", edge, "teleport"),
        ("{type: agent}", edge, "prompt"),
        ("{type: agent, prompt: '{{ unheard_of }}'}", edge, "unheard_of"),
        ("{type: agent, prompt: '{{ input'}", edge, "second"),
        ("{type: command, command: []}", edge, "second"),
        ("{type: command, command: ['{{ input }}']}", edge, "second"),
        ("{type: command, command: [sh, -c, 'echo {{ input }}']}", edge, "second"),
        ("{type: command, command: [/bin/bash, -ec, 'echo {{ input }}']}", edge, "second"),
        ("{type: command, command: [node, --eval, '{{ input }}']}", edge, "script"),
        ("{type: command, command: [sh], stdin: '{{ input }}'}", edge, "script"),
        ("{type: command, command: [sh, -s, a], stdin: '{{ input }}'}", edge, "script"),
        ("{type: task, title: T}", edge, "to_agent"),
        ("{type: [", edge, "line"),
        (fine, "{from: first, to: second}, {from: second, to: nowhere}", "nowhere"),
        (fine, "{from: first, to: second, when: 'unheard_of > 1'}", "unheard_of"),
        (fine, "", "second"),
    ];
    let agent = Agent::new().await;
    for (node, edges, cause) in cases {
        let first = "{type: command, command: [touch, ran]}";
        agent.write(
            "bad.yaml",
            format!("nodes:\n  first: {first}\n  second: {node}\nedges: [{edges}]"),
        );
        for verb in ["check", "run"] {
            let error = agent.machine.run(&["pipeline", verb, "bad.yaml"]).await.expect_err(node);
            assert!(error.contains("bad.yaml") && error.contains(cause), "{node}: {error}");
        }
        assert!(!agent.path("ran").exists(), "{node}");
    }
}

#[tokio::test]
async fn check_draws_the_graph_without_a_model_or_a_hub() {
    let (graph, _) = Machine::new().run(&["pipeline", "check", REVIEW, "--mermaid"]).await.unwrap();
    for part in ["flowchart", "write", "revise", "-->", "APPROVED"] {
        assert_mentions(&graph, part);
    }
}

#[tokio::test]
async fn a_hub_tasks_question_is_put_to_the_user_and_its_failure_fails_the_run() {
    let (hub, mut agent) = (Hub::open().await, Agent::new().await);
    let mut holder = hub.agent("api").await;
    agent.set("BRIDGE_URL", hub.url());
    agent.write("p.yaml", "nodes: {ask: {type: task, to_agent: api, title: Add it}}");
    agent.start(&["pipeline", "run", "p.yaml"]);
    agent.types("/orders\n").await;
    let task = holder.event("task.assigned").await;
    holder.update(&task, json!({"status": "IN_PROGRESS"})).await;
    holder.update(&task, json!({"status": "INPUT_REQUIRED", "note": "Which path?"})).await;
    assert_mentions(hub.task_reaches(&task, "status", "IN_PROGRESS").await, "/orders");
    holder.update(&task, json!({"status": "FAILED", "result": "No such table"})).await;
    agent.fails("No such table").await;
    assert_mentions(agent.stderr(), "Which path?");
}

#[tokio::test]
async fn a_steps_prompt_is_never_taken_for_a_chat_command() {
    let mut agent = Agent::new().await;
    agent.write("p.yaml", "nodes: {a: {type: agent, prompt: '{{ input }}'}}");
    agent.start(&["pipeline", "run", "p.yaml", "/clear"]);
    agent.was_sent(&["/clear"], &[]).await;
}

#[tokio::test]
async fn words_stay_as_written_and_a_printed_number_compares_as_one() {
    let pipeline = r#"
        inputs: {v: 3.10, land: no, next: 3.9, n: 2, all: true, modes: &modes [0644, 1e3]}
        result: "{{ v }} {{ land }} {{ next }} {{ n + 1 }} {{ all }} {{ modes[0] }}|{{ words }}|{{ input }}"
        nodes:
          count: {type: command, command: [cat], stdin: 0, allow_failure: yes}
          wrong: {type: command, command: [false]}
          words: {type: command, command: [echo, 0755, 1.50, 0x1F, on, True, +1, 1_000]}
        edges:
          - {from: count, to: wrong, when: count > 5 or count != 0 or land}
          - {from: count, to: words}"#;
    let agent = Agent::new().await;
    agent.write("p.yaml", pipeline);
    let run = ["pipeline", "run", "p.yaml", "- first", "--set", "next=3.20"];
    assert_eq!(
        agent.machine.run(&run).await.unwrap().0,
        "3.10 no 3.20 3 true 0644|0755 1.50 0x1F on True +1 1_000|- first\n"
    );
}
