//! The body that answers a request, over HTTP or on the WebSocket.

use bridge_protocol::Decision;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::error::ApiError;
use crate::turn::{Permission, Requests};

#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub(super) id: String,
    /// What a person typed, or `true` or `false`.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    answer: Option<Value>,
    /// Decides a permission request. With a decision, `answer` is not read.
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<Decision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<String>,
}

impl Answer {
    pub(super) fn words(id: String, words: String) -> Self {
        Self { id, answer: Some(words.into()), decision: None, comment: None }
    }

    pub(super) fn permission(id: String, Permission { decision, comment }: Permission) -> Self {
        Self { id, answer: None, decision: Some(decision), comment }
    }

    pub(super) fn is_decision(&self) -> bool {
        self.decision.is_some()
    }

    pub(super) fn ensure_not_empty(&self) -> Result<(), ApiError> {
        if self.answer.is_none() && self.decision.is_none() {
            return Err(ApiError::invalid("The JSON has neither an `answer` nor a `decision`."));
        }
        Ok(())
    }

    /// Hands the answer to the request that it names.
    pub(super) fn deliver(self, requests: &Requests) -> Result<(), ApiError> {
        self.ensure_not_empty()?;
        if let Some(decision) = self.decision {
            return Ok(requests.decide(&self.id, Permission { decision, comment: self.comment })?);
        }
        let answer = self.answer.unwrap_or_default();
        let words = answer.as_str().map_or_else(|| answer.to_string(), str::to_owned);
        Ok(requests.answer(&self.id, words)?)
    }
}

/// Keeps a `null` apart from a missing field: like anything else that is not a yes, `null` refuses.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;
    use crate::turn::{Event, Turn};

    /// Sends each body to the first request of `turn`. Returns which were taken, and the turn's
    /// result.
    async fn deliver(mut turn: Turn<'_>, bodies: &[Value]) -> (Vec<bool>, String) {
        turn.next().await.expect("a request");
        let is_taken = |body| Answer::deserialize(body).unwrap().deliver(&turn.requests).is_ok();
        let taken = bodies.iter().map(is_taken).collect();
        loop {
            if let Event::Done { content } = turn.next().await.expect("the turn's end") {
                return (taken, content);
            }
        }
    }

    #[tokio::test]
    async fn a_permission_request_takes_typed_words_or_a_decision_once() {
        let cases = [
            (json!({"id": "a", "answer": "y"}), "approve "),
            (json!({"id": "a", "answer": true}), "approve "),
            (json!({"id": "a", "answer": null}), "deny null"),
            (json!({"id": "a", "answer": "Approved. Not that."}), "deny Approved. Not that."),
            (json!({"id": "a", "decision": "approve", "comment": "Go."}), "approve Go."),
            (json!({"id": "a", "decision": "deny", "comment": "yes", "answer": "y"}), "deny yes"),
        ];
        for (body, expected) in cases {
            let turn = Turn::new(Duration::MAX, async |user| {
                let Permission { decision, comment } =
                    user.ask_permission("a".into(), "tool".into(), "preview".into()).await;
                Ok(format!("{decision} {}", comment.unwrap_or_default()))
            });
            let bodies = [json!({"id": "a"}), body, json!({"id": "a", "answer": "y"})];
            assert_eq!(deliver(turn, &bodies).await, (vec![false, true, false], expected.into()));
        }
    }

    #[tokio::test]
    async fn a_decision_leaves_a_question_open() {
        let turn = Turn::new(Duration::MAX, async |user| {
            Ok(user.ask("a".into(), "Which colour?".into()).await.unwrap_or_default())
        });
        let bodies = [json!({"id": "a", "decision": "deny"}), json!({"id": "a", "answer": "teal"})];
        assert_eq!(deliver(turn, &bodies).await, (vec![false, true], "teal".into()));
    }
}
