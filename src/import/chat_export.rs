//! Walks the conversations in a data export of ChatGPT or Claude, holding one at a time.

use std::{collections::BTreeMap, fmt, io::Read};

use anyhow::Result;
use chrono_tz::Tz;
use serde::{
    Deserialize,
    de::{Deserializer, Error, SeqAccess, Visitor},
};
use serde_json::Value;

use super::{
    json_stream::{ReadBudget, explain},
    values::{message_text, time},
};
use crate::{domain::clock::Time, home::OWNER};

const MAX_CONVERSATION_BYTES: usize = 128 << 20;

pub struct ExportedTurn {
    pub speaker: &'static str,
    /// Empty for a tool's output, a thought or a picture.
    pub text: String,
    pub at: Option<Time>,
}

/// What ChatGPT was told about its owner when a conversation began.
#[derive(Default, Clone)]
pub struct CustomInstructions {
    pub about_owner: String,
    pub how_to_answer: String,
}

pub struct ExportedConversation {
    pub id: String,
    pub at: Option<Time>,
    /// Oldest first, with those of every branch.
    pub turns: Vec<ExportedTurn>,
    pub instructions: Option<CustomInstructions>,
}

pub fn read(
    text: impl Read,
    budget: &ReadBudget,
    take: &mut dyn FnMut(ExportedConversation) -> Result<()>,
) -> Result<()> {
    let mut failure = None;
    let mut json = serde_json::Deserializer::from_reader(text);
    let parsed =
        json.deserialize_seq(ConversationVisitor { budget, take, failure: &mut failure }).and_then(|()| json.end());
    let explained = |error| explain(&error, "export of ChatGPT or Claude", "download the export again");
    failure.map_or(parsed.map_err(explained), Err)
}

struct ConversationVisitor<'a, 'b> {
    budget: &'a ReadBudget<'b>,
    take: &'a mut dyn FnMut(ExportedConversation) -> Result<()>,
    /// The error of `take`, which the parser's own can't carry.
    failure: &'a mut Option<anyhow::Error>,
}

impl<'de> Visitor<'de> for ConversationVisitor<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of conversations")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        loop {
            self.budget.begin_value(MAX_CONVERSATION_BYTES);
            let Some(raw) = items.next_element::<RawConversation>()? else { return Ok(()) };
            if raw.mapping.is_none()
                && raw.chat_messages.is_none()
                && raw.uuid.is_null()
                && raw.conversation_id.is_null()
            {
                return Err(A::Error::custom("an entry is no conversation"));
            }
            if let Err(error) = (self.take)(raw.read()) {
                *self.failure = Some(error);
                return Err(A::Error::custom("stopped"));
            }
        }
    }
}

/// ChatGPT's has a tree of messages in `mapping`, and Claude's a list in `chat_messages`.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a conversation")]
struct RawConversation {
    id: Value,
    conversation_id: Value,
    uuid: Value,
    title: Value,
    create_time: Value,
    created_at: Value,
    mapping: Option<BTreeMap<String, ChatGptNode>>,
    chat_messages: Option<Vec<ClaudeMessage>>,
}

#[derive(Deserialize)]
struct ChatGptNode {
    message: Option<ChatGptMessage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ChatGptMessage {
    author: Value,
    create_time: Value,
    content: Value,
    recipient: Option<String>,
    metadata: Option<ChatGptMetadata>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ChatGptMetadata {
    is_visually_hidden_from_conversation: Value,
    user_context_message_data: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaudeMessage {
    sender: Value,
    text: Value,
    content: Value,
    created_at: Value,
    attachments: Value,
}

impl RawConversation {
    fn read(self) -> ExportedConversation {
        let at = time(&self.create_time, Tz::UTC).or(time(&self.created_at, Tz::UTC));
        let id = [&self.conversation_id, &self.uuid, &self.id].into_iter().find_map(Value::as_str);
        let id = id.map_or_else(|| format!("{} {}", self.title, self.create_time), str::to_owned);
        let mut messages: Vec<_> = self.mapping.into_iter().flatten().filter_map(|(_, node)| node.message).collect();
        let seconds = |message: &ChatGptMessage| message.create_time.as_f64().unwrap_or(0.0);
        messages.sort_by(|a, b| seconds(a).total_cmp(&seconds(b)));
        let instructions = messages.iter().rev().find_map(ChatGptMessage::instructions);
        let claudes = self.chat_messages.iter().flatten().map(ClaudeMessage::turn);
        let turns = messages.iter().map(ChatGptMessage::turn).chain(claudes).collect();
        ExportedConversation { id, at, turns, instructions }
    }
}

impl ChatGptMessage {
    fn turn(&self) -> ExportedTurn {
        let role = self.author["role"].as_str().unwrap_or_default();
        let is_hidden = self.metadata.as_ref().is_some_and(|it| it.is_visually_hidden_from_conversation == true);
        // What is addressed to `bio` is a memory being saved.
        let is_for_a_tool = self.recipient.as_deref().is_some_and(|to| to != "all" && to != "bio");
        let is_said = ["user", "assistant"].contains(&role) && !is_hidden && !is_for_a_tool;
        let content = self.content.get("parts").unwrap_or(&self.content);
        ExportedTurn {
            speaker: if role == "user" { OWNER } else { "ChatGPT" },
            text: if is_said { without_citations(&message_text(content)) } else { String::new() },
            at: time(&self.create_time, Tz::UTC),
        }
    }

    fn instructions(&self) -> Option<CustomInstructions> {
        let data = Some(&self.metadata.as_ref()?.user_context_message_data).filter(|data| data.is_object())?;
        let field = |name: &str| data[name].as_str().unwrap_or_default().to_owned();
        Some(CustomInstructions {
            about_owner: field("about_user_message"),
            how_to_answer: field("about_model_message"),
        })
    }
}

/// ChatGPT marks a citation with characters of Unicode's private area.
fn without_citations(text: &str) -> String {
    let pieces = text.split('\u{e200}').map(|piece| piece.split_once('\u{e201}').map_or(piece, |(_, after)| after));
    pieces.collect()
}

impl ClaudeMessage {
    fn turn(&self) -> ExportedTurn {
        // Where there are blocks, `text` also holds the thinking.
        let has_blocks = self.content.as_array().is_some_and(|blocks| !blocks.is_empty());
        let mut parts = vec![message_text(if has_blocks { &self.content } else { &self.text })];
        for file in self.attachments.as_array().into_iter().flatten() {
            parts.extend(
                ["file_name", "extracted_content"].iter().filter_map(|it| file[it].as_str()).map(str::to_owned),
            );
        }
        ExportedTurn {
            speaker: if self.sender == "assistant" { "Claude" } else { OWNER },
            text: parts.join("\n"),
            at: time(&self.created_at, Tz::UTC),
        }
    }
}
