//! Retries, the fallback, and what the owner is told.

use std::{collections::HashSet, time::Duration};

use axum::{Router, body::Body};
use futures_util::stream;
use serde_json::{Value, json};

use super::*;
use crate::support::{
    model::{MODEL_KEY, MODEL_NAME, Step},
    site::Site,
};

#[tokio::test]
async fn passing_failures_are_retried() {
    let begun = [
        json!({"choices": [{"delta": {"content": "Half"}}]}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "Half"}}),
    ];
    let overloaded = json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    let failures = [
        Step::error(429, "slow down"),
        Step::error(529, "Overloaded"),
        Step::http(502, "text/html", "<html>Bad gateway</html>"),
        Step::error(200, "busy"),
        Step::http(200, "application/json", "{\"choi"),
        Step::json(200, json!(null)),
        Step::json(200, json!({"choices": [7], "content": [7], "usage": 7})),
        Step::events(begun.clone()),
        Step::events(begun.into_iter().chain([overloaded, json!("[DONE]")])),
        Step::text(" \n"),
        Step::text("<think>only this</think>"),
    ];
    for wire in Wire::all().await {
        for failure in &failures {
            wire.fake.otherwise(Step::attempts([failure.clone(), failure.clone(), "Whole".into()]));
            assert_eq!(wire.ask("Hi").await.unwrap().reply.text, "Whole");
        }
    }
}

#[tokio::test]
async fn retries_end_and_keep_the_servers_words() {
    for wire in Wire::all().await {
        wire.fake.otherwise("");
        assert!(
            matches!(wire.ask("Hi").await, Err(ModelError::Empty { line, usage }) if line.contains("empty") && usage.total() > 0)
        );
        let bodies = HashSet::<Value>::from_iter(wire.fake.requests().into_iter().map(|request| request.body));
        assert_eq!((wire.fake.requests().len(), bodies.len(), wire.seconds_waited()), (3, 3, 0));
        wire.fake.otherwise(Step::error(503, "out of\norder"));
        assert!(matches!(wire.ask("Hi").await, Err(ModelError::Unavailable(why)) if why.contains("503: out of order")));
        assert!((15..=30).contains(&wire.seconds_waited()));
    }
}

#[tokio::test]
async fn a_wait_that_the_server_names_is_obeyed() {
    let wire = Wire::new(Provider::Anthropic, false).await;
    wire.fake.otherwise(Step::attempts([Step::error(429, "slow down").header("retry-after", "55"), "Now".into()]));
    wire.ask("Hi").await.unwrap();
    assert_eq!(wire.seconds_waited(), 55);
}

#[tokio::test]
async fn a_wrong_setting_is_named_at_once_without_the_key() {
    let no_credit = json!({"error": {"message": "You exceeded your quota", "code": "insufficient_quota"}});
    for (step, expected) in [
        (Step::error(401, &format!("Wrong key: {MODEL_KEY}")), "EXAMEN_API_KEY"),
        (Step::json(400, json!([{"error": {"message": "API key not valid"}}])), "EXAMEN_API_KEY"),
        (Step::json(200, json!({"error": {"message": "No auth", "code": 401}})), "EXAMEN_API_KEY"),
        (Step::json(429, no_credit), "no credit"),
        (Step::error(400, "This key needs anthropic-workspace-id"), "inside a workspace"),
        (Step::error(400, "You have reached your specified workspace API usage limits"), "Raise the limit"),
        (
            Step::json(429, json!({"error": {"details": {"error_code": "enforced_spend_limit_reached"}}})),
            "Raise the limit",
        ),
        (
            Step::json(
                429,
                json!({"error": {"type": "insufficient_quota", "code": "organization_usage_limit_exceeded"}}),
            ),
            "Raise the limit",
        ),
        (Step::json(403, json!({"error": {"code": "unsupported_country_region_territory"}})), "Choose a provider"),
        (Step::error(404, "No endpoints found matching your data policy"), "train on them"),
        (Step::error(404, "model not found"), "EXAMEN_MODEL"),
        (Step::http(200, "text/html", "<html>Welcome</html>"), "EXAMEN_BASE_URL"),
        (Step::http(307, "text/plain", "").header("location", "/v2/"), "moved to /v2/"),
        (Step::text("a".repeat(5 << 20)), "larger than"),
    ] {
        let wire = Wire::new(Provider::OpenAi, false).await;
        wire.fake.otherwise(step);
        let Err(ModelError::Setup(line)) = wire.ask("Hi").await else { panic!("no set-up error for {expected}") };
        assert!(line.contains(expected) && !line.contains(MODEL_KEY) && !line.contains('\n'), "{line}");
        assert_eq!(wire.fake.requests().len(), 1);
    }
}

#[tokio::test]
async fn a_context_that_is_too_long_is_left_to_the_caller() {
    let wire = Wire::new(Provider::OpenAi, false).await;
    for step in [
        Step::error(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        Step::error(400, "'max_tokens' is too large. This model's maximum context length is 4096 tokens"),
        Step::error(500, "the request exceeds the available context size"),
        Step::error(413, "too big"),
    ] {
        wire.fake.otherwise(step);
        assert_eq!(wire.ask("Hi").await, Err(ModelError::ContextTooLong));
    }
    assert_eq!(wire.fake.requests().len(), 4);
}

#[tokio::test]
async fn the_fallback_stands_in_until_the_main_model_is_back() {
    let (mut wire, spare) = (Wire::new(Provider::Anthropic, true).await, FakeModel::start().await);
    spare.otherwise("Noted.");
    let (main, fallback) = (wire.fake.settings(Provider::Anthropic), spare.settings(Provider::OpenAi));
    wire.model = Model::new(&main, Some(&fallback), wire.clock.clone()).unwrap();
    wire.fake.otherwise(Step::error(529, "Overloaded"));
    assert!(wire.ask("Hi").await.unwrap().fallback_cause.unwrap().contains("Overloaded"));
    let waited = wire.seconds_waited();
    assert!(wire.ask("Hi").await.unwrap().fallback_cause.is_some());
    assert_eq!(wire.seconds_waited(), waited);

    wire.fake.otherwise("Back");
    assert_eq!(wire.ask("Hi").await.unwrap().fallback_cause, None);

    wire.fake.otherwise(Step::error(401, "first"));
    spare.otherwise(Step::error(401, "second"));
    let line = wire.ask("Hi").await.unwrap_err().to_string();
    assert!(line.contains("first") && line.contains("second"), "{line}");
}

#[tokio::test]
async fn a_silent_server_is_given_up() {
    let mut wire = Wire::new(Provider::OpenAi, false).await;
    let mut settings = wire.fake.settings(Provider::OpenAi);
    settings.timeout = Duration::from_millis(50);
    wire.model = Model::new(&settings, None, wire.clock.clone()).unwrap();
    wire.fake.otherwise(Step::text("Never").held().0);
    assert!(matches!(wire.ask("Hi").await, Err(ModelError::Unavailable(why)) if why.contains("silent")));
}

#[tokio::test]
async fn a_server_that_only_keeps_the_connection_alive_is_given_up() {
    let ping = async |()| {
        tokio::time::sleep(Duration::from_millis(5)).await;
        Some((Ok::<_, std::io::Error>(": waiting\n\n"), ()))
    };
    let pings = async move || ([("content-type", "text/event-stream")], Body::from_stream(stream::unfold((), ping)));
    let site = Site::serve(Router::new().fallback(pings)).await;
    let mut wire = Wire::new(Provider::OpenAi, true).await;
    let mut settings = wire.fake.settings(Provider::OpenAi);
    settings.base_url = site.url("/").parse().unwrap();
    settings.timeout = Duration::from_millis(100);
    wire.model = Model::new(&settings, None, wire.clock.clone()).unwrap();
    assert!(matches!(wire.ask("Hi").await, Err(ModelError::Unavailable(why)) if why.contains("silent")));
}

#[tokio::test]
async fn a_check_suggests_names_and_does_not_wait() {
    for provider in WIRES {
        let Wire { fake, model, clock, .. } = Wire::new(provider, false).await;
        fake.otherwise("OK");
        model.check().await.unwrap();

        let mut settings = fake.settings(provider);
        settings.name = "scriptd".into();
        fake.otherwise(Step::error(404, "no such model"));
        let line = Model::new(&settings, None, clock.clone()).unwrap().check().await.unwrap_err().to_string();
        assert!(line.contains("no such model") && line.contains(MODEL_NAME), "{line}");

        // Bound but not listening, so the port stays ours and refuses connections.
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        settings.base_url.set_port(Some(socket.local_addr().unwrap().port())).unwrap();
        let line = Model::new(&settings, None, clock.clone()).unwrap().check().await.unwrap_err().to_string();
        assert!(line.contains("refused the connection") && line.contains("EXAMEN_BASE_URL"), "{line}");
        assert_eq!(clock.now(), Time::UNIX_EPOCH);
    }
}

#[tokio::test]
async fn a_refusal_or_a_filter_is_named_and_not_asked_again() {
    let half = json!({"type": "message", "content": [{"type": "output_text", "text": "First open"}]});
    let filtered = json!({
        "content": [{"type": "text", "text": "First open"}], "stop_reason": "refusal",
        "choices": [{"message": {"content": "First open"}, "finish_reason": "content_filter"}],
        "output": [half], "status": "incomplete", "incomplete_details": {"reason": "content_filter"},
    });
    for wire in Wire::all().await {
        for step in [Step::json(200, filtered.clone()), Step::error(403, "Your input was flagged for violence")] {
            wire.fake.otherwise(step);
            assert!(matches!(wire.ask("Hi").await, Err(ModelError::Declined { .. })));
            assert_eq!(wire.fake.take_requests().len(), 1);
        }
    }
}

#[tokio::test]
async fn an_answer_that_missed_its_schema_is_asked_for_once_more_on_the_same_wire() {
    let Wire { fake, model, .. } = Wire::new(Provider::Anthropic, false).await;
    let cut = json!({"content": [{"type": "text", "text": "{\"ci"}], "stop_reason": "schema_enforcement_failed"});
    let missed = Step::json(200, cut);
    let attempts = Step::attempts([missed.clone(), json!({"city": "Oslo"}).into(), missed]);
    fake.structured("place", move |_| attempts.clone());
    assert_eq!(
        model.structured::<Place>("place", "Where?", examen::llm::AnswerBounds::None).await.unwrap().0.city,
        "Oslo"
    );
    assert!(matches!(
        model.structured::<Place>("place", "Where?", examen::llm::AnswerBounds::None).await,
        Err(ModelError::Invalid { .. })
    ));
    assert_eq!(Vec::from_iter(fake.requests().iter().map(|request| request.provider)), [Provider::Anthropic; 4]);
}
