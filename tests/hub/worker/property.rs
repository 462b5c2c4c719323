//! Random git and file operations in a run, and `kill -9` of the worker at a random point.

use std::time::Duration;

use super::rig::*;

/// `N` stands for a number that no other step has, so `mark-N` is text that exists nowhere else.
const STEPS: [&str; 27] = [
    "echo mark-N > new-N",
    "echo mark-N >> a",
    "echo mark-N >> d",
    "mkdir -p 'deep/ü N'; echo mark-N > 'deep/ü N/f'",
    r"printf 'mark-N\r\n\0' > binary-N",
    "rm -f b",
    "git mv src/c moved-N",
    "rm -r src; echo mark-N > src",
    "git add -A",
    "git add -A; git commit -qm N",
    "echo mark-N > new-N; git add -A; git commit -qm N",
    "echo mark-N >> d; git add -A; git commit -qm N",
    "git commit -q --amend -m N",
    "git checkout -q HEAD~1",
    "git checkout -q -",
    "git switch -q develop",
    "git switch -qc made-$BRIDGE_TASK_ID-N",
    "git reset -q --soft HEAD~1",
    "git merge -q --no-edit develop",
    "git rebase -q develop",
    "git stash -qu",
    "git stash pop -q",
    "git branch -f develop; git tag -d v1",
    "git config made.key N; git branch -M develop made-N",
    "git init -q inner-N; echo mark-N > inner-N/f",
    "git update-index --assume-unchanged a",
    r#"touch "$(git rev-parse --git-dir)/index.lock""#,
];

/// Lists the marks in the run's files, and in the commits that it has made and not dropped on
/// purpose. It runs when the script exits, for whatever reason.
const CENSUS: &str = r#"
    census() {
      trap '' TERM
      { grep -rhao 'mark-[0-9]*' --exclude-dir=.git .
        git grep -hao 'mark-[0-9]*' HEAD agent-bridge/$BRIDGE_TASK_ID $(git stash list --format=%H) --
      } | sort -u > ~/left-$BRIDGE_TASK_ID
    }
    trap census EXIT; trap exit TERM; set +e; touch ~/started-$BRIDGE_TASK_ID"#;

#[tokio::test]
async fn every_byte_that_a_run_left_is_in_its_change_or_its_named_worktree() {
    let cases = std::env::var("WORKER_CASES").map_or(8, |count| count.parse().unwrap());
    let mut shop = Shop::closed().await;
    shop.sh("echo mine >> src/c; git stash -q -- src").await;
    let before = shop.belongings().await;
    let mut marks_seen = 0;
    for seed in 0..cases {
        let mut random = fastrand::Rng::with_seed(seed);
        let steps: Vec<_> = (0..random.u64(3..12))
            .map(|step| {
                random.choice(STEPS).unwrap().replace('N', &(seed * 100 + step).to_string())
            })
            .collect();
        let script = steps.join("\n");
        shop.start(&["--keep", "0"]).await;
        let task = shop.give(&format!("{CENSUS}\n{script}\ntrue")).await;
        let id = text(&task["id"]);
        // While its worktree is made, while it runs, or while its change is taken and it is removed.
        match random.choice(["", "started", "left", "left"]).unwrap() {
            "" => {}
            stage => shop.reaches(&format!("{stage}-{id}")).await,
        }
        tokio::time::sleep(Duration::from_millis(random.u64(0..150))).await;
        shop.kill().await;
        shop.start(&["--keep", "0"]).await;
        let task = shop.ended(&task).await;
        // Whatever may be removed is, before the search.
        signal(shop.worker.as_ref().unwrap(), "TERM");
        soon("the worker's exit", shop.worker.take().unwrap().wait()).await.unwrap();
        shop.hub.sees("w", "OFFLINE").await;

        let context = format!("seed {seed}:\n{script}\n{task:#}");
        let found = marks_in(&shop, &task).await;
        let left =
            std::fs::read_to_string(shop.machine.path(&format!("left-{id}"))).unwrap_or_default();
        for mark in left.lines() {
            assert!(found.lines().any(|it| it == mark), "{mark} is lost, at {context}");
            marks_seen += 1;
        }
        assert_eq!(shop.belongings().await, before, "{context}");
        assert!(!task["result"].as_str().unwrap_or_default().contains("could not"), "{context}");
    }
    assert!(marks_seen >= cases, "the runs left only {marks_seen} marks");
}

/// In the change's commits, and in the worktree and the branches that the result names.
async fn marks_in(shop: &Shop, task: &Value) -> String {
    let result = task["result"].as_str().unwrap_or_default();
    let mut tips: Vec<_> = task["change"]["head"].as_str().into_iter().collect();
    tips.extend(result.split([' ', ',', '.']).filter(|word| word.contains("-kept-")));
    if task["change"]["patch"].is_string() {
        shop.files_in_patch(task).await;
    }
    let search = "grep -hao 'mark-[0-9]*'";
    let mut found = String::new();
    if !tips.is_empty() {
        found =
            shop.sh(&format!("git {search} $(git rev-list {}) -- || true", tips.join(" "))).await;
    }
    if let Some((_, path)) = result.split_once("until you remove it: ") {
        found += &format!("\n{}", shop.sh(&format!("cd '{path}'; {search} -r . || true")).await);
    }
    found
}
