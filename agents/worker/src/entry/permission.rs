//! What a person has been asked, and has allowed. A call is known by a digest of all that it would do,
//! so a yes never passes to a different call, and the journal holds no command's text.

use std::collections::BTreeSet;

use bridge_protocol::{Answer, Decision, Question, Task};
use bridge_providers::driver::Approval;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OpenRequest {
    /// The hub's id for the question. It is `None` until the hub has confirmed that.
    pub(crate) question_id: Option<String>,
    text: String,
    /// `None` for a plain question.
    call: Option<Call>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Call {
    exact: String,
    /// See [`Approval::scope`].
    scope: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Grants {
    for_task: BTreeSet<String>,
    /// A call that was approved after its run had ended. The next run may make it, once.
    once: Option<String>,
}

impl OpenRequest {
    pub(crate) fn new(text: &str, approval: Option<&Approval>) -> Self {
        Self { question_id: None, text: digest(&text), call: approval.map(Call::of) }
    }

    pub(crate) fn is(&self, question: &Question) -> bool {
        self.text == digest(&question.text)
    }

    pub(crate) fn answer_in<'a>(&self, task: &'a Task) -> Option<&'a Answer> {
        task.answer
            .as_deref()
            .filter(|answer| Some(&answer.question_id) == self.question_id.as_ref())
    }
}

impl Call {
    fn of(approval: &Approval) -> Self {
        Self { exact: digest(approval), scope: approval.scope().iter().map(digest).collect() }
    }
}

impl Grants {
    /// Takes in a person's decision. `is_carried_out` means that the run which asked has been told.
    pub(crate) fn add(&mut self, request: OpenRequest, decision: Decision, is_carried_out: bool) {
        let Some(call) = request.call else { return };
        match decision {
            Decision::ApproveForTask => self.for_task.extend(call.scope),
            Decision::Approve if !is_carried_out => self.once = Some(call.exact),
            Decision::Approve | Decision::Deny => {}
        }
    }

    /// Whether a person has allowed the call already. A single yes is used up by this.
    pub(crate) fn take(&mut self, approval: &Approval) -> bool {
        let call = Call::of(approval);
        call.scope.is_subset(&self.for_task)
            || self.once.take_if(|once| *once == call.exact).is_some()
    }
}

fn digest(value: &impl Serialize) -> String {
    // The values come from JSON, so they can be written as JSON.
    hex::encode(Sha256::digest(serde_json::to_vec(value).expect("valid JSON")))
}

#[cfg(test)]
mod tests {
    use bridge_providers::driver::Action;

    use super::*;

    fn command(line: &str, dir: &str) -> Approval {
        Approval {
            tool: "Bash".into(),
            action: Action::Command { command: line.into(), dir: Some(dir.into()) },
        }
    }

    fn edit(paths: &[&str], diff: &str) -> Approval {
        let paths = paths.iter().map(Into::into).collect();
        Approval { tool: "Edit".into(), action: Action::Edit { paths, diff: diff.into() } }
    }

    fn after(approval: &Approval, decision: Decision, is_carried_out: bool) -> Grants {
        let mut grants = Grants::default();
        grants.add(OpenRequest::new("?", Some(approval)), decision, is_carried_out);
        grants
    }

    #[test]
    fn a_late_yes_allows_exactly_the_call_that_was_shown_once() {
        let mut grants = after(&command("make", "a"), Decision::Approve, false);
        assert!(!grants.take(&command("make install", "a")) && !grants.take(&command("make", "b")));
        assert!(grants.take(&command("make", "a")));
        assert!(!grants.take(&command("make", "a")));
        assert!(!after(&edit(&["a"], "+1"), Decision::Approve, false).take(&edit(&["a"], "+2")));
    }

    #[test]
    fn a_yes_that_was_carried_out_and_a_no_allow_nothing_more() {
        let make = command("make", "a");
        assert!(!after(&make, Decision::Approve, true).take(&make));
        assert!(!after(&make, Decision::Deny, false).take(&make));
    }

    #[test]
    fn a_yes_for_the_task_covers_the_same_command_or_the_same_files() {
        let mut grants = after(&command("make", "a"), Decision::ApproveForTask, true);
        assert!(grants.take(&command("make", "a")) && grants.take(&command("make", "a")));
        assert!(!grants.take(&command("make; rm a", "a")));

        let mut grants = after(&edit(&["a", "b"], "+1"), Decision::ApproveForTask, true);
        assert!(grants.take(&edit(&["b"], "+2")));
        assert!(!grants.take(&edit(&["b", "c"], "+2")) && !grants.take(&edit(&[], "+2")));
    }
}
