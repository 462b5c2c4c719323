//! What can happen to a hub. Few names and keys are in play, so that steps collide often.

use bridge_core::Channel;
use proptest::{
    option::{of, weighted},
    prelude::*,
    sample::select,
};
use serde_json::{Value, json};

use crate::world::LEASE;

pub(super) const NAMES: &[&str] = &["api", "web", "db"];

/// A `usize` names the nth newest task.
#[derive(Clone, Debug)]
pub(super) enum Step {
    /// Replaces the seat's connection with a new one, and registers it.
    Join {
        owner: &'static str,
        channel: Channel,
        registration: Value,
    },
    Call(&'static str, Value),
    Delegate {
        depends_on: Option<usize>,
        parent: Option<usize>,
        params: Value,
    },
    Update {
        task: usize,
        party: Party,
        params: Value,
    },
    Pause(i64),
    ShowWork,
    ReadInbox,
    Prune,
    Leave,
    FallSilent,
    BeDown(i64),
    Pass(i64),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Party {
    Sender,
    Assignee,
    FirstToStart,
    Operator,
    /// The owner of the task's agent.
    Owner,
    Anyone,
}

pub(super) fn step() -> impl Strategy<Value = Step> {
    let channel = select(&[Channel::Stream, Channel::Requests][..]);
    let join = (
        select(&["team", "team", "guest", "ann/laptop", "ann/laptop"][..]),
        channel,
        registration(),
    )
        .prop_map(|(owner, channel, registration)| Step::Join { owner, channel, registration });
    let status = (maybe(&["IDLE", "BUSY", "OFFLINE"]), maybe(&["all", "all", "direct", "replies"]))
        .prop_map(|(status, accepts)| json!({"status": status, "accepts": accepts}));
    prop_oneof![
        4 => join,
        1 => registration().prop_map(|params| Step::Call("agent.register", params)),
        1 => status.prop_map(|params| Step::Call("agent.update_status", params)),
        1 => select(NAMES).prop_map(|to| Step::Call("agent.message", json!({"to_agent": to, "text": "hi"}))),
        8 => delegation(),
        16 => update(),
        1 => (-1..2 * LEASE).prop_map(Step::Pause),
        1 => Just(Step::ShowWork),
        2 => Just(Step::ReadInbox),
        1 => Just(Step::Prune),
        2 => Just(Step::Leave),
        1 => Just(Step::FallSilent),
        1 => (0..3 * LEASE).prop_map(Step::BeDown),
        4 => (1..2 * LEASE).prop_map(Step::Pass),
    ]
}

fn maybe(values: &'static [&'static str]) -> impl Strategy<Value = Option<&'static str>> {
    of(select(values))
}

fn registration() -> impl Strategy<Value = Value> {
    let allow_from = weighted(0.2, select(&["team", "ann"][..]));
    (select(NAMES), maybe(&["i1", "i2", "i3"]), maybe(&["sql", "css"]), allow_from).prop_map(
        |(name, instance, skills, allow_from)| {
            json!({"name": name, "project": "shop", "instance": instance, "skills": skills, "allow_from": allow_from})
        },
    )
}

fn delegation() -> impl Strategy<Value = Step> {
    let target = prop_oneof![
        2 => select(NAMES).prop_map(|name| json!({"to_agent": name})),
        1 => Just(json!({"to_project": "shop"})),
        1 => Just(json!({"skill": "sql"})),
    ];
    let relatives = (weighted(0.25, 0..3_usize), weighted(0.25, 0..3_usize));
    let terms = (1..4_u32, weighted(0.1, 1..3 * LEASE), weighted(0.2, select(&["k1", "k2"][..])));
    (target, relatives, terms).prop_map(
        |(mut params, (depends_on, parent), (attempts, timeout, key))| {
            params["title"] = "T".into();
            params["max_attempts"] = attempts.into();
            params["timeout_seconds"] = timeout.into();
            params["idempotency_key"] = key.into();
            Step::Delegate { depends_on, parent, params }
        },
    )
}

fn update() -> impl Strategy<Value = Step> {
    use Party::*;
    let outcome = (select(&["DONE", "FAILED"][..]), any::<u32>()).prop_map(
        |(status, number)| json!({"status": status, "result": format!("result {number}.")}),
    );
    let question = select(&["question", "approval"][..]).prop_map(
        |kind| json!({"status": "INPUT_REQUIRED", "note": "Which?", "question_kind": kind}),
    );
    let by_holder = prop_oneof![
        4 => Just(json!({"status": "IN_PROGRESS"})),
        3 => outcome,
        1 => question,
        1 => Just(json!({"note": "Halfway"})),
    ];
    let by_sender = prop_oneof![
        Just(json!({"status": "CANCELLED"})),
        Just(json!({"note": "This one"})),
        select(NAMES).prop_map(|name| json!({"to_agent": name})),
    ];
    let acceptance =
        select(&["once", "once", "always", "decline"][..]).prop_map(|it| json!({"accept": it}));
    let author = prop_oneof![
        3 => (select(&[Assignee, Assignee, Assignee, FirstToStart, Anyone, Operator][..]), by_holder),
        1 => (select(&[Sender, Sender, Operator, Anyone][..]), by_sender),
        1 => (select(&[Owner, Owner, Owner, Sender, Assignee][..]), acceptance),
    ];
    (0..4_usize, author).prop_map(|(task, (party, params))| Step::Update { task, party, params })
}
