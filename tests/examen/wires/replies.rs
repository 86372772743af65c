//! Replies, tool calls, pictures, histories and structured answers.

use examen::llm::{Image, Reply, ToolCall, Usage};
use proptest::{prelude::*, sample::select, strategy::ValueTree, test_runner::TestRunner};
use serde_json::{Value, json};

use super::*;
use crate::support::model::{MODEL_KEY, Step, skill};

#[tokio::test]
async fn a_tool_is_called_and_its_result_returned() {
    for wire in Wire::all().await {
        wire.fake.on("Rain?", [Step::call("weather", json!({"city": "Århus"})), "<think>hm</think>Dry ☀".into()]);
        let first = wire.ask("Rain?").await.unwrap();
        let call = first.reply.calls[0].clone();
        assert_eq!((&*call.name, &*call.arguments), ("weather", r#"{"city":"Århus"}"#));
        assert_eq!(first.usage, Usage { input: 100, output: 10, cached: 70, cost: 0 });

        let history = [Message::user("Rain?"), Message::Assistant(first.reply), result(&call.id, "0 mm")];
        assert_eq!(wire.send(&history).await.unwrap().reply.text, "Dry ☀");
        let request = wire.fake.last_request();
        assert_eq!((request.system(), request.tool_names()), ("Be brief.".into(), vec!["weather".into()]));
        assert_eq!(request.headers["authorization"], format!("Bearer {MODEL_KEY}"));
        assert_eq!(wire.fake.result_of("weather").unwrap(), "0 mm");

        wire.model.complete(Request { system: "", messages: &history, tools: &[] }).await.unwrap();
        assert!(wire.fake.last_request().tool_names().is_empty());
    }
}

#[tokio::test]
async fn a_call_that_is_printed_is_a_call() {
    for wire in Wire::all().await {
        wire.fake.otherwise(
            "Let me see.\n<tool_call>{\"name\": \"weather\", \"arguments\": {\"city\": \"Oslo\"}}</tool_call>",
        );
        let reply = wire.ask("Rain?").await.unwrap().reply;
        assert_eq!((&*reply.text, &*reply.calls[0].arguments), ("Let me see.", r#"{"city":"Oslo"}"#));
        let answered = result(&reply.calls[0].id, "0 mm");
        wire.send(&[Message::user("Rain?"), Message::Assistant(reply), answered]).await.unwrap();
        assert_eq!(wire.fake.result_of("weather").unwrap(), "0 mm");
    }
}

#[tokio::test]
async fn a_runaway_reply_is_cut() {
    for wire in Wire::all().await {
        wire.fake.otherwise("é".repeat(70_000));
        let reply = wire.ask("Go on").await.unwrap().reply;
        assert_eq!((reply.text.chars().count(), reply.cut_off), (64_000, true));
    }
}

#[tokio::test]
async fn arguments_that_were_cut_off_stay_broken() {
    for wire in Wire::all().await {
        wire.fake.otherwise(Step::Calls(vec![("weather".into(), r#"{"city": "Os"#.into())]));
        let reply = wire.ask("Rain?").await.unwrap().reply;
        assert!(serde_json::from_str::<Value>(&reply.calls[0].arguments).is_err());
        wire.send(&[Message::user("Rain?"), Message::Assistant(reply)]).await.unwrap();
        assert!(wire.fake.result_of("weather").unwrap().starts_with("error:"));
    }
}

#[tokio::test]
async fn any_history_is_made_valid_and_keeps_the_users_words() {
    let id = || select(vec!["a", "b", "", "functions.x:0", "call00001"]);
    let text = || select(vec!["", " \n", "words"]);
    let call = (id(), select(vec!["weather", "", "no such"]), select(vec!["{}", "", "[]", "{\"a\":"]))
        .prop_map(|(id, name, arguments)| ToolCall { id: id.into(), name: name.into(), arguments: arguments.into() });
    let message = prop_oneof![
        select(vec!["", "question"]).prop_map(Message::user),
        (id(), text()).prop_map(|(id, text)| result(id, text)),
        (text(), prop::collection::vec(call, 0..3)).prop_map(|(text, calls)| Message::Assistant(Reply {
            text: text.into(),
            calls,
            ..Reply::default()
        })),
    ];
    let (histories, mut runner) = (prop::collection::vec(message, 0..9), TestRunner::deterministic());
    for wire in Wire::all().await.into_iter().filter(|wire| !wire.streamed) {
        wire.fake.otherwise("Noted.");
        for _ in 0..200 {
            let history = histories.new_tree(&mut runner).unwrap().current();
            wire.send(&history).await.unwrap_or_else(|error| panic!("{error} for {history:?}"));
            let questions = history.iter().filter(|message| **message == Message::user("question")).count();
            assert_eq!(wire.fake.last_request().text().matches("question").count(), questions);
        }
    }
}

#[tokio::test]
async fn pictures_and_neighbours_take_each_wires_form() {
    let images = vec![Image { mime: "image/png".into(), base64: "AA==".into() }];
    let history = [Message::User { text: String::new(), images }, Message::user("What is it?")];
    let wire = Wire::new(Provider::OpenAi, false).await;
    wire.fake.otherwise("A picture.");
    wire.send(&history).await.unwrap();
    let expected = json!([
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}]},
        {"role": "user", "content": "What is it?"},
    ]);
    assert_eq!(wire.fake.last_request().body["messages"], expected);

    let wire = Wire::new(Provider::Anthropic, false).await;
    wire.fake.otherwise("A picture.");
    wire.send(&history).await.unwrap();
    let (body, mark) = (wire.fake.last_request().body, json!({"type": "ephemeral"}));
    let expected = json!([{"role": "user", "content": [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AA=="}},
        {"type": "text", "text": "What is it?", "cache_control": mark},
    ]}]);
    assert_eq!(body["messages"], expected);
    assert_eq!((&body["tools"][0]["cache_control"], &body["system"][0]["cache_control"]), (&mark, &mark));

    wire.fake.otherwise(Step::error(400, "this model does not support image input"));
    assert!(matches!(wire.send(&history).await, Err(ModelError::NoImages(_))));
    for step in [Step::error(400, "image dimensions exceed max allowed size: 8000 pixels"), Step::error(413, "no")] {
        wire.fake.otherwise(step);
        assert_eq!(wire.send(&history).await, Err(ModelError::PictureTooLarge));
    }
}

#[tokio::test]
async fn a_structured_answer_is_validated_once() {
    for provider in WIRES {
        let Wire { fake, model, .. } = Wire::new(provider, false).await;
        fake.finds_nothing(&["place"]);
        assert_eq!(
            model.structured::<Place>("place", "Where?", examen::llm::AnswerBounds::None).await.unwrap().0.country,
            None
        );
        fake.structured("place", |_| json!({"city": "Oslo", "country": "Norway"}));
        assert_eq!(
            model.structured::<Place>("place", "Where?", examen::llm::AnswerBounds::None).await.unwrap().0.city,
            "Oslo"
        );
        assert_eq!(fake.requests().len(), 2);
        fake.structured("place", |_| json!({"town": "Oslo"}));
        // Only the first invalid answer on Anthropic's wire is asked for again, on the other wire.
        let first = if provider == Provider::Anthropic { 2 } else { 1 };
        for calls in [first, 1] {
            fake.take_requests();
            let error =
                model.structured::<Place>("place", "Where?", examen::llm::AnswerBounds::None).await.unwrap_err();
            let ModelError::Invalid { why, usage } = error else { panic!("{error}") };
            assert!(why.contains("city"), "{why}");
            assert_eq!((fake.requests().len(), usage.total()), (calls, 110 * calls as u64));
        }
    }
}

#[tokio::test]
async fn a_refused_schema_is_asked_for_in_words_from_then_on() {
    for provider in WIRES {
        let Wire { fake, model, .. } = Wire::new(provider, false).await;
        fake.structured("place", |_| Step::error(400, "json_schema is not supported with this model"));
        fake.on("\"required\"", ["Gladly:\n```json\n{\"city\": \"Oslo\"}\n```"]);
        for requests in [2, 3] {
            assert_eq!(
                model.structured::<Place>("place", "Where?", examen::llm::AnswerBounds::None).await.unwrap().0.city,
                "Oslo"
            );
            assert_eq!(fake.requests().len(), requests);
        }
    }
}

#[tokio::test]
async fn a_held_turn_holds_up_no_other() {
    let wire = Wire::new(Provider::OpenAi, true).await;
    let (held, gate) = Step::text("Late").held();
    wire.fake.on(&skill("slow"), [held]);
    wire.fake.on("Quick", ["Early"]);
    let slow = format!("{} Quick", skill("slow"));
    let (late, ()) = tokio::join!(wire.ask(&slow), async {
        gate.reached().await;
        assert_eq!(wire.ask("Quick").await.unwrap().reply.text, "Early");
        gate.release();
    });
    assert_eq!(late.unwrap().reply.text, "Late");
}

#[tokio::test]
async fn calls_can_run_in_a_task_of_their_own() {
    let wire = Wire::new(Provider::OpenAi, true).await;
    wire.fake.notes(&["Hi"]);
    wire.fake.finds_nothing(&["place"]);
    wire.fake.otherwise("Noted.");
    let task = tokio::spawn(async move {
        wire.ask("Hi").await.unwrap();
        wire.model.structured::<Place>("place", "Where?", examen::llm::AnswerBounds::None).await.unwrap();
        wire.model.check().await.unwrap();
    });
    task.await.unwrap();
}
