//! Why a turn failed, and whether that is the task's fault.

/// How the CLIs say, in lower case, that the fault is not the task's. They have no error code for that.
const WORDS_FOR_OUTAGE: [&str; 20] = [
    // The account has used up what it may.
    "429 too many",
    "402 payment required",
    "credit balance",
    "credit limit",
    "out of credits",
    "quota",
    "rate limit",
    "resource_exhausted",
    "spend cap",
    "upgrade to plus",
    "usage limit",
    // The vendor is out of reach, even after the CLI's own retries.
    "503 service unavailable",
    "at capacity",
    "capacity is unavailable",
    "connection error",
    "error sending request",
    "fetch failed",
    "high demand",
    "overloaded",
    "unable to connect",
];
/// The same for an outage in which nobody is signed in.
const WORDS_FOR_SIGNED_OUT: [&str; 7] = [
    "/login",
    "401 unauthorized",
    "api key not valid",
    "auth method",
    "authentication required",
    "invalid api key",
    "sign in again",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub message: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// Any other task would meet it too: the quota or the credit is spent, nobody is signed in, or the
    /// vendor is out of reach. `resets_at` is in seconds since 1970, if the CLI says.
    Outage {
        resets_at: Option<i64>,
    },
    /// The key is refused, and another is read only at the worker's next start.
    KeyRefused,
    /// The conversation that was to be resumed is gone.
    LostConversation,
    Other,
}

impl Failure {
    pub fn other(message: impl Into<String>) -> Self {
        Self { message: message.into(), cause: Cause::Other }
    }

    /// Tells an outage from any other failure by what the CLI says.
    pub fn from_words(message: impl Into<String>) -> Self {
        let message = message.into();
        let lower = message.to_lowercase();
        let is_outage =
            WORDS_FOR_OUTAGE.iter().chain(&WORDS_FOR_SIGNED_OUT).any(|words| lower.contains(words));
        Self {
            message,
            cause: if is_outage { Cause::Outage { resets_at: None } } else { Cause::Other },
        }
    }

    pub fn asks_for_sign_in(&self) -> bool {
        let lower = self.message.to_lowercase();
        matches!(self.cause, Cause::Outage { .. })
            && WORDS_FOR_SIGNED_OUT.iter().any(|words| lower.contains(words))
    }

    /// A failure to resume. Unless that is an outage, the conversation counts as lost.
    pub fn of_resuming(message: impl Into<String>) -> Self {
        let mut failure = Self::from_words(message);
        if failure.cause == Cause::Other {
            failure.cause = Cause::LostConversation;
        }
        failure
    }
}
