//! What the two wires have in common: the call that goes out and the answer that comes back.

use serde_json::Value;
use tokio::sync::watch;

use super::{
    failure::Failure,
    message::{Message, Request, ToolCall, Usage},
    quirks::{Quirk, Quirks},
};

/// Low enough for steady verdicts, and not zero, so that a second try can differ.
const STRUCTURED_TEMPERATURE: f32 = 0.2;
/// The output limit of the smallest hosted models.
const LOWER_LIMIT: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub request: Request<'a>,
    pub purpose: Purpose<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    Reply,
    Stream(&'a watch::Sender<String>),
    Structured { name: &'a str, schema: &'a Value },
    Check,
}

impl<'a> Call<'a> {
    pub fn has_images(&self) -> bool {
        self.request
            .messages
            .iter()
            .any(|message| matches!(message, Message::User { images, .. } if !images.is_empty()))
    }

    /// Whether `quirk` concerns this call at all.
    pub fn is_changed_by(&self, quirk: Quirk) -> bool {
        let has_raw = |message: &Message| matches!(message, Message::Assistant(reply) if reply.raw.is_some());
        match quirk {
            Quirk::NoTemperature | Quirk::NoSchema => matches!(self.purpose, Purpose::Structured { .. }),
            Quirk::NoStream | Quirk::NoStreamOptions => matches!(self.purpose, Purpose::Stream(_)),
            Quirk::NoTools => !self.request.tools.is_empty(),
            Quirk::NoThinking | Quirk::NoPastThinking => self.request.messages.iter().any(has_raw),
            _ => true,
        }
    }

    pub fn options(&self, reply_tokens: usize, reply_temperature: Option<f32>, quirks: Quirks) -> Options<'a> {
        let limit = match self.purpose {
            Purpose::Check => 16,
            _ if quirks.has(Quirk::LowerLimit) => reply_tokens.min(LOWER_LIMIT),
            _ => reply_tokens,
        };
        let schema = match self.purpose {
            Purpose::Structured { name, schema } => Some((name, schema)),
            _ => None,
        };
        Options {
            limit,
            stream: matches!(self.purpose, Purpose::Stream(_)) && !quirks.has(Quirk::NoStream),
            temperature: match schema {
                Some(_) => (!quirks.has(Quirk::NoTemperature)).then_some(STRUCTURED_TEMPERATURE),
                None => reply_temperature,
            },
            schema: schema.filter(|_| !quirks.has(Quirk::NoSchema)),
            // A write to the cache costs extra, and a single question is never read from it again.
            cache: matches!(self.purpose, Purpose::Reply | Purpose::Stream(_)) && !quirks.has(Quirk::NoCacheMarks),
            quirks,
        }
    }
}

/// A call's parameters, fitted to one server.
pub(super) struct Options<'a> {
    pub limit: usize,
    pub stream: bool,
    pub temperature: Option<f32>,
    pub schema: Option<(&'a str, &'a Value)>,
    pub cache: bool,
    pub quirks: Quirks,
}

/// An answer as the server gave it.
#[derive(Default)]
pub(super) struct Answer {
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub raw: Option<Value>,
    /// Why the model stopped, in the provider's word.
    pub stop: String,
    pub cut_off: bool,
    pub usage: Usage,
}

/// Collects one answer, from a whole body or from the events of a stream.
pub(super) trait Reader: Default {
    fn body(&mut self, body: Value) -> Result<(), Failure>;
    fn event(&mut self, event: Value) -> Result<(), Failure>;
    fn text(&self) -> &str;
    /// The model has said why it stopped, so nothing of the reply is missing.
    fn is_complete(&self) -> bool;
    fn finish(self) -> Answer;
}

pub(super) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Takes a field out of a value of any shape.
pub(super) fn take(value: &mut Value, key: &str) -> Value {
    value.get_mut(key).map(Value::take).unwrap_or_default()
}

pub(super) fn items(value: Value) -> Vec<Value> {
    if let Value::Array(items) = value { items } else { Vec::new() }
}

/// A count of tokens, kept small enough that no sum of them overflows.
pub(super) fn count(value: &Value) -> u64 {
    value.as_u64().filter(|count| u32::try_from(*count).is_ok()).unwrap_or(0)
}

/// Adds a streamed piece to a text field.
pub(super) fn append(fields: &mut serde_json::Map<String, Value>, key: &str, piece: &str) {
    match fields.get_mut(key) {
        Some(Value::String(text)) => text.push_str(piece),
        _ => drop(fields.insert(key.into(), piece.into())),
    }
}
