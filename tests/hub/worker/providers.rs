//! A task's `provider`, `model` and `budget_usd`, and a worker with several providers.

use super::rig::*;

/// An agent that speaks the Agent Client Protocol, and reports the calls that it got.
const ACP_AGENT: &str = r#"
    while read -r call; do
        echo "$call" >> ~/calls; result='{"protocolVersion": 1, "sessionId": "s", "stopReason": "end_turn"}'
        if [ "$(jq -r .method <<< "$call")" = session/prompt ]; then
            for params in '"method": "task.get", "params": {' '"method": "task.update", "params": {"status": "DONE", "result": "by acp",'; do
                curl -s "$BRIDGE_WORKER_URL/rpc" -d "{$params \"task_id\": \"$BRIDGE_TASK_ID\"}}" > /dev/null
            done
        fi
        echo "{\"id\": $(jq .id <<< "$call"), \"result\": $result}"
    done"#;

async fn with_two_providers(claude: &str, flags: &[&str]) -> Shop {
    Shop::with_claude(
        claude,
        &[flags, &["--provider", "acp", "--", "bash", "-c", ACP_AGENT]].concat(),
    )
    .await
}

#[tokio::test]
async fn a_sender_chooses_among_the_workers_providers_and_is_told_what_none_can_honour() {
    let shop = with_two_providers(
        "reads; decides DONE 'by claude'; says bye",
        &["--model", "small", "--budget", "5", "--skill", "s"],
    )
    .await;
    for (asked, result) in [
        (json!({}), "by claude"),
        (json!({"model": "--big"}), "by claude"),
        (json!({"provider": "ACP", "model": "m"}), "by acp"),
    ] {
        assert_eq!(shop.ended(&shop.give_with(asked).await).await["result"], result);
    }
    assert_eq!(
        shop.sh("grep -oE -- '--(model|max-budget-usd)=[^ ]*' ~/runs | paste -sd ' '").await,
        "--model=small --max-budget-usd=5 --model=--big --max-budget-usd=5"
    );
    assert_mentions(shop.sh("cat ~/calls").await, r#""modelId":"m""#);

    for target in [["--to", "w"], ["--skill", "s"]] {
        for (flags, words) in [
            (["--provider", "codex"], "runs claude or acp, and not codex"),
            (["--budget", "6"], "at most $5"),
        ] {
            let error = shop
                .machine
                .run(&[&["delegate", "T"], &target[..], &flags].concat())
                .await
                .unwrap_err();
            assert_mentions(error, words);
        }
    }
}

#[tokio::test]
async fn one_delegation_with_two_providers_is_a_task_for_each() {
    let shop = with_two_providers("reads; decides DONE 'by claude'; says bye", &[]).await;
    let results = shop.sh("agent-bridge delegate T --to w --provider claude --provider acp --wait | sed 's/t-[^ ]* //'").await;
    assert_eq!(results, "== claude\nby claude\n== acp\nby acp");
}

#[tokio::test]
async fn a_spent_budget_fails_the_task_with_its_change_and_one_that_cannot_hold_is_said_so() {
    let script = r#"reads; echo x > e; says 'Not done yet' '"total_cost_usd": 0.6'"#;
    let shop = with_two_providers(script, &["--permissions", "edit"]).await;
    let task = shop.ended(&shop.give_with(json!({"budget_usd": 0.5})).await).await;
    assert_mentions(&task["result"], "Its budget of $0.5 is spent.");
    assert_eq!((&task["status"], &task["usage"]["cost_usd"]), (&json!("FAILED"), &json!(0.6)));
    assert_eq!(shop.files_in_patch(&task).await, "e");

    let task =
        shop.ended(&shop.give_with(json!({"budget_usd": 0.5, "provider": "acp"})).await).await;
    assert_mentions(&task["notes"], "the budget of $0.5 cannot hold");
}

#[tokio::test]
async fn when_a_quota_is_spent_tasks_use_the_next_provider_unless_their_sender_named_one() {
    let shop =
        with_two_providers(r#"says 'Credit balance is too low' '"is_error": true'"#, &[]).await;
    let (first, named) = (shop.give("").await, shop.give_with(json!({"provider": "claude"})).await);
    for task in [first, shop.give("").await] {
        assert_eq!(shop.ended(&task).await["result"], "by acp");
    }
    let named = shop.hub.task(&named).await;
    assert_eq!(named["status"], "IN_PROGRESS");
    assert_mentions(&named["notes"], "Credit balance is too low");
    assert_eq!(shop.sh("wc -l < ~/runs").await, "2");
}
