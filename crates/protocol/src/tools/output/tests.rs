use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::TaskId;

fn present(method: Method, arguments: Value, reply: Value) -> (Value, Vec<InboxId>) {
    let mut request = method.parse(arguments).unwrap().request;
    let output = Presenter::prepare(&mut request).present(reply, None);
    let read = output.read().to_vec();
    let text = output.finish(None);
    assert!(text.encode_utf16().count() < limits::TOOL_RESULT_CHARS);
    (serde_json::from_str(&text).unwrap(), read)
}

fn task(key: i64, description: &str, result: &str) -> Value {
    let id = TaskId(key);
    json!({"id": id, "title": "T", "description": description, "result": result, "inbox_id": id})
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn pages_add_up_to_the_whole_text_and_only_the_last_marks_it_read(
        pattern in "[a\"\\\\\n\u{1}é漢😀]{1,20}",
        lengths in (1_300..30_000_usize, 1_300..30_000_usize),
    ) {
        let text = |length| pattern.chars().cycle().take(length).collect::<String>();
        let whole = task(1, &text(lengths.0), &text(lengths.1));
        let (mut description, mut result, mut offset) = (String::new(), String::new(), json!(0));
        while !offset.is_null() {
            let arguments = json!({"task_id": "t-1", "offset": offset});
            let (page, read) = present(Method::GetTask, arguments, whole.clone());
            description += page["description"].as_str().unwrap();
            result += page["result"].as_str().unwrap();
            offset = page["next_offset"].clone();
            prop_assert_eq!(read.len(), usize::from(offset.is_null()));
        }
        prop_assert_eq!(task(1, &description, &result), whole);
    }
}

#[test]
fn an_inbox_marks_as_read_only_what_it_shows_whole() {
    let mut tasks = vec![task(0, &"x".repeat(30_000), "")];
    tasks.extend((1..40).map(|key| task(key, &"y".repeat(1_000), "")));
    let (inbox, read) = present(Method::Pending, json!({}), json!({"tasks": tasks, "updates": []}));

    let shown = inbox["tasks"].as_array().unwrap();
    assert!(shown[0]["cut"].as_str().unwrap().contains("task_get"));
    assert!(inbox["more"].as_str().unwrap().starts_with(&(40 - shown.len()).to_string()));
    let whole: Vec<_> = shown[1..].iter().map(|task| task["id"].clone()).collect();
    assert_eq!(
        (json!(read.last()), json!(read[..read.len() - 1])),
        (json!("t-0.cut"), json!(whole))
    );
    assert!(whole.len() > 15);
}

#[test]
fn the_inbox_count_leaves_out_what_the_result_holds() {
    let mut request = Method::GetTask.parse(json!({"task_id": "t-1"})).unwrap().request;
    let output = Presenter::prepare(&mut request).present(task(1, "", ""), None);
    let stop = vec![TaskId(1), TaskId(2)];
    let beat = Heartbeat {
        status: "ok".into(),
        timestamp: Default::default(),
        inbox: 3,
        stop,
        detail: None,
    };

    let result: Value = serde_json::from_str(&output.finish(Some(&beat))).unwrap();
    assert_eq!(result["inbox"], 2);
    assert!(result["stop"].as_str().unwrap().starts_with("Stop work on t-2:"));
}
