//! Reads a chat completion, whole or streamed, in the dialects of the compatible servers.

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::llm::{
    failure::AttemptError,
    json::{append, count, items, take, text_of},
    message::{ToolCall, Usage},
    wire::{AnswerReader, WireAnswer},
};

#[derive(Default)]
pub struct ChatReader {
    text: String,
    calls: Vec<PartialCall>,
    raw: Map<String, Value>,
    details: Vec<Value>,
    stop: Option<String>,
    usage: Usage,
}

#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extra: Value,
}

impl ChatReader {
    fn read(&mut self, mut body: Value, streamed: bool) -> Result<(), AttemptError> {
        let usage = &body["usage"];
        if usage.is_object() {
            let input = count(&usage["prompt_tokens"]);
            // Gemini counts thinking in the total alone.
            let output = count(&usage["completion_tokens"]).max(count(&usage["total_tokens"]).saturating_sub(input));
            let cached = count(&usage["prompt_tokens_details"]["cached_tokens"]);
            // OpenRouter adds what the call cost, in dollars.
            let cost = (usage["cost"].as_f64().unwrap_or(0.0) * 1e6).round() as u64;
            self.usage = Usage { input, output, cached, cost };
        }
        let Some(mut choice) = items(take(&mut body, "choices")).into_iter().next() else { return Ok(()) };
        AttemptError::in_body(&choice)?;
        match text_of(&choice["finish_reason"]) {
            "" => {}
            "error" => return Err(AttemptError::Broken("it failed in the middle of its reply".into())),
            reason => self.stop = Some(reason.into()),
        }
        let mut message = take(&mut choice, if streamed { "delta" } else { "message" });
        match &message["content"] {
            Value::Array(parts) => self.text.extend(parts.iter().map(|part| text_of(&part["text"]))),
            content => self.text.push_str(text_of(content)),
        }
        self.text.push_str(text_of(&message["refusal"]));
        for key in ["reasoning_content", "reasoning"] {
            if let Some(piece) = message[key].as_str() {
                append(&mut self.raw, key, piece);
            }
        }
        if let extra @ Value::Object(_) = take(&mut message, "extra_content") {
            self.raw.insert("extra_content".into(), extra);
        }
        items(take(&mut message, "reasoning_details")).into_iter().for_each(|part| self.add_detail(part, streamed));
        items(take(&mut message, "tool_calls")).into_iter().for_each(|part| self.add_call(part, streamed));
        Ok(())
    }

    /// OpenRouter streams one block of reasoning in pieces, and its signature holds only for the whole.
    fn add_detail(&mut self, detail: Value, streamed: bool) {
        let continues = |last: &&mut Value| {
            streamed && detail["data"].is_null() && last["type"] == detail["type"] && last["index"] == detail["index"]
        };
        let last = self.details.last_mut().filter(continues).and_then(Value::as_object_mut);
        let (Some(last), Some(fields)) = (last, detail.as_object()) else { return self.details.push(detail) };
        for (key, value) in fields.iter().filter(|(_, value)| !value.is_null() && *value != "") {
            match key.as_str() {
                "text" | "summary" => append(last, key, text_of(value)),
                _ => drop(last.insert(key.clone(), value.clone())),
            }
        }
    }

    /// Servers leave out the index or give every call the same one, so a new id or name also begins a call.
    fn add_call(&mut self, mut part: Value, streamed: bool) {
        let extra = take(&mut part, "extra_content");
        let (index, id, name) = (part["index"].as_u64(), text_of(&part["id"]), text_of(&part["function"]["name"]));
        let open = self.calls.iter().rposition(|call| index.is_none() || call.index == index).filter(|at| {
            let call = &self.calls[*at];
            let same_id = !id.is_empty() && id == call.id;
            streamed && (name.is_empty() || call.name.is_empty() || (same_id && name == call.name))
        });
        let at = open.unwrap_or_else(|| {
            self.calls.push(PartialCall { index, ..PartialCall::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[at];
        for (field, value) in [(&mut call.id, id), (&mut call.name, name)] {
            if field.is_empty() {
                field.push_str(value);
            }
        }
        match &part["function"]["arguments"] {
            Value::Null => {}
            Value::String(piece) => call.arguments.push_str(piece),
            whole => call.arguments = whole.to_string(),
        }
        if !extra.is_null() {
            call.extra = extra;
        }
    }
}

impl AnswerReader for ChatReader {
    fn body(&mut self, body: Value) -> Result<(), AttemptError> {
        self.read(body, false)
    }

    fn event(&mut self, event: Value) -> Result<(), AttemptError> {
        self.read(event, true)
    }

    fn text(&self) -> &str {
        &self.text
    }

    fn is_complete(&self) -> bool {
        self.stop.is_some()
    }

    fn finish(self) -> WireAnswer {
        let Self { text, calls, mut raw, details, stop, usage } = self;
        if calls.is_empty() {
            // Beside calls, some servers want even an empty field back.
            raw.retain(|_, value| *value != "");
        }
        if !details.is_empty() {
            raw.insert("reasoning_details".into(), details.into());
        }
        if calls.iter().any(|call| !call.extra.is_null()) {
            let extra = |call: &PartialCall| match &call.extra {
                Value::Null => json!({}),
                extra => json!({"extra_content": extra}),
            };
            raw.insert("tool_calls".into(), calls.iter().map(extra).collect());
        }
        let calls = calls.into_iter().map(|PartialCall { id, name, arguments, .. }| ToolCall { id, name, arguments });
        let stop = stop.unwrap_or_default();
        let raw = (!raw.is_empty()).then(|| raw.into());
        WireAnswer { text, calls: calls.collect(), raw, stop, stop_detail: String::new(), usage }
    }
}
