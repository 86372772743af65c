//! What a turn's steps hold: the model's words, and its calls with their results.

use anyhow::Result;
use serde_json::Value;

use crate::{
    llm::{Message, ToolCall},
    text::fingerprint,
    tools::{SEND_MESSAGE, TASK_FINISH},
};

/// All that the model wrote in a turn, beside its calls too. What it repeats later stands once.
pub fn spoken_text(steps: &[Message]) -> String {
    let mut texts: Vec<&str> = Vec::new();
    for step in steps {
        if let Message::Assistant(reply) = step
            && !reply.text.is_empty()
        {
            texts.retain(|earlier| !reply.text.contains(earlier));
            texts.push(&reply.text);
        }
    }
    texts.join("\n\n")
}

/// Each call that has a result, with that result.
pub fn calls_with_results(steps: &[Message]) -> Vec<(&ToolCall, Result<&str, &str>)> {
    let calls =
        steps.iter().flat_map(|step| if let Message::Assistant(reply) = step { reply.calls.as_slice() } else { &[] });
    let results = steps.iter().filter_map(|step| match step {
        Message::Tool { text, failed: true, .. } => Some(Err(text.trim_start_matches("error: "))),
        Message::Tool { text, .. } => Some(Ok(text.as_str())),
        _ => None,
    });
    calls.zip(results).collect()
}

/// Later turns see what was sent, and no draft of it.
pub(super) fn replace_spoken_text(steps: &mut Vec<Message>, sent: &str) {
    steps.pop_if(|step| matches!(step, Message::Assistant(reply) if reply.calls.is_empty()));
    for step in steps.iter_mut() {
        if let Message::Assistant(reply) = step
            && !reply.text.is_empty()
        {
            reply.text.clear();
            reply.raw = None;
        }
    }
    steps.push(Message::assistant(sent));
}

/// One text argument of each call of this tool that worked; empty where it was left out.
fn argument_of<'a>(steps: &'a [Message], tool: &'a str, name: &'a str) -> impl Iterator<Item = String> + 'a {
    let worked =
        calls_with_results(steps).into_iter().filter(move |(call, result)| call.name == tool && result.is_ok());
    worked.map(move |(call, _)| match &serde_json::from_str::<Value>(&call.arguments).unwrap_or_default()[name] {
        Value::String(text) => text.trim().to_owned(),
        // The tool takes a number for its text.
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    })
}

/// The message with which a task has ended; empty if it had no news, and none if it hasn't ended.
pub(super) fn task_news(steps: &[Message]) -> Option<String> {
    argument_of(steps, TASK_FINISH, "message").next()
}

/// Whether messages sent by tool leave this reply nothing to add.
pub(super) fn was_sent(steps: &[Message], reply: &str) -> bool {
    let sent: Vec<_> = argument_of(steps, SEND_MESSAGE, "text").map(|text| fingerprint(&text)).collect();
    !sent.is_empty() && (reply.is_empty() || sent.concat() == fingerprint(reply) || sent.contains(&fingerprint(reply)))
}
