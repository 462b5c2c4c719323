//! Properties of forgiving input. The arguments are drawn from the operations' own schemas, so a new
//! parameter is covered as soon as it is declared.

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use super::*;
use crate::{InboxId, MessageId, Method, Subject, TaskId, TaskStatus};

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_loose_spelling_reads_as_the_clean_one((method, (clean, loose)) in call()) {
        prop_assert_eq!(read(method, loose), Ok(read(method, clean).unwrap()));
    }

    /// The proxy reads a model's arguments and writes them out again for the hub.
    #[test]
    fn what_was_read_is_written_so_that_it_reads_back((method, _, arguments) in damaged_call()) {
        if let Ok(call) = read(method, arguments) {
            prop_assert_eq!(read(method, call.clone()), Ok(call));
        }
    }

    #[test]
    fn any_value_is_read_or_refused_briefly_by_name((method, name, arguments) in damaged_call()) {
        if let Err(Error { kind, message }) = read(method, arguments) {
            prop_assert!(message.len() < 1200 && !message.contains(char::is_control), "{message}");
            match kind {
                // To a caller, a malformed id is one that does not exist.
                ErrorKind::AgentNotFound | ErrorKind::TaskNotFound => {}
                ErrorKind::InvalidParams | ErrorKind::NotRegistered | ErrorKind::Forbidden | ErrorKind::Conflict | ErrorKind::Limit | ErrorKind::Unavailable => prop_assert!(message.starts_with(&format!("`{name}` ")), "{message}"),
            }
        }
    }

    #[test]
    fn a_whole_number_is_read_exactly(number in 0..=i64::MAX) {
        for spelling in [json!(number), json!(number.to_string())] {
            prop_assert_eq!(i64::read(spelling), Ok(number));
        }
    }

    #[test]
    fn more_seconds_are_never_less_time(a in prop::num::f64::POSITIVE, b in 0.0..1e12) {
        let [less, more] = [a.min(b), a.max(b)].map(|it| Seconds::read(json!(it)).map(|it| it.0));
        prop_assert!(less? <= more?);
    }

    #[test]
    fn a_time_that_is_taken_is_written_in_rfc_3339(text in TIMES) {
        if let Ok(time) = Time::read(text.into()) {
            let written = json!(time);
            prop_assert!(chrono::DateTime::parse_from_rfc3339(written.as_str().unwrap()).is_ok());
        }
    }

    #[test]
    fn an_id_reads_back_in_any_case_and_among_spaces(
        key in 0..=i64::MAX,
        serial in prop::option::of(0..=i64::MAX),
        style: u64,
    ) {
        let loose = |id: String| format!(" {}\n", in_any_case(&id, style));
        prop_assert_eq!(loose(TaskId(key).to_string()).parse(), Ok(TaskId(key)));
        prop_assert!(MessageId(key).to_string().parse::<TaskId>().is_err());
        for subject in [Subject::Task(TaskId(key)), Subject::Message(MessageId(key))] {
            let id = InboxId { subject, serial, is_preview: serial.is_some_and(|it| it % 2 == 0) };
            prop_assert_eq!(loose(id.to_string()).parse(), Ok(id));
        }
    }

    #[test]
    fn digits_name_no_task_but_the_one_that_they_spell(digits in "[1-9a-z][0-9a-z]{0,14}") {
        let text = format!("t-{digits}");
        prop_assert!(text.parse::<TaskId>().ok().is_none_or(|id| id.to_string() == text));
    }

    #[test]
    fn a_word_with_a_letter_more_is_no_word(place: Index, letter in "[a-ce-z0-9é]") {
        for word in TaskStatus::schema()["enum"].as_array().unwrap() {
            let mut word = word.as_str().unwrap().to_owned();
            word.insert_str(place.index(word.len() + 1), &letter);
            prop_assert!(word.parse::<TaskStatus>().is_err(), "{word}");
        }
    }
}

const TIMES: &str =
    "(0000|9999|[+-][0-9]{1,6}|20[0-9]{2})-(01-01|12-31)[T ](00|23):59:(59|60)(Z|[+-]23:00)";

fn read(method: Method, arguments: Value) -> Result<Value, Error> {
    method.parse(arguments).map(|call| json!(call))
}

/// A value as its schema asks for it, and as a model may send it.
type Spellings = (Value, Value);

fn call() -> impl Strategy<Value = (Method, Spellings)> {
    let calls = Method::ALL
        .iter()
        .filter_map(|method| Some((Just(*method), spellings("", &method.tool()?.schema.into()))));
    prop::strategy::Union::new(calls)
}

/// A clean call in which one parameter, perhaps one for programs, has any value at all.
fn damaged_call() -> impl Strategy<Value = (Method, String, Value)> {
    (call(), any::<Index>(), anything()).prop_map(|((method, (mut arguments, _)), index, value)| {
        let all = read(method, arguments.clone()).unwrap();
        let name = index.get(&Vec::from_iter(all.as_object().unwrap().keys())).to_string();
        arguments[&name] = value;
        (method, name, arguments)
    })
}

fn spellings(name: &str, schema: &Value) -> BoxedStrategy<Spellings> {
    let plain = |text: &'static str| text.prop_map(|it| (json!(it), json!(it))).boxed();
    match (schema["type"].as_str().unwrap(), name) {
        ("object", _) => objects(schema),
        ("array", _) => lists(spellings(name, &schema["items"])),
        ("boolean", _) => (any::<bool>(), any::<Index>(), any::<u64>())
            .prop_map(|(it, index, style)| {
                let word =
                    index.get(if it { &["true", "yes", "1"] } else { &["false", "no", "0"] });
                (json!(it), json!(in_any_case(word, style)))
            })
            .boxed(),
        ("integer", _) => either(1..=1000, |it| {
            vec![json!(f64::from(it)), json!(format!(" {it}")), json!(format!("{it}.0"))]
        }),
        ("number", "budget_usd") => either(0..1000, |it| vec![json!(format!(" {it}.0"))]),
        ("number", _) => either(0..100_000, |it| {
            vec![json!(it.to_string()), json!(format!("{it}s ")), json!(format!("{it}000ms"))]
        }),
        _ if schema["enum"].is_array() => {
            (select(schema["enum"].as_array().unwrap().clone()), "[-_ ]?", any::<u64>())
                .prop_map(|(word, separator, style)| {
                    let loose = word.as_str().unwrap().replace('_', &separator);
                    (word, json!(in_any_case(&loose, style)))
                })
                .boxed()
        }
        (_, "paused_until") => plain("20[0-9]{2}-01-31T18:00:00Z"),
        (_, "task_id" | "task_ids" | "depends_on" | "parent_task" | "follows") => {
            plain("t-[1-9a-h]{1,8}")
        }
        // Its type differs from one operation to the next.
        (_, "after") => Just((Value::Null, json!(""))).boxed(),
        _ => plain("[a-m]{1,8}|é[a-z ]{0,8}語|[0-9]\\.[0-9]0|[1-9]e[0-9]|true"),
    }
}

fn either(
    numbers: impl Strategy<Value = i32> + 'static,
    loose: fn(i32) -> Vec<Value>,
) -> BoxedStrategy<Spellings> {
    (numbers, any::<Index>())
        .prop_map(move |(it, index)| (json!(it), index.get(&loose(it)).clone()))
        .boxed()
}

fn lists(items: BoxedStrategy<Spellings>) -> BoxedStrategy<Spellings> {
    let spell = |(items, index): (Vec<Spellings>, Index)| {
        let (clean, loose): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        let joined = loose.iter().map(|it| it.as_str().unwrap()).collect::<Vec<_>>().join(", ");
        let gappy = [&loose[..], &[Value::Null, json!("")]].concat();
        let ways = [json!(json!(loose).to_string()), json!(joined), json!(gappy)];
        (json!(clean), index.get(&ways).clone())
    };
    (vec(items, 1..4), any::<Index>()).prop_map(spell).boxed()
}

fn objects(schema: &Value) -> BoxedStrategy<Spellings> {
    let member = |(name, property): (&String, &Value)| {
        let given = spellings(name, property);
        let absent = select(vec![(Value::Null, Value::Null), (Value::Null, json!(""))]);
        let is_required = schema["required"].as_array().is_some_and(|it| it.contains(&json!(name)));
        (Just(name.clone()), if is_required { given } else { prop_oneof![given, absent].boxed() })
    };
    let members: Vec<_> = schema["properties"].as_object().unwrap().iter().map(member).collect();
    let spell = |(members, is_quoted): (Vec<(String, Spellings)>, bool)| {
        let (mut clean, mut loose) = (json!({}), json!({"added_by_the_client": [1]}));
        for (name, (clean_value, loose_value)) in members {
            if !clean_value.is_null() {
                clean[&name] = clean_value;
            }
            loose[&name] = loose_value;
        }
        (clean, if is_quoted { loose.to_string().into() } else { loose })
    };
    (members, any::<bool>()).prop_map(spell).boxed()
}

fn anything() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        any::<Option<bool>>().prop_map(|it| json!(it)),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "(?s).{0,3}|.{90,600}|[atm]-[0-9a-z]{1,14}|[ ,]{1,3}".prop_map(Value::from),
        "([0-9]{1,20}(ns|ms|s|h|y) ?){1,3}".prop_map(Value::from),
        TIMES.prop_map(Value::from),
    ];
    scalar.prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            vec(("skills|branch|input_tokens|cost_usd|.", inner.clone()), 0..3)
                .prop_map(Value::from_iter),
            inner.prop_map(|it| it.to_string().into()),
        ]
    })
}

/// Each bit of `style` chooses the case of one letter.
fn in_any_case(text: &str, style: u64) -> String {
    let letter = |(place, letter): (usize, char)| match style >> (place % 64) & 1 {
        0 => letter.to_ascii_lowercase(),
        _ => letter.to_ascii_uppercase(),
    };
    text.chars().enumerate().map(letter).collect()
}
