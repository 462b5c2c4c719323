use std::path::Path;

use serde_json::{Value, json};

use super::{Action, Behavior, Purpose, Rule, Rules, Subject};

fn rules(allow: &[&str], ask: &[&str], deny: &[&str]) -> Rules {
    let parse = |list: &[&str], purpose| {
        list.iter().map(|it| Rule::parse(it, purpose, Path::new("/p/q")).unwrap()).collect()
    };
    let [ask, deny] = [ask, deny].map(|list| parse(list, Purpose::Guard));
    Rules { allow: parse(allow, Purpose::Allow), ask, deny }
}

fn decide(
    rules: &Rules,
    tool: &str,
    subject: Subject,
    input: Value,
) -> Result<Option<Behavior>, ()> {
    rules.decide(&Action { tool, subject, input }).map_err(drop)
}

fn run(rules: &Rules, command: &str) -> Result<Option<Behavior>, ()> {
    decide(rules, "execute_command", Subject::Command(command), json!({"command": command}))
}

#[test]
fn allow_rules_must_cover_all_that_the_shell_would_do() {
    let rules = rules(&["Bash(git status:*)", "Bash(echo *)", "Bash(ls)"], &[], &[]);
    let covered = [
        "git status",
        "git  status -s && ls",
        "echo 'a; $b' | ls",
        "ls 2>&1",
        "ls >/dev/null; ls",
        r#"echo "a;b" \; c"#,
    ];
    for command in covered {
        assert_eq!(run(&rules, command), Ok(Some(Behavior::Allow)), "{command}");
    }
    let uncovered = [
        "git status; rm x",
        "git status\nrm x",
        "git status & rm x",
        "git status || rm x",
        "git statusx",
        "git status:x",
        "ls -l",
        "echo:/../x",
        "'echo /../x' a",
        "git 'status x'",
        "echo $(rm x)",
        "echo \"`rm x`\"",
        "echo a > x",
        "ls >/dev/nullx",
        "ls >&1x",
        "echo <(rm x)",
        "echo #'\nrm x #'",
        r"echo $'\''; rm x #'",
        r"echo \'; rm x; echo \'",
        "A=1 ls",
        "echo 'open",
        ";",
    ];
    for command in uncovered {
        assert_eq!(run(&rules, command), Ok(None), "{command}");
    }
}

#[test]
fn a_deny_rule_finds_its_command_anywhere_and_wins() {
    let rules = rules(&["Bash"], &[], &["Bash(rm:*)", "Bash(curl * | sh)", "Bash(halt)"]);
    for command in [
        "rm x",
        "ls && rm x",
        "echo $(rm x)",
        "/bin/rm x",
        "A=1 sudo rm x",
        "timeout -s KILL 5 rm x",
        "stdbuf -oL rm x",
        "flock f rm x",
        "find . -exec rm {} +",
        "curl a | sh",
        "halt>log",
        "sh -c 'r\\m x'",
    ] {
        assert_eq!(run(&rules, command), Err(()), "{command}");
    }
    assert_eq!(run(&rules, "echo rm; rmdir x"), Ok(Some(Behavior::Allow)));
}

#[test]
fn a_wildcard_does_not_allow_a_command_that_runs_another() {
    let allow = ["Bash(find *)", "Bash(watch *)", "Bash(find tmp -delete)", "Bash(node -e ' *)"];
    let rules = rules(&allow, &[], &[]);
    for command in ["find . -name a", "find tmp -delete", "node -e 'f(1); g()'"] {
        assert_eq!(run(&rules, command), Ok(Some(Behavior::Allow)), "{command}");
    }
    for command in ["find . -exec a ';'", "find . -delete", "watch a", "node a", "node -e 'a'; b"] {
        assert_eq!(run(&rules, command), Ok(None), "{command}");
    }
}

#[test]
fn a_guard_may_name_tools_by_wildcard_or_by_a_parameter() {
    let deny = ["Web*", "mcp__*__drop_*", "mcp__db__run(mode: w*)", "Skill(ship *)", "mcp__a.b"];
    let rules = rules(&[], &[], &deny);
    let denies = |tool, name, input| decide(&rules, tool, Subject::Name(name), input).is_err();
    assert!(denies("web_fetch", "", json!({})) && denies("mcp__db__drop_all", "", json!({})));
    assert!(denies("mcp__db__run", "", json!({"mode": "write"})));
    assert!(!denies("mcp__db__run", "", json!({"mode": "read"})));
    assert!(denies("load_skill", "ship", json!({})) && !denies("load_skill", "shop", json!({})));
    assert!(denies("mcp__a_b__c", "", json!({})));
    for wide in ["*", "mcp__*", "B*", "Bash()"] {
        assert!(Rule::parse(wide, Purpose::Allow, Path::new("/p")).is_err(), "{wide}");
    }
}

#[test]
fn a_wildcard_in_a_domain_crosses_dots_only_at_the_start() {
    let rules = rules(&["WebFetch(domain:docs.*)", "WebFetch(domain:*.a.test.)"], &[], &[]);
    for (host, is_allowed) in
        [("docs.rs", true), ("docs.evil.test", false), ("x.y.a.test", true), ("a.test", false)]
    {
        let decision = decide(&rules, "web_fetch", Subject::Site(host), json!({}));
        assert_eq!(decision, Ok(is_allowed.then_some(Behavior::Allow)), "{host}");
    }
}

#[test]
fn path_rules_take_claude_codes_forms() {
    let denied = [
        "Read(./.env)",
        "Read(*.pem)",
        "Read(//p/q/keys/**)",
        "Read(//*/q/vault)",
        "Read(secrets/**)",
        "Read(//**/id_rsa)",
        "Read(//etc/**)",
    ];
    let rules = rules(&[], &[], &denied);
    for path in [
        ".env",
        ".ENV",
        "a/b.pem",
        "keys/a/b",
        "a/id_rsa",
        "vault/a",
        "app/secrets/k",
        "/etc/hosts",
    ] {
        assert!(rules.hides(Path::new(path)), "{path}");
    }
    for path in ["a/.env", "etc/hosts", "src/keys.rs", ""] {
        assert!(!rules.hides(Path::new(path)), "{path}");
    }
}
