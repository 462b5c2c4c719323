//! A holder's questions and approvals, and their answers.
//!
//! An approval lets an agent act, so its answer must be meant for exactly that request. A note can
//! cross an approval on its way, and a yes can arrive after the next approval has opened. Neither may
//! count.

use bridge_protocol::{
    AlertKind, Answer, Decision, Delivery, Error, News, Question, QuestionKind, Subject,
    TaskStatus, limits, params::Update,
};

use super::{consent, note};
use crate::{TaskRecord, Write, draft::Draft};

/// What a sender's or an operator's update says to the open question.
pub(super) struct Reply {
    question_id: Option<String>,
    decision: Option<Decision>,
    only_note: bool,
    pub(super) text: Option<String>,
}

impl Reply {
    pub(super) fn of(params: &Update) -> Self {
        let question_id = params.question_id.clone();
        Self {
            question_id,
            decision: params.decision,
            only_note: params.only_note == Some(true),
            text: note::of(params),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.text.is_none() && self.decision.is_none()
    }

    /// Whether the update is meant as an answer, and is not just a note. Any note answers an ordinary
    /// question. An approval needs its id, a decision, or a note that is a plain yes or no.
    pub(super) fn is_answer(&self, open: Option<&Question>) -> bool {
        if self.only_note {
            return false;
        }
        let Some(text) = &self.text else { return self.decision.is_some() };
        if self.question_id.is_some() || self.decision.is_some() {
            return true;
        }
        open.is_some_and(|question| match question.kind {
            QuestionKind::Question => true,
            QuestionKind::Approval => Decision::from_word(text).is_some(),
        })
    }
}

/// Opens the holder's question, in place of any that is open.
pub(super) fn ask(draft: &mut Draft, mut record: TaskRecord, params: &Update) -> Result<(), Error> {
    let text = note::of(params).ok_or_else(|| {
        Error::invalid_params("With INPUT_REQUIRED, put your question in `note`.")
    })?;
    if text.chars().count() > limits::REMARK_CHARS {
        let limit = limits::REMARK_CHARS;
        return Err(Error::limit(format!("The question is over the limit of {limit} characters.")));
    }
    let kind = params.question_kind.unwrap_or(QuestionKind::Question);
    if record.task.question.as_ref().is_some_and(|open| open.kind == kind && open.text == text) {
        return Ok(());
    }
    let alert = match kind {
        QuestionKind::Approval => Some(AlertKind::Approval),
        QuestionKind::Question => record.task.from_agent.is_none().then_some(AlertKind::Question),
    };
    // A record from before questions were counted may have one open all the same.
    let earlier = record.questions_asked.max(record.task.question.is_some().into());
    record.questions_asked = earlier + 1;
    record.task.status = TaskStatus::InputRequired;
    record.task.answer = None;
    let id = format!("q-{}", draft.next_seq());
    record.task.question =
        Some(Question { id, kind, text: text.clone(), needs_person: alert.is_some() });
    if let Some(alert) = alert {
        draft.alert(alert, record.task.to_agent, Some(&record.task), &text);
    }
    draft.notify(record.task.from_agent, &mut record, News::Question);
    draft.advance(record, "asked", Some(text));
    Ok(())
}

/// Closes the open question with `reply`, and lets the holder go on.
pub(super) fn answer(draft: &mut Draft, mut record: TaskRecord, reply: Reply) -> Result<(), Error> {
    let is_meant = |open: &Question| reply.question_id.as_ref().is_none_or(|id| *id == open.id);
    let Some(question) = record.task.question.take().filter(is_meant) else {
        return Err(Error::conflict("That question is no longer open. Read the task again."));
    };
    let note = history_note(&reply);
    let (decision, comment) = match question.kind {
        QuestionKind::Question if reply.decision.is_some() => {
            return Err(Error::invalid_params(
                "The open question is not an approval, so it takes no `decision`. Answer it in `note`.",
            ));
        }
        QuestionKind::Question => (None, reply.text),
        QuestionKind::Approval => {
            consent::require(draft, &record.task, "approve or deny what is asked in")?;
            require_unambiguous(&record, &question, &reply)?;
            let (decision, comment) = read_decision(reply)?;
            (Some(decision), comment)
        }
    };
    let from = draft.actor()?.to_string();
    let answer = Answer { question_id: question.id, decision, comment, from, at: draft.now };
    record.questions_asked = record.questions_asked.max(1);
    record.task.answer = Some(answer.into());
    record.task.status = TaskStatus::InProgress;
    if let Some(sender) = record.task.from_agent {
        // Even if an operator answered, the sender has no question left to read.
        draft.write(Write::Read(sender, Subject::Task(record.task.id)));
        if record.task.to_agent == Some(sender) {
            record.task.delivery = Delivery::Read;
        }
    }
    draft.push_persons_change(&record);
    // The answer must not hide a note that the holder has yet to read.
    let news = if note::is_unread(draft, &record)? { News::Note } else { News::Answered };
    draft.notify(record.task.to_agent, &mut record, news);
    draft.advance(record, "answered", note);
    Ok(())
}

/// An answer with no `question_id` is safe only while there is no other question that it could be for.
fn require_unambiguous(record: &TaskRecord, open: &Question, reply: &Reply) -> Result<(), Error> {
    if reply.question_id.is_some() || record.questions_asked <= 1 {
        return Ok(());
    }
    Err(Error::conflict(format!(
        "Task {} has asked more than once, so this answer could be meant for an earlier request. Read \
         the open approval, and answer it with `question_id` {}.",
        record.task.id, open.id
    )))
}

/// Returns the decision and the comment. With no `decision`, the text is what a person typed: a plain
/// yes approves, and other words are the reason for a refusal.
fn read_decision(Reply { decision, text, .. }: Reply) -> Result<(Decision, Option<String>), Error> {
    if let Some(decision) = decision {
        return Ok((decision, text));
    }
    let text = text.unwrap_or_default();
    if let Some(decision) = Decision::from_word(&text) {
        return Ok((decision, None));
    }
    // "Yes, go ahead" and "yes, but not on production" cannot be told apart, so neither is guessed at.
    let first_word = text.trim_start().split(|c: char| !c.is_alphabetic()).next();
    if first_word.and_then(Decision::from_word).is_some_and(Decision::is_yes) {
        return Err(Error::invalid_params(
            "To approve, answer with a plain yes. A comment goes beside it: in `note` with `decision` \
             set, or in `--comment`. The approval is still open.",
        ));
    }
    Ok((Decision::Deny, Some(text)))
}

/// The answer in words, for the people and models that read the task's notes.
fn history_note(reply: &Reply) -> Option<String> {
    let Some(decision) = reply.decision else { return reply.text.clone() };
    let comment = reply.text.as_deref().unwrap_or_default();
    Some(format!("{}. {comment}", decision.past_tense()).trim_end().into())
}
