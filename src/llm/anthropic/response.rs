//! Reads a Messages response, whole or streamed.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::llm::{
    failure::AttemptError,
    json::{append, count, items, take, text_of},
    message::{ToolCall, Usage},
    wire::{AnswerReader, StopReason, WireAnswer},
};

const USAGE_FIELDS: [&str; 4] =
    ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];

#[derive(Default)]
pub struct MessageReader {
    blocks: BTreeMap<u64, PartialBlock>,
    text: String,
    stop: Option<String>,
    /// The category of a refusal.
    stop_detail: String,
    usage: [u64; USAGE_FIELDS.len()],
}

struct PartialBlock {
    fields: Map<String, Value>,
    streamed_input: String,
}

impl MessageReader {
    fn begin_block(&mut self, index: u64, block: Value) {
        if block["type"] == "text" {
            self.text.push_str(text_of(&block["text"]));
        }
        if let Value::Object(fields) = block {
            self.blocks.insert(index, PartialBlock { fields, streamed_input: String::new() });
        }
    }

    fn extend_block(&mut self, index: u64, delta: &Value) {
        let Some(block) = self.blocks.get_mut(&index) else { return };
        self.text.push_str(text_of(&delta["text"]));
        block.streamed_input.push_str(text_of(&delta["partial_json"]));
        for key in ["text", "thinking", "signature"] {
            if let Some(piece) = delta[key].as_str() {
                append(&mut block.fields, key, piece);
            }
        }
    }

    /// The counts in a stream are running totals.
    fn count(&mut self, usage: &Value) {
        for (total, field) in self.usage.iter_mut().zip(USAGE_FIELDS) {
            *total = Some(count(&usage[field])).filter(|count| *count > 0).unwrap_or(*total);
        }
    }
}

impl AnswerReader for MessageReader {
    fn body(&mut self, mut body: Value) -> Result<(), AttemptError> {
        for (index, block) in (0..).zip(items(take(&mut body, "content"))) {
            self.begin_block(index, block);
        }
        self.count(&body["usage"]);
        self.stop_detail.push_str(text_of(&body["stop_details"]["category"]));
        self.stop = body["stop_reason"].as_str().map(Into::into);
        Ok(())
    }

    fn event(&mut self, mut event: Value) -> Result<(), AttemptError> {
        let index = count(&event["index"]);
        match text_of(&take(&mut event, "type")) {
            "message_start" => self.count(&event["message"]["usage"]),
            "content_block_start" => self.begin_block(index, take(&mut event, "content_block")),
            "content_block_delta" => self.extend_block(index, &event["delta"]),
            "message_delta" => {
                self.count(&event["usage"]);
                self.stop_detail.push_str(text_of(&event["delta"]["stop_details"]["category"]));
                self.stop = event["delta"]["stop_reason"].as_str().map(Into::into).or(self.stop.take());
            }
            "message_stop" => drop(self.stop.get_or_insert_default()),
            _ => {}
        }
        Ok(())
    }

    fn text(&self) -> &str {
        &self.text
    }

    fn is_complete(&self) -> bool {
        self.stop.is_some()
    }

    fn finish(self) -> WireAnswer {
        let stop = self.stop.unwrap_or_default();
        let cut_off = StopReason::of(&stop) == StopReason::OutputLimit;
        let last = self.blocks.keys().next_back().copied();
        let (mut calls, mut content) = (Vec::new(), Vec::new());
        for (index, PartialBlock { fields, streamed_input }) in self.blocks {
            let mut block = Value::Object(fields);
            if block["type"] == "tool_use" {
                calls.push(tool_call(&mut block, streamed_input, cut_off && last == Some(index)));
            }
            // The API sends blank text blocks, but refuses to take them back.
            if block["type"] != "text" || !text_of(&block["text"]).trim().is_empty() {
                content.push(block);
            }
        }
        let holds_more = content.iter().any(|block| !matches!(text_of(&block["type"]), "text" | "tool_use"));
        let [fresh, written, read, output] = self.usage;
        let usage = Usage { input: fresh + written + read, output, cached: read, cost: 0 };
        WireAnswer {
            text: self.text,
            calls,
            raw: holds_more.then(|| content.into()),
            stop,
            stop_detail: self.stop_detail,
            usage,
        }
    }
}

/// Reads the call, and leaves `block` fit to be sent back.
fn tool_call(block: &mut Value, mut arguments: String, cut_off: bool) -> ToolCall {
    if !arguments.is_empty() {
        block["input"] = serde_json::from_str(&arguments).unwrap_or_default();
    } else if !block["input"].is_null() {
        arguments = block["input"].to_string();
        if cut_off {
            // The server closed the JSON itself. Reopened, the unfinished call can't be run by mistake.
            arguments.pop();
        }
    }
    if !block["input"].is_object() {
        block["input"] = json!({});
    }
    ToolCall { id: text_of(&block["id"]).into(), name: text_of(&block["name"]).into(), arguments }
}
