//! The body of a Messages request, with cache marks after the tools, the system prompt and the last message.

use std::{collections::BTreeSet, ops::Not};

use serde::Serialize;
use serde_json::{Value, json};

use crate::llm::{
    history::{AnsweredCall, Entry},
    message::ToolSpec,
    quirks::Quirk,
    wire::{Options, text_of},
};

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    max_tokens: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Marked<Tool<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    system: Vec<Marked<Block<'a>>>,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<Value>,
    #[serde(skip_serializing_if = "Not::not")]
    stream: bool,
}

#[derive(Serialize)]
struct Marked<T> {
    #[serde(flatten)]
    item: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Value>,
}

impl<T> From<T> for Marked<T> {
    fn from(item: T) -> Self {
        Self { item, cache_control: None }
    }
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    description: &'a str,
    input_schema: &'a Value,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Vec<Marked<Block<'a>>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: &'a str,
    },
    Image {
        source: Source<'a>,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: Value,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: &'a str,
        #[serde(skip_serializing_if = "Not::not")]
        is_error: bool,
    },
    #[serde(untagged)]
    AsSent(&'a Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Source<'a> {
    media_type: &'a str,
    data: &'a str,
}

pub fn body(
    model: &str,
    system: &str,
    history: &[Entry],
    tools: &[ToolSpec],
    options: &Options,
) -> serde_json::Result<Vec<u8>> {
    let any_arguments = json!({"type": "object"});
    let offered =
        tools.iter().map(|tool| Tool { name: &tool.name, description: &tool.description, input_schema: &tool.schema });
    let mut body = Body {
        model,
        max_tokens: options.limit,
        tools: offered.map(Marked::from).collect(),
        tool_choice: None,
        system: text_block(system).map(Marked::from).into_iter().collect(),
        messages: turns(history),
        temperature: options.temperature,
        output_config: options.schema.map(|(name, schema)| {
            let mut schema = schema.clone();
            schema["title"] = name.into();
            json!({"format": {"type": "json_schema", "schema": schema}})
        }),
        stream: options.stream,
    };
    if tools.is_empty() && !options.quirks.has(Quirk::NoTools) {
        // Calls in the history need their tools declared, even when no more may be made.
        let declare = |name| Tool { name, description: "", input_schema: &any_arguments }.into();
        body.tools = called_tools(history).into_iter().map(declare).collect();
        body.tool_choice = (!body.tools.is_empty()).then(|| json!({"type": "none"}));
    }
    if options.cache {
        mark_last(&mut body.tools);
        mark_last(&mut body.system);
        if let Some(last) = body.messages.last_mut() {
            mark_last(&mut last.content);
        }
    }
    serde_json::to_vec(&body)
}

fn mark_last<T>(items: &mut [Marked<T>]) {
    if let Some(last) = items.last_mut() {
        last.cache_control = Some(json!({"type": "ephemeral"}));
    }
}

fn called_tools<'a>(history: &[Entry<'a>]) -> BTreeSet<&'a str> {
    let calls = history.iter().flat_map(|entry| match entry {
        Entry::Assistant { calls, .. } => calls.as_slice(),
        Entry::User { .. } => &[],
    });
    calls.map(|call| call.name).collect()
}

fn turns<'a>(history: &'a [Entry]) -> Vec<Turn<'a>> {
    let mut turns = Vec::with_capacity(history.len());
    for entry in history {
        match entry {
            Entry::User { text, images } => {
                let sources = images.iter().map(|image| Source { media_type: &image.mime, data: &image.base64 });
                add(&mut turns, "user", sources.map(|source| Block::Image { source }).chain(text_block(text)));
            }
            Entry::Assistant { text, calls, raw } => {
                match raw.and_then(Value::as_array).filter(|blocks| has_these_calls(blocks, calls)) {
                    Some(blocks) => add(&mut turns, "assistant", blocks.iter().map(Block::AsSent)),
                    None => {
                        add(&mut turns, "assistant", text_block(text).into_iter().chain(calls.iter().map(tool_use)))
                    }
                }
                let results = calls.iter().map(|call| Block::ToolResult {
                    tool_use_id: &call.id,
                    content: call.result,
                    is_error: call.failed,
                });
                add(&mut turns, "user", results);
            }
        }
    }
    turns
}

/// Roles take turns, so neighbours of one role share a message.
fn add<'a>(turns: &mut Vec<Turn<'a>>, role: &'static str, blocks: impl Iterator<Item = Block<'a>>) {
    let mut blocks = blocks.map(Marked::from).peekable();
    match turns.last_mut() {
        Some(last) if last.role == role => last.content.extend(blocks),
        _ if blocks.peek().is_some() => turns.push(Turn { role, content: blocks.collect() }),
        _ => {}
    }
}

fn text_block(text: &str) -> Option<Block<'_>> {
    (!text.trim().is_empty()).then_some(Block::Text { text })
}

fn tool_use<'a>(call: &'a AnsweredCall) -> Block<'a> {
    let input = serde_json::from_str(call.arguments).unwrap_or_else(|_| json!({}));
    Block::ToolUse { id: &call.id, name: call.name, input }
}

fn has_these_calls(blocks: &[Value], calls: &[AnsweredCall]) -> bool {
    let uses = blocks.iter().filter(|block| block["type"] == "tool_use");
    uses.map(|block| (text_of(&block["id"]), text_of(&block["name"])))
        .eq(calls.iter().map(|call| (&*call.id, call.name)))
}
