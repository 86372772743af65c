//! Reads a Responses answer, whole or streamed.

use anyhow::Result;
use serde_json::{Value, json};

use crate::llm::{
    api_error::ApiError,
    failure::AttemptError,
    json::{count, items, take, text_of},
    message::{ToolCall, Usage},
    wire::{AnswerReader, WireAnswer},
};

const BETWEEN_MESSAGES: &str = "\n\n";

#[derive(Default)]
pub struct ResponseReader {
    streamed_text: String,
    /// Only finished items: one that has just been added lacks part of its encrypted content.
    output: Vec<Value>,
    stop: Option<String>,
    usage: Usage,
}

impl AnswerReader for ResponseReader {
    fn body(&mut self, mut body: Value) -> Result<(), AttemptError> {
        AttemptError::in_body(&body)?;
        if body["status"] == "failed" {
            return Err(AttemptError::Broken("it failed in the middle of its reply".into()));
        }
        let output = items(take(&mut body, "output"));
        if output.len() > self.output.len() {
            self.output = output;
        }
        let usage = &body["usage"];
        self.usage = Usage {
            input: count(&usage["input_tokens"]),
            output: count(&usage["output_tokens"]),
            cached: count(&usage["input_tokens_details"]["cached_tokens"]),
            cost: 0,
        };
        self.stop = Some(body["incomplete_details"]["reason"].as_str().unwrap_or(text_of(&body["status"])).into());
        Ok(())
    }

    fn event(&mut self, mut event: Value) -> Result<(), AttemptError> {
        match text_of(&take(&mut event, "type")) {
            "response.output_item.added" if event["item"]["type"] == "message" && !self.streamed_text.is_empty() => {
                self.streamed_text.push_str(BETWEEN_MESSAGES);
            }
            "response.output_text.delta" | "response.refusal.delta" => {
                self.streamed_text.push_str(text_of(&event["delta"]));
            }
            "response.output_item.done" => self.output.push(take(&mut event, "item")),
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.body(take(&mut event, "response"))?
            }
            "error" => return Err(AttemptError::Rejected(ApiError::new(200, &event))),
            _ => {}
        }
        Ok(())
    }

    fn text(&self) -> &str {
        &self.streamed_text
    }

    fn is_complete(&self) -> bool {
        self.stop.is_some()
    }

    fn finish(self) -> WireAnswer {
        let (mut texts, mut calls, mut raw) = (Vec::new(), Vec::new(), Vec::new());
        for mut item in self.output {
            match text_of(&item["type"]) {
                // The server has kept nothing, so reasoning can go back only with its content.
                "reasoning" if item["encrypted_content"].is_string() => {
                    if let Some(fields) = item.as_object_mut() {
                        fields.shift_remove("status");
                        fields.entry("summary").or_insert(json!([]));
                    }
                    raw.push(item);
                }
                "message" => {
                    let parts = items(take(&mut item, "content"));
                    let text: String =
                        parts.iter().map(|part| part["text"].as_str().unwrap_or(text_of(&part["refusal"]))).collect();
                    if !text.trim().is_empty() {
                        let mut message = json!({"type": "message", "role": "assistant", "content": text});
                        if item["phase"].is_string() {
                            message["phase"] = take(&mut item, "phase");
                        }
                        raw.push(message);
                        texts.push(text);
                    }
                }
                "function_call" => {
                    let [id, name, arguments] = ["call_id", "name", "arguments"].map(|key| text_of(&item[key]).into());
                    calls.push(ToolCall { id, name, arguments });
                    raw.push(json!({"type": "function_call"}));
                }
                _ => {}
            }
        }
        // Reasoning that nothing follows is refused as input.
        while raw.pop_if(|item| item["type"] == "reasoning").is_some() {}
        let raw = (!raw.is_empty() && (!texts.is_empty() || self.streamed_text.is_empty())).then(|| raw.into());
        let text = if texts.is_empty() { self.streamed_text } else { texts.join(BETWEEN_MESSAGES) };
        WireAnswer {
            text,
            calls,
            raw,
            stop: self.stop.unwrap_or_default(),
            stop_detail: String::new(),
            usage: self.usage,
        }
    }
}
