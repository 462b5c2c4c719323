use proptest::{prelude::*, sample::select};
use serde_json::{Value, json};

use crate::{
    Provider,
    hooks::{Event, Payload},
    json::tests::{any_value, seeded},
};

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_a_cli_writes_reads_back((provider, event_name, event) in any_event(), texts: [String; 4]) {
        let [session_id, cwd, prompt, tool_name] = &texts;
        let mut sent = payload(event_name);
        sent.as_object_mut().unwrap().extend([
            ("session_id", session_id), ("cwd", cwd), ("prompt", prompt), ("tool_name", tool_name),
        ].map(|(name, text)| (name.into(), json!(text))));
        let read = Payload::read(format!("{sent:#}\n").as_bytes()).unwrap();
        prop_assert_eq!(event_of(provider, &read), Some(event));
        prop_assert_eq!([read.session_id, read.cwd.display().to_string(), read.prompt, read.tool_name], texts);
    }

    /// A turn's end that went unheard would leave the agent busy, and so never woken.
    #[test]
    fn no_other_member_hides_the_event(
        (provider, event_name, event) in any_event(),
        name in "session_id|cwd|prompt|tool_name|error|tool_response",
        value in prop_oneof![
            any_value().prop_map(|it| it.to_string().into_bytes()),
            Just(br#""half an emoji \ud83d""#.to_vec()),
            Just(b"\"half a letter \xC3\"".to_vec()),
            Just(["[".repeat(200), "]".repeat(200)].concat().into_bytes()),
        ],
    ) {
        let others = payload(event_name).to_string();
        let sent = [format!("{{\"{name}\":").as_bytes(), &value, b",", &others.as_bytes()[1..]].concat();
        prop_assert_eq!(Payload::read(&sent).and_then(|it| event_of(provider, &it)), Some(event));
    }

    #[test]
    fn what_names_no_event_reports_none(
        provider in select(Provider::ALL),
        bytes in prop_oneof![any::<Vec<u8>>(), any_value().prop_map(|it| it.to_string().into_bytes())],
    ) {
        prop_assert_eq!(Payload::read(&bytes).and_then(|it| event_of(provider, &it)), None);
    }

    #[test]
    fn a_reply_is_one_line_that_carries_its_text_unchanged((_, event_name, event) in any_event(), text in "(?s).*") {
        let reply = Payload::read(payload(event_name).to_string().as_bytes()).unwrap().reply(event, &text);
        prop_assert_eq!(reply.lines().count(), 1);
        let reply: Value = serde_json::from_str(&reply).unwrap();
        let carried = reply.get("reason").unwrap_or(&reply["hookSpecificOutput"]["additionalContext"]);
        prop_assert_eq!(carried, &text);
    }
}

fn any_event() -> impl Strategy<Value = (Provider, &'static str, Event)> {
    let events = |&provider: &Provider| {
        let names = provider.mcp_client().into_iter().flat_map(|client| client.hook_events());
        names.map(move |(name, event)| (provider, *name, *event))
    };
    select(Provider::ALL.iter().flat_map(events).collect::<Vec<_>>())
}

fn event_of(provider: Provider, payload: &Payload) -> Option<Event> {
    provider.mcp_client()?.event_of(payload)
}

fn payload(event: &str) -> Value {
    json!({"hook_event_name": event, "notification_type": "ToolPermission"})
}
