use serde_json::json;

use super::*;

fn failure(status: u16, error: Value) -> Failure {
    let (status, body) = (StatusCode::from_u16(status).unwrap(), json!({"error": error}));
    Failure::of(&ProviderError::from_http_response(status, body.to_string()), false)
}

#[test]
fn a_full_context_is_known_in_each_vendors_words() {
    let messages = [
        "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).",
        "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
        "Invalid request: Your request exceeded model token limit: 262144",
        "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 30720]",
        "Prompt exceeds max length",
        "Your input exceeds the context window of this model.",
    ];
    for message in messages {
        let failure = failure(400, json!({"message": message}));
        assert!(
            matches!(&failure, Failure::ContextFull(it) if it.ends_with(message)),
            "{failure:?}"
        );
    }
    assert!(matches!(failure(400, json!({"message": "No such model"})), Failure::Permanent(_)));
}

#[test]
fn a_spent_quota_is_told_from_a_limit_that_passes() {
    let gemini = |quota: &str| {
        let details = json!([{"violations": [{"quotaId": quota}]}, {"retryDelay": "37s"}]);
        json!({"message": "You exceeded your current quota", "details": details})
    };
    let spent = [
        json!({"code": "insufficient_quota"}),
        json!({"type": "exceeded_current_quota_error"}),
        json!({"code": "1308", "message": "Usage limit reached for 5 hour."}),
        json!(
            "Your team has either used all available credits or reached its monthly spending limit."
        ),
        gemini("GenerateRequestsPerDayPerProjectPerModel-FreeTier"),
    ];
    for error in spent {
        assert!(matches!(failure(429, error.clone()), Failure::Unpaid(_)), "{error}");
    }
    let passing = failure(429, gemini("GenerateRequestsPerMinutePerProjectPerModel-FreeTier"));
    let Failure::Transient { retry_after, is_rate_limit: true, .. } = passing else { panic!() };
    assert_eq!(retry_after, Some(Duration::from_secs(37)));
}

#[test]
fn a_wrong_key_is_known_without_a_401() {
    for error in [json!({"message": "API key not valid."}), json!("Incorrect API key provided")] {
        assert!(matches!(failure(400, error), Failure::Unauthorized(_)));
    }
}
