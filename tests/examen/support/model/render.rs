//! Writes a step in the wire and the form that the request asked for. Each reply costs 100 tokens in and 10 out.

use axum::response::Response;
use examen::config::Provider;
use serde_json::{Value, json};

use super::{ModelRequest, Step};

struct Call {
    id: String,
    name: String,
    arguments: String,
}

pub async fn response(mut step: Step, request: &ModelRequest, number: usize) -> Response {
    let write = match (request.provider, request.is_streamed()) {
        (_, false) if request.is_responses() => response_body,
        (_, true) if request.is_responses() => response_stream,
        (Provider::OpenAi, false) => chat_body,
        (Provider::OpenAi, true) => chat_stream,
        (Provider::Anthropic, false) => message_body,
        (Provider::Anthropic, true) => message_stream,
    };
    loop {
        step = match step {
            Step::With(decide) => decide(request),
            Step::Held(gate, step) => {
                gate.pass().await;
                *step
            }
            Step::Text(text) => write(&text, &[]),
            Step::Beside(text, name, arguments) => {
                write(&text, &[Call { id: format!("call_{number}"), name, arguments }])
            }
            Step::Calls(calls) => {
                let call = |(at, (name, arguments))| Call { id: format!("call_{number}_{at}"), name, arguments };
                write("", &Vec::from_iter(calls.into_iter().enumerate().map(call)))
            }
            Step::Http { status, headers, body } => {
                let response = Response::builder().status(status);
                let response =
                    headers.into_iter().fold(response, |response, (name, value)| response.header(name, value));
                return response.body(body.into()).unwrap();
            }
        }
    }
}

fn pieces(text: &str) -> Vec<String> {
    Vec::from_iter(text.chars()).chunks(5).map(String::from_iter).collect()
}

fn chat_usage() -> Value {
    json!({"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 70}, "completion_tokens": 10})
}

fn finish_reason(calls: &[Call]) -> &'static str {
    if calls.is_empty() { "stop" } else { "tool_calls" }
}

fn chat_body(text: &str, calls: &[Call]) -> Step {
    let call = |call: &Call| json!({"id": call.id, "function": {"name": call.name, "arguments": call.arguments}});
    let message = json!({
        "role": "assistant",
        "content": (calls.is_empty() || !text.is_empty()).then_some(text),
        "tool_calls": Vec::from_iter(calls.iter().map(call)),
    });
    let choice = json!({"message": message, "finish_reason": finish_reason(calls)});
    Step::json(200, json!({"choices": [choice], "usage": chat_usage()}))
}

fn chat_stream(text: &str, calls: &[Call]) -> Step {
    let mut deltas = Vec::from_iter(pieces(text).into_iter().map(|piece| json!({"content": piece})));
    for (index, call) in calls.iter().enumerate() {
        deltas.push(json!({"tool_calls": [{"index": index, "id": call.id, "function": {"name": call.name}}]}));
        let more = |piece| json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]});
        deltas.extend(pieces(&call.arguments).into_iter().map(more));
    }
    Step::events(deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta}]})).chain([
        json!({"choices": [{"delta": {}, "finish_reason": finish_reason(calls)}]}),
        json!({"choices": [], "usage": chat_usage()}),
        json!("[DONE]"),
    ]))
}

fn whole_response(text: &str, calls: &[Call]) -> Value {
    let phase = if calls.is_empty() { "final_answer" } else { "commentary" };
    let message = json!({"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]});
    let call = |call: &Call| json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments});
    let output = Vec::from_iter([message].into_iter().chain(calls.iter().map(call)));
    json!({"status": "completed", "error": null, "output": output, "usage": {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 70}, "output_tokens": 10}})
}

fn response_body(text: &str, calls: &[Call]) -> Step {
    Step::json(200, whole_response(text, calls))
}

fn response_stream(text: &str, calls: &[Call]) -> Step {
    let whole = whole_response(text, calls);
    let deltas = pieces(text).into_iter().map(|delta| json!({"type": "response.output_text.delta", "delta": delta}));
    let items = whole["output"].as_array().unwrap().iter();
    let done = items.map(|item| json!({"type": "response.output_item.done", "item": item}));
    Step::events(deltas.chain(done).chain([json!({"type": "response.completed", "response": whole})]))
}

fn message_usage(output: u32) -> Value {
    json!({"input_tokens": 10, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 70, "output_tokens": output})
}

/// On this wire, arguments are broken only when the output ran out.
fn stop_reason(calls: &[Call]) -> &'static str {
    match calls.last() {
        None => "end_turn",
        Some(call) if serde_json::from_str::<Value>(&call.arguments).is_err() => "max_tokens",
        Some(_) => "tool_use",
    }
}

fn tool_use(call: &Call, input: Value) -> Value {
    json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input})
}

fn message_body(text: &str, calls: &[Call]) -> Step {
    let uses = calls.iter().map(|call| tool_use(call, serde_json::from_str(&call.arguments).unwrap_or(json!({}))));
    let content = Vec::from_iter([json!({"type": "text", "text": text})].into_iter().chain(uses));
    Step::json(200, json!({"content": content, "stop_reason": stop_reason(calls), "usage": message_usage(10)}))
}

fn message_stream(text: &str, calls: &[Call]) -> Step {
    let mut events = vec![json!({"type": "message_start", "message": {"usage": message_usage(1)}})];
    let mut blocks = vec![(json!({"type": "text", "text": ""}), "text_delta", "text", text)];
    blocks.extend(
        calls.iter().map(|call| (tool_use(call, json!({})), "input_json_delta", "partial_json", &*call.arguments)),
    );
    for (index, (block, kind, field, whole)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        let delta =
            |piece| json!({"type": "content_block_delta", "index": index, "delta": {"type": kind, field: piece}});
        events.extend(pieces(whole).into_iter().map(delta));
        events.extend([json!({"type": "ping"}), json!({"type": "content_block_stop", "index": index})]);
    }
    Step::events(events.into_iter().chain([
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason(calls)}, "usage": {"output_tokens": 10}}),
        json!({"type": "message_stop"}),
    ]))
}
