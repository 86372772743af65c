//! What a turn's steps hold: the model's words, and its calls with their results.

use anyhow::Result;
use serde::de::DeserializeOwned;

use crate::{
    llm::{Message, ToolCall},
    text::fingerprint,
    tools::{FinishTaskArgs, SEND_MESSAGE, SendArgs, TASK_FINISH},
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

/// The arguments of each call of this tool that worked.
fn arguments_of<'a, A: DeserializeOwned>(steps: &'a [Message], tool: &'a str) -> impl Iterator<Item = Option<A>> + 'a {
    let worked =
        calls_with_results(steps).into_iter().filter(move |(call, result)| call.name == tool && result.is_ok());
    worked.map(|(call, _)| serde_json::from_str(&call.arguments).ok())
}

/// The message with which a task has ended; empty if it had no news, and none if it hasn't ended.
pub(super) fn task_news(steps: &[Message]) -> Option<String> {
    let given = arguments_of::<FinishTaskArgs>(steps, TASK_FINISH).next()?;
    Some(given.and_then(|given| given.message).unwrap_or_default().trim().to_owned())
}

/// Whether messages sent by tool leave this reply nothing to add.
pub(super) fn was_sent(steps: &[Message], reply: &str) -> bool {
    let sent: Vec<_> =
        arguments_of::<SendArgs>(steps, SEND_MESSAGE).flatten().map(|it| fingerprint(&it.text)).collect();
    !sent.is_empty() && (reply.is_empty() || sent.concat() == fingerprint(reply) || sent.contains(&fingerprint(reply)))
}
