//! The columns of each table, which the engines need in order to write whole rows.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumCount)]
pub(super) enum Table {
    Head,
    Agents,
    Tasks,
    Events,
    Inbox,
    Receipts,
    Messages,
    Files,
    TaskFiles,
    Alerts,
    Sessions,
    Waits,
    Tokens,
    TokenChanges,
    Feed,
    SharedResults,
    Dependents,
    LogLines,
    Ledger,
    Unindexed,
    Segments,
    Postings,
}

/// A row's values come in the order of the three lists, with `record` last. Statements name their
/// columns, so the schema may have them in any order.
pub(super) struct Shape {
    pub(super) name: &'static str,
    pub(super) key: &'static [&'static str],
    /// These columns are indexed, and most updates leave them as they are.
    pub(super) stable: &'static [&'static str],
    pub(super) rest: &'static [&'static str],
}

impl Table {
    pub(super) fn shape(self) -> Shape {
        let shape = |name, key, stable, rest| Shape { name, key, stable, rest };
        match self {
            Self::Head => shape("head", &["id"], &[], &["record"]),
            Self::Agents => shape(
                "agents",
                &["id"],
                &["owner", "owned_by"],
                &[
                    "project",
                    "skills",
                    "status",
                    "needs_attention",
                    "connection",
                    "absent_since",
                    "record",
                ],
            ),
            Self::Tasks => shape(
                "tasks",
                &["id"],
                &["from_agent", "to_agent", "project", "person"],
                &[
                    "to_do_by", "status", "ended_at", "parent", "held_up", "review", "original",
                    "withheld", "record",
                ],
            ),
            Self::Events => shape(
                "events",
                &["task", "seq"],
                &[],
                &["token", "cost", "at", "kind", "actor", "status", "step", "note"],
            ),
            Self::Inbox => shape("inbox", &["agent", "subject"], &[], &["serial", "news"]),
            Self::Receipts => {
                shape("receipts", &["actor", "key"], &[], &["token", "cost", "at", "record"])
            }
            Self::Messages => shape(
                "messages",
                &["id"],
                &["token", "cost", "from_agent", "to_agent"],
                &["at", "record"],
            ),
            Self::Files => shape(
                "files",
                &["id"],
                &[],
                &["token", "cost", "owner", "sha256", "name", "blob", "uploaded_at", "record"],
            ),
            Self::TaskFiles => shape("task_files", &["file", "task"], &[], &[]),
            Self::Alerts => shape("alerts", &["seq"], &[], &["record"]),
            Self::Sessions => {
                shape("sessions", &["connection"], &[], &["token", "cost", "opened_at", "record"])
            }
            Self::Tokens => shape(
                "tokens",
                &["folded_name"],
                &[],
                &["name", "role", "hash", "created_at", "owner", "projects", "expires_at"],
            ),
            Self::TokenChanges => shape(
                "token_changes",
                &["id"],
                &[],
                &["at", "action", "name", "role", "owner", "actor"],
            ),
            Self::SharedResults => shape("shared_results", &["task"], &[], &["result"]),
            Self::Dependents => shape("dependents", &["task", "dependent"], &[], &[]),
            Self::LogLines => {
                shape("log_lines", &["task", "seq"], &[], &["token", "cost", "at", "kind", "text"])
            }
            Self::Ledger => shape(
                "ledger",
                &["day", "project", "model", "sender", "holder", "sender_owner", "holder_owner"],
                &[],
                &["tasks", "input_tokens", "output_tokens", "micro_usd"],
            ),
            Self::Unindexed => shape("unindexed", &["task"], &[], &["seq", "weight"]),
            Self::Segments => shape("segments", &["id"], &[], &["oldest", "newest"]),
            Self::Postings => shape("postings", &["id"], &[], &["bytes"]),
            Self::Feed => shape("feed", &["number"], &[], &["at", "record"]),
            Self::Waits => shape("waits", &["id"], &[], &["token", "cost", "opened_at", "record"]),
        }
    }
}

impl Shape {
    pub(super) fn columns(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.key.iter().chain(self.stable).chain(self.rest).copied()
    }

    pub(super) fn column_list(&self) -> String {
        self.columns().collect::<Vec<_>>().join(", ")
    }

    /// Matches the row whose key is in the first parameters.
    pub(super) fn has_key(&self) -> String {
        let tests =
            self.key.iter().zip(1..).map(|(column, number)| format!("{column} = ?{number}"));
        tests.collect::<Vec<_>>().join(" AND ")
    }

    /// The end of an INSERT that replaces the row with the same key.
    pub(super) fn or_replace(&self) -> String {
        let others = self.columns().skip(self.key.len()).map(|it| format!("{it} = excluded.{it}"));
        let action = match others.collect::<Vec<_>>().join(", ") {
            settings if settings.is_empty() => "NOTHING".into(),
            settings => format!("UPDATE SET {settings}"),
        };
        format!("ON CONFLICT ({}) DO {action}", self.key.join(", "))
    }
}
