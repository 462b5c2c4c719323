//! Redis Streams with `appendfsync always`, as a baseline that syncs before it acknowledges, as the hub does. Each agent
//! has a stream. A trip is three acknowledged entries, each of which is read.

use std::{collections::VecDeque, fmt};

use redis::{AsyncConnectionConfig, Client, Pipeline, aio::MultiplexedConnection, cmd, pipe};

use crate::peer::{Broker, Task};

/// How a stream is read.
#[derive(Clone, Copy)]
pub(crate) enum Layout {
    /// The reader keeps its place itself, so Redis writes nothing for a read.
    Plain,
    /// Redis keeps its place, in a consumer group.
    Group,
    /// Each entry is also acknowledged, along with the reader's next command.
    AcknowledgedGroup,
}

pub(crate) struct Agent {
    stream: String,
    layout: Layout,
    connection: MultiplexedConnection,
    last_id: String,
    unread: VecDeque<Task>,
    /// What goes out with the next command.
    next: Pipeline,
}

/// For each stream, its entries' ids and their one field.
type Entries = Vec<(String, Vec<(String, (String, Vec<u8>))>)>;

impl Layout {
    pub(crate) const ALL: [Self; 3] = [Self::Plain, Self::Group, Self::AcknowledgedGroup];
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Plain => "XREAD",
            Self::Group => "XREADGROUP NOACK",
            Self::AcknowledgedGroup => "XREADGROUP, XACK",
        })
    }
}

impl Agent {
    pub(crate) async fn connect(url: &str, layout: Layout, number: usize) -> Self {
        let (client, config) = (Client::open(url).unwrap(), AsyncConnectionConfig::new());
        let config = config.set_response_timeout(None);
        let mut connection =
            client.get_multiplexed_async_connection_with_config(&config).await.unwrap();
        let stream = format!("agent-{number}");
        let create = ["CREATE", &stream, "group", "0", "MKSTREAM"];
        cmd("XGROUP").arg(&create).exec_async(&mut connection).await.unwrap();
        Self {
            stream,
            layout,
            connection,
            last_id: "0".into(),
            unread: VecDeque::new(),
            next: pipe(),
        }
    }
}

impl Broker for Agent {
    fn address(&self) -> &str {
        &self.stream
    }

    async fn publish(&mut self, to: &str, task: &Task) {
        let mut commands = std::mem::take(&mut self.next);
        commands.cmd("XADD").arg(&[to, "*", "task"]).arg(serde_json::to_vec(task).unwrap());
        commands.exec_async(&mut self.connection).await.unwrap();
    }

    async fn consume(&mut self) -> Task {
        if self.unread.is_empty() {
            let (mut commands, group) = (std::mem::take(&mut self.next), ["GROUP", "group", "me"]);
            let (read, from) = match self.layout {
                Layout::Plain => (commands.cmd("XREAD"), &*self.last_id),
                Layout::Group => (commands.cmd("XREADGROUP").arg(&group).arg("NOACK"), ">"),
                Layout::AcknowledgedGroup => (commands.cmd("XREADGROUP").arg(&group), ">"),
            };
            read.arg(&["BLOCK", "0", "STREAMS", &self.stream, from]);
            let (streams,): (Entries,) = read.query_async(&mut self.connection).await.unwrap();
            for (id, (_, task)) in streams.into_iter().flat_map(|(_, entries)| entries) {
                if matches!(self.layout, Layout::AcknowledgedGroup) {
                    self.next.cmd("XACK").arg(&[&self.stream, "group", &id]).ignore();
                }
                self.unread.push_back(serde_json::from_slice(&task).unwrap());
                self.last_id = id;
            }
        }
        self.unread.pop_front().unwrap()
    }
}
