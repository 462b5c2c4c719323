use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

use super::*;

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_request_reads_back_in_any_layout_and_among_other_members(
        (request, members) in request().prop_flat_map(|request| {
            let members: Vec<_> = request.as_object().unwrap().clone().into_iter().collect();
            (Just(request), Just(members).prop_shuffle())
        }),
        other in value(),
        space in "[ \t\r\n]{0,3}",
    ) {
        let mut written = Value::from_iter(members);
        written["trace"] = other;
        for text in [written.to_string(), format!("{space}{written:#}{space}")] {
            let Message { id, method, params } = Message::parse(text.as_bytes()).ok().unwrap();
            prop_assert_eq!(id.map(|id| json!(id)), request.get("id").cloned());
            prop_assert_eq!((&json!(method), &params), (&request["method"], &request["params"]));
        }
    }

    #[test]
    fn a_request_that_is_cut_short_or_runs_on_is_never_acted_on(request in request(), cut: Index) {
        let bytes = request.to_string().into_bytes();
        let part = &bytes[..cut.index(bytes.len())];
        for bytes in [part, &[&bytes, &b"{"[..], part].concat()] {
            prop_assert_eq!(Message::parse(bytes).err().map(|it| it.code()), Some(-32700));
        }
    }

    #[test]
    fn a_response_is_never_taken_for_a_call(id in id(), member in "result|error", value in value()) {
        let response = json!({"jsonrpc": "2.0", "id": id, member: value});
        let message = Message::parse(response.to_string().as_bytes()).ok().unwrap();
        prop_assert_eq!((message.operation(), message.method), (None, None));
    }

    #[test]
    fn any_bytes_are_a_message_or_get_a_short_json_rpc_error(bytes in bytes()) {
        match Message::parse(&bytes) {
            Ok(message) => {
                let sent: Value = serde_json::from_slice(&bytes).unwrap();
                prop_assert_eq!(message.method.as_deref(), sent["method"].as_str());
            }
            Err(refusal) => {
                let text = response::<()>(Id::Null, Err(refusal));
                let answer: Value = serde_json::from_str(&text).unwrap();
                prop_assert_eq!(&answer["jsonrpc"], "2.0");
                prop_assert!([-32700, -32600].contains(&answer["error"]["code"].as_i64().unwrap()));
                prop_assert!(text.len() < 200, "{answer}");
            }
        }
    }

    #[test]
    fn only_what_names_a_wait_or_a_client_is_taken_to(params in value()) {
        let message = Message { id: None, method: Some("tools/call".into()), params };
        let params = &message.params;
        prop_assert_eq!(message.may_wait(), params["name"] == "task_wait");
        prop_assert!(message.client_name().is_none() || params["clientInfo"]["name"].is_string());
    }
}

fn request() -> impl Strategy<Value = Value> {
    (prop::option::of(id()), ".*", prop::option::of(value())).prop_map(|(id, method, params)| {
        let mut request = Value::from_iter(
            [("id", id), ("params", params)].into_iter().filter_map(|(name, it)| Some((name, it?))),
        );
        (request["jsonrpc"], request["method"]) = ("2.0".into(), method.into());
        request
    })
}

fn id() -> impl Strategy<Value = Value> {
    prop_oneof![any::<u64>().prop_map(Value::from), ".*".prop_map(Value::from)]
}

/// JSON, in which the names that mean something here are frequent.
fn value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "task_wait|.{0,300}".prop_map(Value::from),
    ];
    scalar.prop_recursive(3, 12, 4, |inner| {
        let name = "id|method|params|result|error|name|clientInfo|_meta|.{0,5}";
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            3 => prop::collection::vec((name, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    let damaged = (request(), any::<Index>(), any::<u8>()).prop_map(|(request, place, byte)| {
        let mut bytes = request.to_string().into_bytes();
        *place.get_mut(&mut bytes) = byte;
        bytes
    });
    prop_oneof![any::<Vec<u8>>(), value().prop_map(|it| it.to_string().into_bytes()), damaged]
}
