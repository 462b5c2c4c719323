//! Turns an operation's reply into a tool's result: one object, within the limit, that says what
//! was cut and what to do next.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    brief::{self, Occasion},
    changes,
    fit::{page, preview, size},
};
use crate::{
    AgentId, Error, ErrorKind, Heartbeat, InboxId, Method, News, Request, Subject, TaskId, limits,
};

/// What is left of the limit after the hints and counts that are added last.
const BUDGET_CHARS: usize = limits::TOOL_RESULT_CHARS - 1_000;
/// At most this many ids are named in an order to stop.
const STOP_IDS: usize = 10;

/// The text of an `isError` result.
pub fn failure(error: &Error) -> String {
    let mut error = error.clone();
    // People read errors too, so a message itself names no tool where they may meet it.
    if error.kind == ErrorKind::TaskNotFound {
        error.message += " task_list shows yours.";
    }
    json!(error).to_string()
}

/// Remembers how to present the reply to one request.
#[derive(Clone, Copy, Debug)]
pub struct Presenter {
    method: Method,
    offset: usize,
    sent_result: bool,
}

impl Presenter {
    pub fn of(method: Method) -> Self {
        Self { method, offset: 0, sent_result: false }
    }

    /// Creates the presenter for `request`, and changes the request to return everything and mark
    /// nothing as read. Only the presenter learns what reaches the model whole.
    pub fn prepare(request: &mut Request) -> Self {
        request.set_peek();
        let mut presenter = Self::of(request.method());
        if let Request::GetTask(get) = request {
            presenter.offset = get.offset.take().unwrap_or(0) as usize;
        }
        presenter.sent_result =
            matches!(request, Request::Update(update) if update.result.is_some());
        if let Request::ListAgents(list) = request {
            list.live_first = true;
        }
        presenter
    }

    /// `me` is the calling agent, whom the roster marks.
    pub fn present(self, mut reply: Value, me: Option<AgentId>) -> Output {
        self.shorten(&mut reply, me);
        let mut output = Output { object: reply, read: Vec::new() };
        match self.method {
            Method::ListAgents => output.roster(me),
            Method::ListTasks => {
                output.object = json!({"tasks": output.object.take()});
                output.list("tasks", "Pass the last id as `after` for the rest.");
            }
            Method::Wait => output.list("tasks", "Read the other tasks with task_get."),
            Method::Pending => output.inbox(),
            Method::SendMessage => output.list("receipts", "The message went to them too."),
            Method::GetTask => output.page(self.offset),
            Method::Register
            | Method::Beat
            | Method::UpdateStatus
            | Method::Delegate
            | Method::Update
            | Method::Ack
            | Method::AppendLog => {
                if size(&output.object) > BUDGET_CHARS {
                    cut(&mut output.object);
                }
            }
        }
        output
    }

    fn shorten(self, reply: &mut Value, me: Option<AgentId>) {
        let show = |task: &mut Value, occasion| {
            match occasion {
                Occasion::Listed => _ = changes::trim(task),
                Occasion::Written { .. } | Occasion::News | Occasion::Fetched => {
                    changes::advise(task, me)
                }
            }
            brief::task(task, occasion, me);
        };
        match self.method {
            Method::Register | Method::UpdateStatus => _ = brief::drop_empty(reply),
            Method::ListAgents => entries(reply).for_each(brief::agent),
            Method::Delegate | Method::Update => {
                show(reply, Occasion::Written { sent_result: self.sent_result })
            }
            Method::GetTask => show(reply, Occasion::Fetched),
            Method::ListTasks => entries(reply).for_each(|task| show(task, Occasion::Listed)),
            Method::Wait | Method::Pending => {
                for list in ["tasks", "updates"] {
                    reply
                        .get_mut(list)
                        .into_iter()
                        .flat_map(entries)
                        .for_each(|task| show(task, Occasion::News));
                }
            }
            Method::Beat | Method::SendMessage | Method::Ack | Method::AppendLog => {}
        }
    }
}

fn entries(list: &mut Value) -> impl Iterator<Item = &mut Value> {
    list.as_array_mut().into_iter().flatten()
}

/// A result that fits, waiting for its inbox count.
#[derive(Debug)]
pub struct Output {
    object: Value,
    read: Vec<InboxId>,
}

impl Output {
    /// The inbox entries that the result has dealt with. Acknowledge them once it is delivered.
    pub fn read(&self) -> &[InboxId] {
        &self.read
    }

    /// Adds a short field.
    pub fn insert(&mut self, field: &str, value: impl Into<Value>) {
        self.object[field] = value.into();
    }

    /// The result's text. `inbox` is a heartbeat taken before acknowledging [`Self::read`].
    pub fn finish(mut self, inbox: Option<&Heartbeat>) -> String {
        if let Some(Heartbeat { inbox, stop, .. }) = inbox {
            if let Some(unread @ 1..) = inbox.checked_sub(self.read.len()) {
                self.insert("inbox", unread);
            }
            let is_shown = |id| self.read.iter().any(|read| read.subject == Subject::Task(id));
            let unseen = stop.iter().filter(|id| !is_shown(**id)).take(STOP_IDS);
            let ids = unseen.map(ToString::to_string).collect::<Vec<_>>().join(", ");
            if !ids.is_empty() {
                let order = format!(
                    "Stop work on {ids}: cancelled or no longer yours. get_pending_tasks says why."
                );
                self.insert("stop", order);
            }
        }
        crate::to_json(&self.object)
    }

    fn roster(&mut self, me: Option<AgentId>) {
        let mut agents = self.object.take();
        let me = json!(me);
        entries(&mut agents)
            .filter(|agent| agent["id"] == me)
            .for_each(|agent| agent["you"] = true.into());
        self.object = json!({"agents": agents});
        self.list("agents", "Pass the last id as `after` for the rest.");
    }

    /// What needs action gets room first, then other news, and then what was read before.
    fn inbox(&mut self) {
        let fields = ["messages", "updates", "tasks", "sent"];
        let mut entries = self.take_entries(&fields);
        entries.sort_by_key(|(_, entry)| {
            let can_wait = News::deserialize(&entry["news"]).is_ok_and(|news| !news.interrupts());
            (entry.get("inbox_id").is_none(), can_wait)
        });
        self.fill(entries, "Call again for what is unread; task_list has all your tasks.");
    }

    fn page(&mut self, offset: usize) {
        let inbox_id = take_inbox_id(&mut self.object);
        match page(&mut self.object, offset, BUDGET_CHARS) {
            Some(next) => {
                self.insert("next_offset", next);
                self.insert("cut", format!("Call task_get with offset {next} for the rest."));
            }
            None => self.read.extend(inbox_id),
        }
    }

    fn list(&mut self, field: &'static str, how_to_get_more: &str) {
        let entries = self.take_entries(&[field]);
        self.fill(entries, how_to_get_more);
    }

    /// Empties these lists, and returns each entry with the name of its list.
    fn take_entries(&mut self, fields: &[&'static str]) -> Vec<(&'static str, Value)> {
        let mut entries = Vec::new();
        for &field in fields {
            if let Some(Value::Array(list)) = self.object.get_mut(field) {
                entries.extend(list.drain(..).map(|entry| (field, entry)));
            }
        }
        entries
    }

    /// Puts entries back in order: each whole if it fits, else as a preview, until one does not
    /// fit at all.
    fn fill(&mut self, entries: Vec<(&'static str, Value)>, how_to_get_more: &str) {
        let whole_room = BUDGET_CHARS.saturating_sub(size(&self.object));
        let mut room = whole_room;
        let (total, mut previewed_tasks) = (entries.len(), Vec::new());
        for (index, (field, mut entry)) in entries.into_iter().enumerate() {
            let (mut inbox_id, mut preview_id) = (take_inbox_id(&mut entry), None);
            // A message has no other way to be read, so it waits for a result that has room.
            let mut length = size(&entry);
            if length >= room && field != "messages" {
                // An entry that no result could hold would otherwise stay unread for ever.
                let can_never_fit = length >= whole_room;
                preview_id = inbox_id
                    .take()
                    .filter(|_| can_never_fit)
                    .map(|id| InboxId { is_preview: true, ..id });
                cut(&mut entry);
                length = size(&entry);
            }
            let Some(left) = room.checked_sub(length + 1) else {
                self.read.extend(previewed_tasks);
                let left_out = total - index;
                return self
                    .insert("more", format!("{left_out} more did not fit. {how_to_get_more}"));
            };
            room = left;
            self.read.extend(inbox_id);
            match field {
                // A task stays unread until it is fetched whole, unless it hides others.
                "tasks" => previewed_tasks.extend(preview_id),
                _ => self.read.extend(preview_id),
            }
            if let Some(list) = self.object[field].as_array_mut() {
                list.push(entry);
            }
        }
    }
}

fn cut(entry: &mut Value) {
    preview(entry);
    let is_task = entry["id"].as_str().is_some_and(|id| id.parse::<TaskId>().is_ok());
    entry["cut"] = match is_task {
        true => "Long text was cut. task_get has all of it.".into(),
        false => "Long text was cut. The hub has all of it at /api/agents.".into(),
    };
}

fn take_inbox_id(entry: &mut Value) -> Option<InboxId> {
    serde_json::from_value(entry.as_object_mut()?.shift_remove("inbox_id")?).ok()
}

#[cfg(test)]
mod tests;
