//! NATS JetStream with file storage, as a baseline. A trip is three acknowledged publishes, each
//! consumed and acked. NATS acknowledges a publish before it has synced it.

use std::{fmt, process::Stdio};

use async_nats::jetstream::{
    self, Context, Message,
    consumer::{pull, push},
    stream::{Config, RetentionPolicy, StorageType},
};
use bridge_test_support::{Machine, eventually, free_port};
use futures_util::{StreamExt, stream::BoxStream};
use tokio::{process::Child, sync::Mutex};

use crate::peer::{Broker, Task};

/// How the agents' subjects are spread over streams, and how they are consumed.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// The number of streams. `None` gives each agent a stream of its own.
    streams: Option<usize>,
    is_pushed: bool,
    retention: RetentionPolicy,
}

pub(crate) struct Server {
    pub(crate) process: Child,
    url: String,
    layout: Layout,
    /// Of two requests at once to create the same stream, NATS may refuse one.
    creating: Mutex<()>,
    _machine: Machine,
}

pub(crate) struct Agent {
    subject: String,
    context: Context,
    messages: BoxStream<'static, Message>,
}

impl Layout {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let consumption = [
            (true, RetentionPolicy::Limits),
            (false, RetentionPolicy::Limits),
            (true, RetentionPolicy::WorkQueue),
        ];
        [Some(1), Some(8), None].into_iter().flat_map(move |streams| {
            consumption.map(|(is_pushed, retention)| Self { streams, is_pushed, retention })
        })
    }

    fn stream_of(self, agent: usize) -> String {
        format!("s{}", self.streams.map_or(agent, |count| agent % count))
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let streams = self.streams.map_or("one per agent".into(), |count| count.to_string());
        let consumers = if self.is_pushed { "push" } else { "pull" };
        write!(f, "streams: {streams}, {consumers}, {:?}", self.retention)
    }
}

impl Server {
    pub(crate) async fn start(layout: Layout) -> Self {
        let (machine, port) = (Machine::new(), free_port());
        let process = (machine.command("nats-server"))
            .args([
                "--jetstream",
                "--store_dir",
                ".",
                "--addr",
                "127.0.0.1",
                "--port",
                &port.to_string(),
            ])
            .stderr(Stdio::null())
            .spawn()
            .expect("nats-server should be on the PATH, where scripts/bench puts it");
        let url = format!("127.0.0.1:{port}");
        eventually("NATS listens", async || async_nats::connect(&url).await.is_ok()).await;
        Self { process, url, layout, creating: Mutex::new(()), _machine: machine }
    }

    pub(crate) async fn agent(&self, number: usize) -> Agent {
        let _creating = self.creating.lock().await;
        let context = jetstream::new(async_nats::connect(&self.url).await.unwrap());
        let name = self.layout.stream_of(number);
        let (subject, durable_name) = (format!("{name}.{number}"), Some(format!("agent{number}")));
        let (subjects, retention) = (vec![format!("{name}.*")], self.layout.retention);
        let config =
            Config { name, subjects, retention, storage: StorageType::File, ..Config::default() };
        let stream = context.create_stream(config).await.unwrap();
        let filter_subject = subject.clone();
        let messages = if self.layout.is_pushed {
            let deliver_subject = format!("inbox.{number}");
            let config = push::Config {
                durable_name,
                filter_subject,
                deliver_subject,
                ..Default::default()
            };
            let consumer = stream.create_consumer(config).await.unwrap();
            consumer.messages().await.unwrap().map(Result::unwrap).boxed()
        } else {
            let config = pull::Config { durable_name, filter_subject, ..Default::default() };
            let consumer = stream.create_consumer(config).await.unwrap();
            consumer.messages().await.unwrap().map(Result::unwrap).boxed()
        };
        Agent { subject, context, messages }
    }
}

impl Broker for Agent {
    fn address(&self) -> &str {
        &self.subject
    }

    async fn publish(&mut self, to: &str, task: &Task) {
        let sent = self.context.publish(to.to_owned(), serde_json::to_vec(task).unwrap().into());
        sent.await.unwrap().await.unwrap();
    }

    async fn consume(&mut self) -> Task {
        let message = self.messages.next().await.unwrap();
        message.ack().await.unwrap();
        serde_json::from_slice(&message.payload).unwrap()
    }
}
