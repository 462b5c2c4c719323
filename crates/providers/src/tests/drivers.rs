//! What the tests of the three protocols share: a CLI's side of a session, and the properties that every
//! driver must have.

use std::path::Path;

use proptest::{collection::vec, prelude::*, sample::Index, test_runner::TestRunner};
use serde_json::{Value, json};

use crate::{
    driver::{Action, Effects, Event, Failure, Input, Reply, Request, Session, Spending, Tally},
    headless::{Launch, Limits, Permissions},
    json::tests::{any_value, seeded},
    restrictions::WorkDir,
};

/// Plays the CLI, and keeps all that the driver has sent and reported.
pub(crate) struct Peer {
    session: Session,
    pub(crate) sent: Vec<Value>,
    pub(crate) events: Vec<Event>,
}

/// A run in `dir` that may edit, with nothing to resume.
pub(crate) fn launch(dir: &Path) -> Launch<'static> {
    let place = WorkDir { root: dir.into(), dir: dir.into() };
    Launch {
        limits: Limits {
            permissions: Permissions::Edit,
            is_trusted: false,
            checkout: place.clone(),
            work_dir: place,
            hidden: vec![dir.join(".env")],
        },
        proxy: Path::new("/bin/proxy"),
        proxy_variables: vec![("K", "V".into())],
        model: None,
        conversation: None,
        tally: Tally::default(),
        budget_usd: None,
        policy_file: Path::new("policy.toml"),
    }
}

pub(crate) fn tokens(input: i64, output: i64) -> Spending {
    Spending { input_tokens: Some(input), output_tokens: Some(output), cost_usd: None }
}

impl Peer {
    /// Opens the session, and gives it its first message, as a worker does.
    pub(crate) fn start(mut session: Session) -> Self {
        let Effects { messages, events } = session.open();
        let mut peer = Self { session, sent: messages, events };
        peer.tell("Begin.");
        peer
    }

    pub(crate) fn print(&mut self, line: Value) {
        self.print_bytes(line.to_string().as_bytes());
    }

    /// Responds to the oldest request for `method` that has had no response, and returns its parameters.
    pub(crate) fn respond(&mut self, method: &str, result: Value) -> Value {
        let mut request = self.take(method);
        self.print(json!({"id": request["id"], "result": result}));
        request["params"].take()
    }

    pub(crate) fn reject(&mut self, method: &str, error: Value) {
        let request = self.take(method);
        self.print(json!({"id": request["id"], "error": error}));
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.print(json!({"method": method, "params": params}));
    }

    pub(crate) fn tell(&mut self, message: &str) {
        self.input(Input::Message(message.into()));
    }

    pub(crate) fn answer(&mut self, id: &str, reply: Reply) {
        self.input(Input::Answer { id: id.into(), reply });
    }

    pub(crate) fn input(&mut self, input: Input) {
        let effects = self.session.write(input);
        self.keep(effects);
    }

    pub(crate) fn last_sent(&self) -> &Value {
        self.sent.last().unwrap()
    }

    pub(crate) fn count_sent(&self, method: &str) -> usize {
        self.sent.iter().filter(|it| it["method"] == method).count()
    }

    /// What a person would be asked to approve, oldest first.
    pub(crate) fn asked(&self) -> Vec<Action> {
        let actions = self.events.iter().filter_map(|event| {
            let Event::Request { request: Request::Approval(it), .. } = event else { return None };
            Some(it.action.clone())
        });
        actions.collect()
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.events.iter().any(|event| matches!(event, Event::End(_)))
    }

    pub(crate) fn failure(&self) -> Option<Failure> {
        let Some(Event::End(end)) = self.events.last() else { panic!("{:?}", self.events) };
        end.failure.clone()
    }

    pub(crate) fn tally(&self) -> Tally {
        let usage = |it: &Event| if let Event::Usage(tally) = it { Some(*tally) } else { None };
        self.events.iter().rev().find_map(usage).unwrap_or_default()
    }

    fn take(&mut self, method: &str) -> Value {
        let place = self.sent.iter().position(|it| it["method"] == method);
        self.sent.remove(place.unwrap_or_else(|| panic!("no {method} in {:?}", self.sent)))
    }

    fn print_bytes(&mut self, line: &[u8]) {
        let effects = self.session.read(line);
        self.keep(effects);
    }

    fn keep(&mut self, Effects { messages, events }: Effects) {
        self.sent.extend(messages);
        self.events.extend(events);
    }
}

/// Checks a driver against damage to `turn`, which is a whole turn that says "Done \u{fffd}".
pub(crate) fn withstands_damage(start: impl Fn() -> Peer, turn: &[Value]) {
    let play = |lines: Vec<Vec<u8>>| {
        let mut peer = start();
        lines.iter().for_each(|line| peer.print_bytes(line));
        peer
    };
    let (clean, mut runner) = (play(bytes(turn)), TestRunner::new(seeded()));
    assert!(
        clean.failure().is_none() && clean.events.contains(&Event::Text("Done \u{fffd}".into()))
    );

    let halved = turn.iter().map(|it| it.to_string().replace('\u{fffd}', r"\ud83d").into_bytes());
    assert_eq!(play(halved.collect()).events, clean.events, "half an emoji costs only itself");

    let but_output = |mut events: Vec<Event>| {
        events.retain(|event| !matches!(event, Event::Output(_)));
        events
    };
    let noise_changes_nothing = runner.run(&vec((any::<Index>(), noise()), 1..6), |noise| {
        let mut lines = bytes(turn);
        noise.into_iter().for_each(|(place, line)| lines.insert(place.index(lines.len()), line));
        prop_assert_eq!(but_output(play(lines).events), but_output(clean.events.clone()));
        Ok(())
    });
    noise_changes_nothing.unwrap();

    let stream = bytes(turn).join(&b'\n');
    for length in 0..stream.len() {
        let lines = stream[..length].split(|byte| *byte == b'\n');
        assert!(!play(lines.map(Vec::from).collect()).has_ended(), "cut at {length}");
    }

    // The hub refuses an outcome whose usage is negative.
    let mut runner = TestRunner::new(seeded());
    let usage_stays_valid = runner.run(&vec((any::<Index>(), any_value()), 1..8), |damage| {
        let mut lines = turn.to_vec();
        for (place, value) in damage {
            let mut leaves: Vec<_> = lines.iter_mut().flat_map(leaves).collect();
            **place.get_mut(&mut leaves) = value;
        }
        let Spending { input_tokens, output_tokens, cost_usd } = play(bytes(&lines)).tally().spent;
        prop_assert!([input_tokens, output_tokens].iter().flatten().all(|it| *it >= 0));
        prop_assert!(cost_usd.is_none_or(|it| it >= 0.0));
        Ok(())
    });
    usage_stays_valid.unwrap();
}

/// A banner, a warning, binary rubbish, or a kind of line that a later version adds.
fn noise() -> impl Strategy<Value = Vec<u8>> {
    let unknown = any_value().prop_map(|it| json!({"type": "new", "method": "new", "params": it}));
    prop_oneof![
        ".*".prop_map(String::into_bytes),
        any::<Vec<u8>>(),
        unknown.prop_map(|it| it.to_string().into_bytes()),
    ]
}

fn bytes(lines: &[Value]) -> Vec<Vec<u8>> {
    lines.iter().map(|line| line.to_string().into_bytes()).collect()
}

fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(leaves).collect(),
        Value::Object(members) => members.values_mut().flat_map(leaves).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => vec![value],
    }
}
