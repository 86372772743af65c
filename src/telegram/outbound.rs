//! Sending and changing messages, and giving up a refused detail so that the words still arrive.

use anyhow::Result;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use teloxide::{
    payloads::{
        AnswerCallbackQuery, EditMessageReplyMarkup, EditMessageText, SendChatAction, SendMessage, SetMessageReaction,
    },
    requests::Payload,
    types::{self as api, InlineKeyboardButton, InlineKeyboardMarkup, ParseMode, ReplyParameters},
};

use super::{
    client::Telegram,
    failure::Failure,
    params::{recipient, shorten},
    reaction,
    render::{Part, render},
};
use crate::domain::{
    conversation::Conversation,
    ids::{ChatId, MessageId, TopicId},
    outgoing::{Button, Keyboard},
};

const GENERAL_TOPIC: TopicId = TopicId(1);
const MAX_TAP_ANSWER: usize = 200;
const BAD_MARKUP: &[&str] = &["entit", "parse", "url", "too long", "empty"];
const LOST_TOPIC: &[&str] = &["thread", "topic"];
const LOST_REPLY: &[&str] = &["replied", "reply message", "reply_message"];

const NO_PREVIEW: api::LinkPreviewOptions = api::LinkPreviewOptions {
    is_disabled: true,
    url: None,
    prefer_small_media: false,
    prefer_large_media: false,
    show_above_text: false,
};

#[derive(Debug, Clone, Default)]
pub struct SendOptions {
    pub keyboard: Keyboard,
    pub silent: bool,
    pub reply_to: Option<MessageId>,
}

#[derive(Deserialize)]
pub(super) struct SentMessage {
    pub message_id: MessageId,
}

/// The details of a message that can be done without.
pub(super) struct OptionalDetails {
    pub markup: bool,
    pub topic: Option<api::ThreadId>,
    pub reply_to: Option<api::MessageId>,
}

impl OptionalDetails {
    pub fn of(to: Conversation) -> Self {
        let topic = to.topic.filter(|&topic| topic != GENERAL_TOPIC).and_then(|topic| i32::try_from(topic.0).ok());
        Self { markup: true, topic: topic.map(|id| api::ThreadId(api::MessageId(id))), reply_to: None }
    }

    pub fn text<'a>(&self, part: &'a Part) -> &'a str {
        if self.markup { &part.html } else { &part.plain }
    }

    fn parse_mode(&self) -> Option<ParseMode> {
        self.markup.then_some(ParseMode::Html)
    }

    /// Drops the detail that Telegram refused, or passes the failure on. Each goes once, so a loop on this ends.
    pub fn drop_refused(&mut self, failure: Failure) -> Result<(), Failure> {
        if self.reply_to.is_some() && failure.refuses(LOST_REPLY) {
            self.reply_to = None;
        } else if self.markup && failure.refuses(BAD_MARKUP) {
            self.markup = false;
        } else if self.topic.is_some() && failure.refuses(LOST_TOPIC) {
            self.topic = None;
        } else {
            return Err(failure);
        }
        tracing::debug!(%failure, "sending a simpler message");
        Ok(())
    }
}

impl Telegram {
    /// Refused markup goes again as plain text, and a message for a closed or deleted topic goes to its chat.
    pub async fn send(&self, to: Conversation, part: &Part, options: &SendOptions) -> Result<MessageId, Failure> {
        let mut details =
            OptionalDetails { reply_to: options.reply_to.and_then(|id| number(id).ok()), ..OptionalDetails::of(to) };
        loop {
            let mut request = SendMessage::new(recipient(to.chat), details.text(part));
            request.parse_mode = details.parse_mode();
            request.message_thread_id = details.topic;
            request.reply_parameters =
                details.reply_to.map(|id| ReplyParameters::new(id).allow_sending_without_reply());
            request.link_preview_options = Some(NO_PREVIEW);
            request.disable_notification = options.silent.then_some(true);
            request.reply_markup = buttons(&options.keyboard).map(Into::into);
            match self.transport.call(&request).await {
                Ok(SentMessage { message_id }) => return Ok(message_id),
                Err(failure) => details.drop_refused(failure)?,
            }
        }
    }

    /// Replaces a message's text and buttons.
    pub async fn edit(
        &self,
        chat: ChatId,
        message: MessageId,
        part: &Part,
        keyboard: &Keyboard,
    ) -> Result<(), Failure> {
        let mut details = OptionalDetails::of(Conversation::of(chat));
        loop {
            let mut request = EditMessageText::new(recipient(chat), number(message)?, details.text(part));
            request.parse_mode = details.parse_mode();
            request.link_preview_options = Some(NO_PREVIEW);
            request.reply_markup = buttons(keyboard);
            match self.call_idempotent(&request).await {
                Ok(()) => return Ok(()),
                Err(failure) => details.drop_refused(failure)?,
            }
        }
    }

    /// An empty keyboard removes the buttons.
    pub async fn set_keyboard(&self, chat: ChatId, message: MessageId, keyboard: &Keyboard) -> Result<(), Failure> {
        let mut request = EditMessageReplyMarkup::new(recipient(chat), number(message)?);
        request.reply_markup = buttons(keyboard);
        self.call_idempotent(&request).await
    }

    pub async fn delete(&self, chat: ChatId, message: MessageId) -> Result<(), Failure> {
        self.call_idempotent(&teloxide::payloads::DeleteMessage::new(recipient(chat), number(message)?)).await
    }

    /// An empty `emoji` takes the bot's reaction back.
    pub async fn react(&self, chat: ChatId, message: MessageId, emoji: &str) -> Result<(), Failure> {
        let emoji = Some(reaction::bare(emoji)).filter(|emoji| !emoji.is_empty());
        let mut request = SetMessageReaction::new(recipient(chat), number(message)?);
        request.reaction = Some(emoji.into_iter().map(|emoji| api::ReactionType::Emoji { emoji }).collect());
        self.call_idempotent(&request).await
    }

    /// Shows "typing" for about five seconds.
    pub async fn typing(&self, to: Conversation) -> Result<(), Failure> {
        let mut request = SendChatAction::new(recipient(to.chat), api::ChatAction::Typing);
        request.message_thread_id = OptionalDetails::of(to).topic;
        self.call_idempotent(&request).await
    }

    /// Stops a button's spinner, with a brief notice if there is a text.
    pub async fn answer_tap(&self, query_id: &str, text: Option<&str>) -> Result<(), Failure> {
        let mut request = AnswerCallbackQuery::new(api::CallbackQueryId(query_id.to_owned()));
        request.text = text.map(|text| shorten(text, MAX_TAP_ANSWER));
        self.call_idempotent(&request).await
    }

    /// Previews a reply that is being written; of a long one, the last part. Only in a DM, and `draft_id` is not 0.
    pub async fn draft(&self, to: Conversation, draft_id: i64, markdown: &str) -> Result<(), Failure> {
        let part = render(markdown).pop().unwrap_or_default();
        let mut details = OptionalDetails::of(to);
        loop {
            let request = SendMessageDraft {
                chat_id: to.chat,
                message_thread_id: details.topic,
                draft_id,
                text: details.text(&part),
                parse_mode: details.parse_mode(),
                can_stop: true,
            };
            match self.call_idempotent(&request).await {
                Ok(()) => return Ok(()),
                // An older server answers a method it doesn't know as it does a malformed token.
                Err(Failure::Unauthorized) => return Err(Failure::Refused("drafts are not available".into())),
                Err(failure) => details.drop_refused(failure)?,
            }
        }
    }

    /// A call with no answer to read, which has also succeeded if things already were as asked.
    async fn call_idempotent<P: Payload + Serialize>(&self, request: &P) -> Result<(), Failure> {
        match self.transport.call::<_, IgnoredAny>(request).await {
            Err(failure) if !failure.refuses(&["not modified"]) => Err(failure),
            _ => Ok(()),
        }
    }
}

/// Newer than teloxide.
#[derive(Serialize)]
struct SendMessageDraft<'a> {
    chat_id: ChatId,
    #[serde(skip_serializing_if = "Option::is_none")]
    message_thread_id: Option<api::ThreadId>,
    draft_id: i64,
    text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    parse_mode: Option<ParseMode>,
    /// Adds a stop button. Android lets nothing be sent while a draft is shown, so `/stop` can't be typed there.
    can_stop: bool,
}

impl Payload for SendMessageDraft<'_> {
    type Output = api::True;
    const NAME: &'static str = "SendMessageDraft";
}

fn number(message: MessageId) -> Result<api::MessageId, Failure> {
    i32::try_from(message.0).map(api::MessageId).map_err(|_| Failure::Refused(format!("there is no message {message}")))
}

fn buttons(keyboard: &Keyboard) -> Option<InlineKeyboardMarkup> {
    let button = |button: &Button| InlineKeyboardButton::callback(&button.label, &button.data);
    let rows = keyboard.iter().filter(|row| !row.is_empty()).map(|row| row.iter().map(button));
    Some(InlineKeyboardMarkup::new(rows)).filter(|markup| !markup.inline_keyboard.is_empty())
}
