//! `apply`, `merge` and `clean`, in a checkout that is still untidy.

use super::{laptop::*, rig::*};

const EDITS: &str = "printf 'sent\\n1\\n2\\n3\\n4\\n5\\n' > a; echo sent > new; echo staged > b; git add b; echo sent > b";
const RUN: &str = "echo run >> a; git commit -qam 'Its own commit'; echo run > e";
const STATE: &str = "git log --format='%s by %an' | head -n -2; git status --short";

async fn with_a_change() -> (Shop, Laptop, Value) {
    let (shop, laptop) = two_machines().await;
    laptop.sh(EDITS).await;
    let task = laptop.has_done(&shop, RUN, &[]).await;
    (shop, laptop, task)
}

#[tokio::test]
async fn merge_asks_and_then_commits_the_senders_work_as_theirs_and_leaves_the_rest() {
    let (shop, laptop, task) = with_a_change().await;
    laptop.sh("echo later > other; echo later >> src/c; git add src/c; echo further >> new").await;
    assert_mentions(laptop.refuses("merge", &task, &[]).await, "--yes commits your work");
    Laptop(laptop.in_dir("clone/src")).lands("merge", &task, &["--yes"]).await;
    assert_eq!(
        laptop.sh(STATE).await,
        "Add orders by Ann\nIts own commit by Ann\nPrepare for \"Add orders\" by Bob\n M new\nM  src/c\n?? other"
    );
    assert_eq!(laptop.sh(&format!("git diff HEAD {}", text(&task["change"]["head"]))).await, "");
    assert_eq!(shop.hub.task(&task).await["change"]["review"], "landed");
    assert_mentions(laptop.lands("merge", &task, &[]).await, "already");
}

#[tokio::test]
async fn merge_goes_on_top_of_edits_that_were_committed_since_and_can_squash() {
    let (_shop, laptop, task) = with_a_change().await;
    laptop.sh("sed -i s/sent/better/ a; git add .; git commit -qm Mine; git mv a renamed; git commit -qm Renamed").await;
    laptop.lands("merge", &task, &["--squash"]).await;
    assert_eq!(laptop.sh(STATE).await, "Add orders by Bob\nRenamed by Bob\nMine by Bob");
    assert_eq!(laptop.sh("paste -sd ' ' renamed").await, "better 1 2 3 4 5 run");
}

#[tokio::test]
async fn edits_that_have_gone_further_in_the_runs_files_stop_a_merge_and_not_an_apply() {
    let (shop, laptop, task) = with_a_change().await;
    laptop.sh("sed -i s/sent/further/ a").await;
    assert_mentions(
        laptop.refuses("merge", &task, &["--yes"]).await,
        "edits in a, which it changes too; commit them, or use `agent-bridge apply`",
    );
    Laptop(laptop.in_dir("clone/src")).lands("apply", &task, &[]).await;
    assert_eq!(
        laptop.sh(&format!("paste -sd ' ' a; {STATE}")).await,
        "further 1 2 3 4 5 run\n M a\nMM b\n?? e\n?? new"
    );
    assert_eq!(shop.hub.task(&task).await["change"]["review"], "landed");
}

#[tokio::test]
async fn a_conflict_or_a_file_in_the_way_moves_nothing() {
    for (obstacle, words) in [
        ("echo mine >> a; git add .; git commit -qm Mine", "conflicts with your work in a"),
        ("echo mine > e; echo e >> .git/info/exclude", "what git does not track at e"),
        ("mkdir e; echo mine > e/f.log", "what git does not track at e"),
        ("git rev-parse HEAD > .git/MERGE_HEAD", "in the middle of a merge"),
    ] {
        let (shop, laptop, task) = with_a_change().await;
        laptop.sh(obstacle).await;
        assert_mentions(laptop.refuses("apply", &task, &[]).await, words);
        assert_mentions(laptop.refuses("merge", &task, &["--yes"]).await, words);
        assert_eq!(shop.hub.task(&task).await["change"]["review"], "waiting");
    }
}

#[tokio::test]
async fn a_third_machine_gets_only_the_runs_own_work_even_if_it_lacks_the_workers_commits() {
    let (shop, laptop) = two_machines().await;
    let colleague = Laptop::of(&shop).await;
    laptop.sh("echo private > p; git add p; git commit -qm Unpushed; echo sent > new").await;
    colleague.lands("merge", &laptop.has_done(&shop, "echo x > e", &[]).await, &[]).await;
    shop.sh("git commit -qm 'Never pushed' b").await;
    colleague.lands("merge", &shop.run("echo x > f", "DONE").await, &[]).await;
    assert_eq!(
        colleague.sh(&format!("{STATE}; echo *; cat b")).await,
        "T by Bob\nAdd orders by Ann\na b e f src\none"
    );
}

#[tokio::test]
async fn clean_removes_what_is_merged_or_on_the_hub_and_nothing_else() {
    let shop = Shop::open().await;
    let mut tasks = Vec::new();
    for name in ["merged", "on-hub", "purged", "edited"] {
        tasks.push(shop.run(&format!("echo x > {name}"), "DONE").await);
    }
    shop.on_task("merge", &tasks[0], &[]).await;
    for task in [&tasks[0], &tasks[2]] {
        shop.on_task("purge", task, &[]).await;
    }
    shop.sh_in(&tasks[3], "echo more >> edited").await;
    let open = shop.give(HALT).await;
    shop.reaches("halted").await;
    let count = async || shop.sh("git branch --list 'agent-bridge/*' | wc -l").await;
    assert_eq!(shop.sh("agent-bridge clean --dry-run | grep -c '^Would remove'").await, "2");
    assert_eq!(count().await, "5");

    shop.sh("agent-bridge clean").await;
    for (task, is_kept) in tasks.iter().chain([&open]).zip([false, false, true, true, true]) {
        assert_eq!(shop.keeps(task).await, is_kept);
    }
    assert_eq!(count().await, "3");
    shop.sh("git reflog expire --expire=all --all; git gc -q --prune=now").await;
    shop.on_task("apply", &tasks[1], &[]).await;
}

/// `N` stands for a number that no other step has.
const STEPS: [&str; 16] = [
    "echo N > new-N",
    "echo N >> a",
    r"printf 'N\r\nx\r\n' > crlf-N.txt",
    r"printf 'N\0\377' >> binary",
    "printf N > 'no newline'",
    r#"mkdir -p 'deep/ü N'; echo N > "deep/ü N/$(printf 'a\tb\n"c*')""#,
    r"echo N > $'\377N'; echo N > ./-N; echo N > ':(top)N'",
    "chmod +x a",
    "chmod -x a",
    "mv b moved-N",
    "rm -r src; echo N > src",
    "rm src; mkdir src; echo N > src/N",
    "ln -s ../nowhere link-N",
    "rm b; ln -s a b",
    "rm -rf deep; : > empty-N",
    "git add -A; git commit -qm N",
];
const DIGEST: &str = r"(find . -name .git -prune -o ! -type d -printf '%p %y %l\n'; find . -name .git -prune -o -type f -perm -100 -print
    find . -name .git -prune -o -type f -exec cksum {} +) | LC_ALL=C sort | cksum";

#[tokio::test]
async fn apply_and_merge_reproduce_the_runs_tree() {
    let (shop, laptop) = two_machines().await;
    let (mut random, mut number) = (fastrand::Rng::with_seed(2027), 0);
    let mut steps = |count| {
        let step = |_| {
            number += 1;
            format!(
                "({}) > /dev/null 2>&1 || :\n",
                random.choice(STEPS).unwrap().replace('N', &number.to_string())
            )
        };
        (0..count).map(step).collect::<String>()
    };
    for case in 0..12 {
        let (mine, theirs) = (steps(3), steps(6));
        laptop.sh(&mine).await;
        let task =
            laptop.has_done(&shop, &format!("{theirs}echo {case} > case; {DIGEST}"), &[]).await;
        let (command, flags) =
            if case % 2 == 0 { ("apply", &[][..]) } else { ("merge", &["--yes"][..]) };
        laptop.lands(command, &task, flags).await;
        assert_eq!(
            laptop.sh(DIGEST).await,
            text(&task["result"]).trim(),
            "{command} after\n{mine}and\n{theirs}"
        );
        if command == "merge" {
            assert_eq!(laptop.sh("git status --short").await, "", "{mine}and\n{theirs}");
        }
    }
}
