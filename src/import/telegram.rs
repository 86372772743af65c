//! Walks a Telegram Desktop export, of one chat or of all, holding one message at a time.

use std::{fmt, io::Read};

use anyhow::Result;
use chrono_tz::Tz;
use serde::{
    Deserialize,
    de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;

use super::{
    json_stream::{ReadBudget, explain},
    values::{number, time},
};
use crate::{
    domain::ids::{ChatId, MessageId, UserId},
    store::{ImportedMessage, MessageIdentity},
};

/// The Bot API numbers channels and supergroups down from here.
const CHANNEL_ID_BASE: i64 = -1_000_000_000_000;
const MAX_MESSAGE_BYTES: usize = 2 << 20;

pub enum ExportEvent {
    /// Its chat is not filled in.
    Message(ImportedMessage),
    /// A service message, or media without words.
    WithoutText,
    /// Follows the chat's messages, because its fields may come in any order.
    EndOf(ChatId),
}

/// `zone` is for dates that name none.
pub fn read(
    text: impl Read,
    budget: &ReadBudget,
    zone: Tz,
    take: &mut dyn FnMut(ExportEvent) -> Result<()>,
) -> Result<()> {
    budget.begin_value(MAX_MESSAGE_BYTES);
    let mut json = serde_json::Deserializer::from_reader(text);
    let mut walk = ExportWalker { budget, zone, take, failure: None };
    let parsed = JsonVisitor(&mut walk, JsonShape::Chat).deserialize(&mut json).and_then(|()| json.end());
    let explained = |error| explain(&error, "export", "export again, with JSON as the format");
    walk.failure.map_or(parsed.map_err(explained), Err)
}

struct ExportWalker<'a> {
    budget: &'a ReadBudget<'a>,
    zone: Tz,
    take: &'a mut dyn FnMut(ExportEvent) -> Result<()>,
    /// The error of `take`, which the parser's own can't carry.
    failure: Option<anyhow::Error>,
}

impl ExportWalker<'_> {
    fn emit<E: Error>(&mut self, event: ExportEvent) -> Result<(), E> {
        self.budget.begin_value(MAX_MESSAGE_BYTES);
        self.failure = (self.take)(event).err();
        if self.failure.is_none() { Ok(()) } else { Err(E::custom("stopped")) }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum JsonShape {
    /// An object: a chat, or one that holds a list of chats.
    Chat,
    Chats,
    Messages,
}

struct JsonVisitor<'a, 'b>(&'a mut ExportWalker<'b>, JsonShape);

impl<'de> DeserializeSeed<'de> for JsonVisitor<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        if self.1 == JsonShape::Chat { json.deserialize_map(self) } else { json.deserialize_seq(self) }
    }
}

impl<'de> Visitor<'de> for JsonVisitor<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self.1 {
            JsonShape::Chat => "a chat",
            JsonShape::Chats => "a list of chats",
            JsonShape::Messages => "a list of messages",
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Self(walk, shape) = self;
        if shape == JsonShape::Chats {
            while items.next_element_seed(JsonVisitor(walk, JsonShape::Chat))?.is_some() {}
            return Ok(());
        }
        while let Some(entry) = items.next_element::<RawMessage>()? {
            walk.emit(entry.event(walk.zone).map_err(A::Error::custom)?)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let walk = self.0;
        let mut id = None;
        let mut kind = None::<String>;
        let mut has_messages = false;
        while let Some(key) = fields.next_key::<String>()? {
            match key.as_str() {
                "id" => id = number(&fields.next_value()?),
                "type" => kind = fields.next_value()?,
                "messages" => {
                    has_messages = fields.next_value_seed(JsonVisitor(walk, JsonShape::Messages)).map(|()| true)?
                }
                "chats" | "left_chats" => fields.next_value_seed(JsonVisitor(walk, JsonShape::Chat))?,
                "list" => fields.next_value_seed(JsonVisitor(walk, JsonShape::Chats))?,
                _ => {
                    walk.budget.begin_skipping();
                    fields.next_value::<IgnoredAny>()?;
                }
            }
            walk.budget.begin_value(MAX_MESSAGE_BYTES);
        }
        if !has_messages {
            return Ok(());
        }
        let id = id.filter(|id| *id != 0).ok_or_else(|| A::Error::custom("a chat has no id"))?;
        let kind = kind.unwrap_or_default();
        let id = match kind.as_str() {
            _ if id < 0 => id,
            "private_group" => -id,
            _ if kind.ends_with("supergroup") || kind.ends_with("channel") => CHANNEL_ID_BASE.saturating_sub(id),
            _ => id,
        };
        walk.emit(ExportEvent::EndOf(ChatId(id)))
    }
}

/// Releases of Telegram Desktop differ in which of these are numbers and which are text.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a message")]
struct RawMessage {
    id: Value,
    #[serde(rename = "type")]
    kind: Option<String>,
    date: Value,
    date_unixtime: Value,
    from: Option<String>,
    from_id: Value,
    reply_to_message_id: Value,
    file_name: Option<String>,
    poll: Value,
    text: Value,
}

impl RawMessage {
    fn event(self, zone: Tz) -> Result<ExportEvent, String> {
        let parts = [flatten(&self.text), flatten(&self.poll["question"]), self.file_name.clone().unwrap_or_default()];
        let text = parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
        if text.is_empty() || self.kind.as_deref() == Some("service") {
            return Ok(ExportEvent::WithoutText);
        }
        let id = number(&self.id).ok_or("a message has no id")?;
        let user = number(&self.from_id).or_else(|| self.from_id.as_str()?.strip_prefix("user")?.parse().ok());
        let at = time(&self.date_unixtime, zone).or(time(&self.date, zone));
        Ok(ExportEvent::Message(ImportedMessage {
            chat: ChatId::TERMINAL,
            number: MessageId(id),
            identity: MessageIdentity::NumberAndTime,
            user: user.map(UserId),
            at: at.ok_or_else(|| format!("message {id} has no readable date"))?,
            speaker: self.from.unwrap_or_else(|| "Deleted Account".into()),
            reply_to: number(&self.reply_to_message_id).map(MessageId),
            text,
        }))
    }
}

/// Formatted text is a list of plain strings and of objects that each hold one.
fn flatten(text: &Value) -> String {
    match text {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        Value::Array(parts) => parts.iter().map(flatten).collect(),
        Value::Object(_) => match text["href"].as_str() {
            Some(link) => format!("{} ({link})", flatten(&text["text"])),
            None => flatten(&text["text"]),
        },
        _ => String::new(),
    }
}
