//! What comes between an agent's DONE and the task's: the check, and then the reviewer.

use bridge_protocol::TaskStatus;

use super::{RunReason, Step};
use crate::{
    entry::{Entry, Opinion, Outcome},
    verdict,
};

/// What the worker's owner asks of a change.
#[derive(Clone, Copy, Default)]
pub(crate) struct CheckPolicy {
    pub(crate) has_check: bool,
    pub(crate) has_reviewer: bool,
    pub(crate) fix_rounds: u32,
}

/// The next step for a job whose agent has come to `outcome`.
pub(super) fn conclude(entry: &Entry, policy: CheckPolicy, mut outcome: Outcome) -> Step {
    let verification = &entry.verification;
    if outcome.status != TaskStatus::Done
        || entry.worktree.is_none()
        || entry.is_unread
        || verification.is_empty
    {
        return Step::Finish(outcome);
    }
    let may_fix = verification.rounds < policy.fix_rounds;
    match &verification.check {
        None if policy.has_check => return Step::Check,
        Some(Opinion::Bad(_)) if may_fix => return Step::Run(RunReason::CheckFailed),
        Some(Opinion::Bad(failure) | Opinion::Missing(failure)) => {
            return Step::Finish(verdict::overrule(outcome, failure));
        }
        Some(Opinion::Good) | None => {}
    }
    match &verification.review {
        None if policy.has_reviewer => return Step::Review,
        Some(Opinion::Bad(_)) if may_fix => return Step::Run(RunReason::Objections),
        Some(Opinion::Bad(words) | Opinion::Missing(words)) => {
            outcome.result += &format!("\n\n{words}")
        }
        Some(Opinion::Good) | None => {}
    }
    Step::Finish(outcome)
}
