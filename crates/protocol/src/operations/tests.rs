use serde_json::json;

use super::*;
use crate::ErrorKind;

fn parse(method: &str, arguments: Value) -> Result<Value, Error> {
    Method::find(method).unwrap().parse(arguments).map(|call| json!(call))
}

#[test]
fn loose_arguments_mean_what_the_model_meant() {
    let cases = [
        ("task.list", "status", json!("in-progress"), json!("IN_PROGRESS")),
        ("task.list", "status", json!("In Progress"), json!("IN_PROGRESS")),
        ("task.list", "status", json!("inProgress"), json!("IN_PROGRESS")),
        ("task.list", "status", json!("completed"), json!("DONE")),
        ("task.list", "status", json!("canceled"), json!("CANCELLED")),
        ("task.list", "status", json!(""), json!(null)),
        ("task.list", "limit", json!("5"), json!(5)),
        ("task.list", "limit", json!(5.0), json!(5)),
        ("task.list", "limit", json!(null), json!(100)),
        ("task_wait", "task_ids", json!("t-1"), json!(["t-1"])),
        ("task_wait", "task_ids", json!("t-1, T-2"), json!(["t-1", "t-2"])),
        ("task_wait", "task_ids", json!(r#"["t-1","t-2"]"#), json!(["t-1", "t-2"])),
        ("task_wait", "timeout_seconds", json!("1.5"), json!(1.5)),
        ("task_wait", "timeout_seconds", json!("2m"), json!(120.0)),
        ("get_pending_tasks", "include_read", json!("True"), json!(true)),
        ("task_update", "result", json!({"ok": true}), json!(r#"{"ok":true}"#)),
        ("task_update", "result", json!(42), json!("42")),
        ("task_update", "result", json!(r#" "as is" "#), json!(r#" "as is" "#)),
        ("agent_register", "name", json!(" api \n"), json!("api")),
        (
            "agent_register",
            "capabilities",
            json!(r#"{"skills": "sql"}"#),
            json!({"mcp_servers": null, "skills": ["sql"], "description": null}),
        ),
    ];
    for (method, field, sent, meant) in cases {
        let mut arguments =
            json!({"name": "a", "task_id": "t-1", "task_ids": [], "wait_for_previous": true});
        arguments[field] = sent.clone();
        assert_eq!(parse(method, arguments).unwrap()[field], meant, "{method} {field}: {sent}");
    }
}

#[test]
fn a_refusal_names_the_parameter_and_what_it_takes() {
    use ErrorKind::*;
    let cases = [
        ("task.delegate", json!({}), InvalidParams, "`title` is required"),
        ("task.delegate", json!({"title": " "}), InvalidParams, "`title` must not be blank"),
        ("task.delegate", json!({"title": "é".repeat(501)}), Limit, "the limit is 500"),
        ("task.delegate", json!([1]), InvalidParams, "must be an object"),
        ("task.list", json!({"status": "nope"}), InvalidParams, "PENDING, IN_PROGRESS"),
        ("task.list", json!({"limit": 1001}), Limit, "1000"),
        ("task.list", json!({"limit": -1}), InvalidParams, "`limit` must be a whole number"),
        ("task.get", json!({"task_id": "nope"}), TaskNotFound, "\"nope\""),
        ("task.pending", json!({"wait_seconds": "NaN"}), InvalidParams, "number of seconds"),
        ("agent.register", json!({"name": "a\u{1b}[2J"}), InvalidParams, "control characters"),
        (
            "task.update",
            json!({"task_id": "t-1", "result": "x".repeat((1 << 20) + 1)}),
            Limit,
            "1 MiB",
        ),
    ];
    for (method, arguments, kind, complaint) in cases {
        let error = parse(method, arguments).unwrap_err();
        assert_eq!(error.kind, kind, "{error}");
        assert!(error.message.contains(complaint), "{error}");
    }
}

#[test]
fn waits_stop_at_the_limit() {
    let wait = |arguments| Method::Wait.parse(arguments).unwrap().request.wait().as_secs();
    assert_eq!(wait(json!({"task_ids": "t-1"})), 25);
    assert_eq!(wait(json!({"task_ids": "t-1", "timeout_seconds": 1e15})), 240);
}
