//! Reads a session that is kept as one JSON object a line, as OpenClaw, Hermes, nanobot and Claude Code keep them.

use std::{
    io::{BufRead, Read},
    sync::LazyLock,
};

use anyhow::Result;
use chrono_tz::Tz;
use regex_lite::Regex;
use serde_json::Value;

use super::{
    item::ImportItem,
    json_stream::{self, ReadBudget},
    messages::MessageWriter,
    source::SourceTree,
    target::ImportTarget,
    values::{first, message_text, time},
};

/// A line may hold a picture.
pub const MAX_EVENT_BYTES: u64 = 32 << 20;

pub fn import(target: &ImportTarget, tree: &SourceTree, item: &ImportItem) -> Result<()> {
    let zone = item.agent.settings.zone.unwrap_or(target.setup.settings.timezone);
    let session = item.entry.name().split(".jsonl").next().unwrap_or_default();
    let mut messages = MessageWriter::new(target);
    let mut unreadable = 0;
    tree.stream(&item.entry, |file| {
        let on_read = |bytes| target.advance(bytes);
        let budget = ReadBudget::new(&on_read);
        let mut text = json_stream::open(file, &budget)?;
        let mut line = Vec::new();
        while text.by_ref().take(MAX_EVENT_BYTES).read_until(b'\n', &mut line)? > 0 {
            if !line.ends_with(b"\n") {
                text.skip_until(b'\n')?;
            }
            match serde_json::from_slice(&line) {
                Ok(event) => add_event(&mut messages, session, &event, zone)?,
                Err(_) => unreadable += usize::from(!line.trim_ascii().is_empty()),
            }
            line.clear();
        }
        Ok(())
    })?;
    if unreadable > 0 {
        target.summary().leave(&format!("{unreadable} of the lines of {}", item.entry.path), "damaged or too long");
    }
    messages.finish(&item.entry.path)
}

/// Stores the event if it is something that a person or the assistant said.
pub fn add_event(messages: &mut MessageWriter, session: &str, event: &Value, zone: Tz) -> Result<()> {
    let message = event.get("message").filter(|message| message.is_object()).unwrap_or(event);
    let speaker = match message["role"].as_str() {
        Some(role @ ("user" | "assistant")) => role,
        // nanobot's history.jsonl has a summary of each stretch of talk.
        None if event["cursor"].is_number() => "summary",
        Some(_) => "",
        None => return Ok(()),
    };
    let text = message_text(&message["content"]);
    let text = without_envelope(&text).trim();
    let is_internal = ["isMeta", "isSidechain", "isCompactSummary"].iter().any(|mark| event[mark] == true)
        || ["HEARTBEAT_OK", "NO_REPLY", "[SILENT]"].contains(&text)
        || text.starts_with("Read HEARTBEAT.md");
    if speaker.is_empty() || is_internal {
        messages.skip();
        return Ok(());
    }
    messages.add_to_session(session, speaker, text, time(first(event, &["/timestamp", "/message/timestamp"]), zone))
}

/// OpenClaw puts labelled blocks of JSON about the chat and the sender before a person's words.
fn without_envelope(text: &str) -> &str {
    static ENVELOPE: LazyLock<Regex> = LazyLock::new(|| {
        let label = r"(?:Conversation info|Sender|[^\n]*\(untrusted)[^\n]*";
        Regex::new(&format!(r"^(?:\s*{label}\n```json\n(?s:.*?)\n```)+")).expect("the pattern is valid")
    });
    let envelope = text.contains("```json").then(|| ENVELOPE.find(text)).flatten();
    envelope.and_then(|found| text.get(found.end()..)).unwrap_or(text)
}
