//! Files that usually hold a secret, and keys that are blanked out.

use std::fs;

use super::rig::*;

#[tokio::test]
async fn no_route_gives_the_model_a_secret_file_unasked() {
    let mut agent = Agent::new().await;
    let allow = ["Read", "Read(**)", "Bash(cat *)", "Bash(grep *)", "Bash(cd *)", "Bash(echo *)"];
    agent.write(".claude/settings.json", json!({"permissions": {"allow": allow}}));
    for path in [".env", "app/tls.key", ".git/config", "my keys/id_rsa"] {
        agent.write(path, "PASSWORD=hunter2");
    }
    agent.write(".env.example", "PASSWORD=example");
    let links = "ln -s .env link; ln -s .env AGENTS.md; mkdir -p .claude/skills/s; \
                 ln -s ../../../.env .claude/skills/s/SKILL.md";
    agent.machine.shell(links).await;
    agent.turn("").await;
    for path in [".env", "app/tls.key", ".git/config", "link"] {
        assert_mentions(agent.call("read_file", json!({"path": path})).await, "did not permit");
        agent.call("grep", json!({"pattern": "PASS", "path": path})).await;
    }
    let guess = json!({"path": ".env", "old_text": "=h", "new_text": "=h"});
    assert_mentions(agent.call("replace_in_file", guess).await, "did not permit");
    let commands =
        ["cat .env", "cat .e*", "cd app && cat tls.key", "cat 'my keys/id_rsa'", "grep -rn PASS ."];
    for command in commands {
        assert_mentions(agent.execute(command).await, "did not permit");
    }
    assert_mentions(agent.execute("cat .env.example").await, "=example");
    assert_mentions(agent.call("grep", json!({"pattern": "PASS"})).await, "=example");
    agent.was_sent(&[], &["hunter2"]).await;
}

#[tokio::test]
async fn a_yes_or_a_rule_that_names_the_file_opens_a_secret() {
    let mut agent = Agent::new().await;
    agent.write(".claude/settings.json", json!({"permissions": {"allow": ["Read(.env.test)"]}}));
    agent.write(".env", "A=live");
    agent.write(".env.test", "A=dummy");
    agent.turn("y\n").await;
    assert_mentions(agent.call("read_file", json!({"path": ".env"})).await, "A=live");
    assert_mentions(agent.call("read_file", json!({"path": ".env.test"})).await, "A=dummy");
}

#[tokio::test]
async fn a_file_that_the_model_could_not_see_whole_is_not_overwritten() {
    let (keyed, wide) = (format!("key = {}\nport = 1\n", Model::KEY), "wide ".repeat(1000));
    let cases: [(&[u8], &str); 4] = [
        (keyed.as_bytes(), "[AGENT_API_KEY]"),
        (b"port \xc4\xe3\xba\xc3", "not UTF-8"),
        (b"p\0o\0r\0t\0", "binary"),
        (wide.as_bytes(), "too long"),
    ];
    let mut agent = Agent::new().await;
    agent.turn("").await;
    for (content, cause) in cases {
        let file = agent.machine.write("project/a.conf", content);
        let seen = agent.call("read_file", json!({"path": "a.conf"})).await;
        let result = agent.call("write_file", json!({"path": "a.conf", "content": seen})).await;
        assert_mentions(result, cause);
        assert_eq!(fs::read(file).unwrap(), content);
    }

    agent.write("a.conf", &keyed);
    agent.call("write_file", json!({"path": "copy", "content": "key = [AGENT_API_KEY]"})).await;
    assert!(!agent.path("copy").exists());
    for new_text in ["spare = [AGENT_API_KEY]", "port = 2"] {
        let edit = json!({"path": "a.conf", "old_text": "port = 1", "new_text": new_text});
        agent.call("replace_in_file", edit).await;
    }
    assert_eq!(agent.read("a.conf"), keyed.replace("port = 1", "port = 2"));
}
