//! Updates as domain events.
//!
//! Each update is read by itself and field by field, so what Telegram adds later costs neither a message nor
//! its neighbours.

mod address;
mod contact;
mod content;
mod fields;
#[cfg(test)]
mod tests;

use serde::Deserialize;
use serde_json::Value;

use self::{
    address::Addressee,
    fields::{items, join, string},
};
use crate::{
    domain::{
        clock::Time,
        conversation::{Conversation, Person},
        event::{Event, ForwardOrigin, Incoming, Quoted, Reaction, StopPress, Tap},
        ids::{ChatId, MessageId, TopicId, TurnId, UserId},
    },
    text::{clip, one_line},
};

const MAX_AUTHOR_CHARS: usize = 200;

/// What a poll asks for.
pub const UPDATE_KINDS: [&str; 5] =
    ["message", "edited_message", "message_reaction", "callback_query", "stopped_message_generation"];

/// The bot's own account.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Me {
    pub id: UserId,
    /// Without the `@`.
    pub username: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Update {
    pub id: i64,
    /// None for what the assistant doesn't handle or can't read.
    pub event: Option<Event>,
    pub stop: Option<StopPress>,
}

/// None only if there is no id to acknowledge it by.
pub fn read(json: &str, me: &Me) -> Option<Update> {
    #[derive(Deserialize)]
    struct Numbered {
        update_id: i64,
    }

    let Numbered { update_id: id } = serde_json::from_str(json).ok()?;
    let update = serde_json::from_str(json).inspect_err(|error| tracing::warn!(id, %error, "unreadable update"));
    let update: Value = update.unwrap_or_default();
    Some(Update { id, event: event(&update, me), stop: stop_press(&update["stopped_message_generation"]) })
}

/// A draft's id is its turn's. The documentation calls it a number, but it is reported to arrive as a string.
fn stop_press(press: &Value) -> Option<StopPress> {
    let id = press["draft_id"].as_i64().or_else(|| press["draft_id"].as_str()?.parse().ok())?;
    Some(StopPress { chat: chat(press)?, turn: TurnId(id) })
}

fn event(update: &Value, me: &Me) -> Option<Event> {
    if let Some(message) = update.get("message") {
        migration(message).or_else(|| incoming(message, me).map(Event::Message))
    } else if let Some(message) = update.get("edited_message") {
        incoming(message, me).map(Event::Edit)
    } else if let Some(query) = update.get("callback_query") {
        tap(query).map(Event::Tap)
    } else {
        reaction(update.get("message_reaction")?).map(Event::Reaction)
    }
}

/// Telegram announces it in both the old chat and the new.
fn migration(message: &Value) -> Option<Event> {
    let here = chat(message)?;
    let other = |key: &str| message[key].as_i64().map(ChatId);
    let leaving = other("migrate_to_chat_id").map(|to| Event::Migrated { from: here, to });
    leaving.or_else(|| other("migrate_from_chat_id").map(|from| Event::Migrated { from, to: here }))
}

fn incoming(message: &Value, me: &Me) -> Option<Incoming> {
    let conversation = conversation(message)?;
    let attachment = content::attachment(message);
    let (text, addressee) = address::read(&content::text(message), &me.username);
    if text.is_empty() && attachment.is_none() {
        return None;
    }
    let replied = replied(message, conversation);
    let is_me = |user: &Value| user["id"] == me.id.0;
    let mentioned = content::entities(message).any(|entity| entity["type"] == "text_mention" && is_me(&entity["user"]));
    let addressed = match addressee {
        Addressee::ThisBot => true,
        Addressee::OtherBot => false,
        Addressee::Unnamed => mentioned || replied.is_some_and(|replied| is_me(&replied["from"])),
    };
    Some(Incoming {
        conversation,
        id: message_id(message)?,
        from: sender(message)?,
        sent_at: Time::from_timestamp(message["date"].as_i64()?, 0)?,
        text,
        forwarded: ["forward_origin", "forward_date", "via_bot"].iter().any(|&key| !message[key].is_null())
            || message["is_automatic_forward"] == true
            || message["contact"]["vcard"].as_str().is_some_and(|card| !card.is_empty()),
        forward: forward_origin(&message["forward_origin"]),
        addressed: addressed || !conversation.chat.is_group(),
        reply_to: quoted(message, replied),
        album: string(&message["media_group_id"]),
        attachment,
    })
}

fn forward_origin(origin: &Value) -> Option<ForwardOrigin> {
    let account = ["sender_user", "sender_chat", "chat"].iter().find_map(|key| origin.get(key)).unwrap_or(origin);
    let mut author = join(account, &["first_name", "last_name", "title", "sender_user_name"], " ");
    if let Some(username) = account["username"].as_str() {
        author += &format!(" (@{username})");
    }
    if let Some(signature) = origin["author_signature"].as_str() {
        author = format!("{signature}, {author}");
    }
    let date = Time::from_timestamp(origin["date"].as_i64()?, 0)?;
    Some(ForwardOrigin { author: clip(&one_line(&author), MAX_AUTHOR_CHARS), date })
}

/// A reply thread has a thread id too, but only a topic has the flag.
fn conversation(message: &Value) -> Option<Conversation> {
    let topic = message["message_thread_id"].as_i64().filter(|&id| id > 1 && message["is_topic_message"] == true);
    Some(Conversation { chat: chat(message)?, topic: topic.map(TopicId) })
}

/// In a topic, whatever answers nothing else is presented as a reply to the topic's opening.
fn replied(message: &Value, conversation: Conversation) -> Option<&Value> {
    message.get("reply_to_message").filter(|replied| {
        let opens_topic = conversation.topic.is_some_and(|topic| replied["message_id"] == topic.0);
        replied.is_object() && !opens_topic && replied["forum_topic_created"].is_null()
    })
}

fn quoted(message: &Value, replied: Option<&Value>) -> Option<Quoted> {
    let source = replied.or_else(|| message.get("external_reply"))?;
    let text = string(&message["quote"]["text"]).unwrap_or_else(|| content::text(source));
    Some(Quoted { id: replied.and_then(message_id), text, attachment: content::attachment(source) })
}

/// A channel or an anonymous admin speaks under the chat's id, which is negative and so nobody's user id.
/// Their `from` is a stand-in account that all of them share.
fn sender(message: &Value) -> Option<Person> {
    let Some(chat) = message.get("sender_chat").filter(|chat| !chat.is_null()) else {
        return person(&message["from"]);
    };
    Some(Person {
        id: UserId(chat["id"].as_i64().filter(|&id| id < 0)?),
        name: string(&chat["title"]).unwrap_or_default(),
        username: string(&chat["username"]),
        language: None,
    })
}

fn person(user: &Value) -> Option<Person> {
    Some(Person {
        id: UserId(user["id"].as_i64().filter(|&id| id > 0)?),
        name: join(user, &["first_name", "last_name"], " "),
        username: string(&user["username"]),
        language: string(&user["language_code"]),
    })
}

/// Needs only the chat and id of the message, which are all that is left of an inaccessible one.
fn tap(query: &Value) -> Option<Tap> {
    Some(Tap {
        query_id: string(&query["id"])?,
        conversation: conversation(&query["message"])?,
        message: message_id(&query["message"])?,
        sent_at: Time::from_timestamp(query["message"]["date"].as_i64().unwrap_or_default(), 0)?,
        from: person(&query["from"])?,
        data: string(&query["data"])?,
    })
}

fn reaction(change: &Value) -> Option<Reaction> {
    Some(Reaction {
        chat: chat(change)?,
        message: message_id(change)?,
        user: person(&change["user"])?.id,
        emoji: items(&change["new_reaction"]).filter_map(|reaction| string(&reaction["emoji"])).collect(),
    })
}

/// Never the terminal's, which carries the owner's rights.
fn chat(message: &Value) -> Option<ChatId> {
    message["chat"]["id"].as_i64().map(ChatId).filter(|&chat| chat != ChatId::TERMINAL)
}

fn message_id(message: &Value) -> Option<MessageId> {
    message["message_id"].as_i64().map(MessageId)
}
