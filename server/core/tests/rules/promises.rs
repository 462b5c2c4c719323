//! Random commands from a few connections, with the hub's promises checked after every one.

mod checks;
mod steps;

use std::collections::BTreeMap;

use bridge_core::{Caller, Channel, Command, Leftovers};
use bridge_protocol::{AgentId, ErrorKind, TaskId};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use self::{
    checks::Before,
    steps::{NAMES, Party, Step, step},
};
use crate::world::{LEASE, World};

const SEATS: usize = 4;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_promises_hold_whatever_happens(steps in prop::collection::vec((0..SEATS, step()), 1..80)) {
        let mut trial = Trial::new();
        for (seat, step) in steps {
            let before = Before::of(&trial.world, &step);
            let actor = trial.take(seat, step);
            checks::after_a_step(&trial.world, &before, actor);
        }
        // Now everybody stops working. Moving on buys a task a few leases, but no more.
        for _ in 0..6 {
            trial.world.pass(LEASE);
        }
        checks::nothing_is_stuck_unnoticed(&trial.world);
    }
}

struct Trial {
    world: World,
    seats: Vec<Caller>,
    /// The task that each agent's idempotency key made.
    keyed: BTreeMap<(AgentId, String), Value>,
}

impl Trial {
    fn new() -> Self {
        let mut world = World::new();
        let join = |name| world.join(json!({"name": name, "project": "shop", "skills": "sql"})).0;
        let mut seats: Vec<_> = NAMES.iter().map(join).collect();
        seats.resize_with(SEATS, || world.connect("team", Channel::Stream));
        Self { world, seats, keyed: BTreeMap::new() }
    }

    /// Returns the agent that acted, if one did.
    fn take(&mut self, seat: usize, step: Step) -> Option<AgentId> {
        let caller = self.seats[seat].clone();
        let me = self.world.who(&caller).map(|record| record.agent.id);
        match step {
            Step::Join { owner, channel, registration } => {
                self.seats[seat] = self.world.connect(owner, channel);
                let agent =
                    self.world.call(&self.seats[seat], "agent.register", registration).unwrap();
                assert_eq!(agent["owner"], owner, "a token acts only as its own agents");
            }
            Step::Call(method, params) => _ = self.world.call(&caller, method, params),
            Step::Delegate { depends_on, parent, mut params } => {
                params["depends_on"] = json!(depends_on.and_then(|nth| self.recent(nth)));
                params["parent_task"] = json!(parent.and_then(|nth| self.recent(nth)));
                let key = params["idempotency_key"].as_str().map(str::to_owned);
                if let (Ok(task), Some(key)) =
                    (self.world.call(&caller, "task.delegate", params), key)
                {
                    let first = self.keyed.entry((me.unwrap(), key)).or_insert(task["id"].clone());
                    assert_eq!(*first, task["id"], "a retry makes no second task");
                }
            }
            Step::Update { task, party, params } => {
                return self.update(caller, task, party, params);
            }
            Step::Pause(seconds) => {
                let until = self.world.now + chrono::TimeDelta::seconds(seconds);
                self.world
                    .call(&caller, "agent.update_status", json!({"paused_until": until}))
                    .ok();
            }
            Step::ReadInbox => {
                let mine = self.world.disk.inbox.values().filter(|unread| Some(unread.agent) == me);
                let ids: Vec<_> = mine.map(|unread| unread.id()).collect();
                self.world.call(&caller, "inbox.ack", json!({"ids": ids})).ok();
            }
            Step::Prune => {
                let tasks = self.world.disk.tasks.keys().copied().collect();
                let leftovers = Leftovers { tasks, ..Leftovers::default() };
                self.world.run(&Caller::Hub, Command::Prune(leftovers.into())).unwrap();
            }
            Step::ShowWork => self.world.show_work(&caller),
            Step::Leave => self.world.leave(&caller),
            Step::FallSilent => self.world.fall_silent(&caller),
            Step::BeDown(seconds) => self.world.be_down_for(seconds),
            Step::Pass(seconds) => self.world.pass(seconds),
        }
        me
    }

    fn recent(&self, nth: usize) -> Option<TaskId> {
        self.world.disk.tasks.keys().nth_back(nth).copied()
    }

    fn update(&mut self, seat: Caller, nth: usize, party: Party, params: Value) -> Option<AgentId> {
        let record = self.world.disk.tasks[&self.recent(nth)?].clone();
        let id = record.task.id;
        let seat_of = |agent: Option<AgentId>| {
            let is_agent = |seat: &&Caller| self.world.who(seat).map(|it| it.agent.id) == agent;
            self.seats.iter().find(is_agent).cloned()
        };
        let caller = match party {
            Party::Sender => seat_of(record.task.from_agent)?,
            Party::Assignee => seat_of(record.task.to_agent)?,
            Party::FirstToStart => seat_of(record.attempts.first().map(|attempt| attempt.agent))?,
            Party::Operator => crate::world::operator(),
            Party::Owner => crate::world::member(record.task.to_owner.as_ref()?),
            Party::Anyone => seat,
        };
        let me = self.world.who(&caller).map(|record| record.agent.id);
        let outcome = self.world.update(&caller, id, params.clone());

        let is_an_outcome = params["status"] == "DONE" || params["status"] == "FAILED";
        if let Some(result) = params["result"].as_str().filter(|_| is_an_outcome)
            && me.is_some_and(|me| record.given_to.contains(&me))
        {
            let is_recorded = self.world.task(id).result.as_deref() == Some(result);
            let is_noted = self.world.notes(id).iter().any(|note| note.contains(result));
            assert!(is_recorded || is_noted, "a holder's result is never dropped");
            assert_eq!(
                outcome.err().map(|error| error.kind),
                (!is_recorded).then_some(ErrorKind::Conflict)
            );
        }
        // A connection that has lost its agent still answers for the attempt that it started.
        let Caller::Client(client) = caller else { return None };
        let started = record.attempts.iter().rfind(|it| it.connection == Some(client.connection));
        me.filter(|me| self.world.disk.tasks[&id].involves(*me))
            .or(started.map(|attempt| attempt.agent))
    }
}
