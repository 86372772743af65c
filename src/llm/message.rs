//! What is said to and by a model, in a form that belongs to no provider.
//!
//! These values are stored as JSON, so a field may be added with a default but never renamed.

use std::{
    hash::{Hash, Hasher},
    ops::{AddAssign, Not},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::text::estimate_tokens;
use crate::{
    config::{ModelSettings, Provider},
    text::is_blank,
};

/// The role markers around a message or a call.
const FRAME_TOKENS: usize = 4;
/// Providers scale a picture down to about this.
const IMAGE_TOKENS: usize = 1600;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "lowercase")]
pub enum Message {
    User {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    Assistant(Reply),
    Tool {
        call_id: String,
        text: String,
        #[serde(default, skip_serializing_if = "Not::not")]
        failed: bool,
    },
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { text: text.into(), images: Vec::new() }
    }

    pub fn assistant(text: impl Into<String>) -> Self {
        Self::Assistant(Reply { text: text.into(), ..Reply::default() })
    }

    /// An estimate that errs high.
    pub fn tokens(&self) -> usize {
        FRAME_TOKENS
            + match self {
                Self::User { text, images } => estimate_tokens(text) + images.len() * IMAGE_TOKENS,
                Self::Assistant(reply) => reply.tokens(),
                Self::Tool { text, .. } => estimate_tokens(text),
            }
    }
}

#[derive(Debug, Clone, PartialEq, Hash, Serialize, Deserialize)]
pub struct Image {
    pub mime: String,
    pub base64: String,
}

impl Image {
    pub(super) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.mime, self.base64)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    /// Without the model's thinking.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    /// The model ran into its output limit.
    #[serde(skip_serializing_if = "Not::not")]
    pub cut_off: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw: Option<Raw>,
}

impl Reply {
    pub(super) fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.text.chars().all(is_blank)
    }

    pub(super) fn tokens(&self) -> usize {
        let call = |call: &ToolCall| FRAME_TOKENS + estimate_tokens(&call.name) + estimate_tokens(&call.arguments);
        let raw = self.raw.as_ref().map_or(0, |raw| json_tokens(&raw.parts));
        estimate_tokens(&self.text) + self.calls.iter().map(call).sum::<usize>() + raw
    }
}

/// Thinking and signatures, which only the model that wrote them accepts back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Raw {
    pub provider: Provider,
    pub model: String,
    pub parts: Value,
    /// The hash of the request that they answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt_hash: Option<u32>,
}

impl Hash for Raw {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.parts.hash(hasher);
    }
}

impl Raw {
    pub(super) fn is_from(&self, settings: &ModelSettings) -> bool {
        self.provider == settings.provider && self.model == settings.name
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Never empty, and unique in its reply.
    pub id: String,
    pub name: String,
    /// JSON as the model wrote it, so perhaps broken.
    pub arguments: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

impl ToolSpec {
    /// An estimate that errs high.
    pub fn tokens(&self) -> usize {
        FRAME_TOKENS + estimate_tokens(&self.name) + estimate_tokens(&self.description) + json_tokens(&self.schema)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Cached tokens included.
    pub input: u64,
    pub output: u64,
    /// The part of the input that the server read from its cache.
    #[serde(default)]
    pub cached: u64,
    /// In millionths of a dollar; zero unless the server reports it.
    #[serde(default)]
    pub cost: u64,
}

impl Usage {
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cached = self.cached.saturating_add(other.cached);
        self.cost = self.cost.saturating_add(other.cost);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Request<'a> {
    pub system: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
}

impl Request<'_> {
    /// An estimate that errs high.
    pub fn tokens(&self) -> usize {
        estimate_tokens(self.system)
            + self.messages.iter().map(Message::tokens).sum::<usize>()
            + self.tools.iter().map(ToolSpec::tokens).sum::<usize>()
    }

    pub(super) fn has_images(&self) -> bool {
        self.messages.iter().any(|message| matches!(message, Message::User { images, .. } if !images.is_empty()))
    }

    /// Whether it ends on the results of calls, of which at least one worked.
    pub(super) fn follows_successful_call(&self) -> bool {
        let mut results = self.messages.iter().rev().take_while(|message| matches!(message, Message::Tool { .. }));
        results.any(|result| matches!(result, Message::Tool { failed: false, .. }))
    }

    /// Without as many of its oldest turns as it takes to fit. The last turn always stays.
    pub(super) fn within(self, tokens: usize) -> Self {
        let (mut total, mut start) = (self.tokens(), 0);
        for (nth, message) in self.messages.iter().enumerate() {
            if matches!(message, Message::User { .. }) {
                start = nth;
                if total <= tokens {
                    break;
                }
            }
            total -= message.tokens();
        }
        Self { messages: &self.messages[start..], ..self }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Completion {
    pub reply: Reply,
    pub usage: Usage,
    /// The main model's error, when the fallback answered.
    pub fallback_cause: Option<String>,
}

fn json_tokens(value: &Value) -> usize {
    match value {
        Value::String(text) => estimate_tokens(text),
        Value::Array(items) => items.iter().map(|item| 1 + json_tokens(item)).sum(),
        Value::Object(fields) => fields.iter().map(|(key, field)| 1 + estimate_tokens(key) + json_tokens(field)).sum(),
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_form_is_stable() {
        let stored = concat!(
            r#"[{"role":"user","text":"Hi"},"#,
            r#"{"role":"user","text":"","images":[{"mime":"image/png","base64":"AA=="}]},"#,
            r#"{"role":"assistant","calls":[{"id":"a","name":"look","arguments":"{"}],"cut_off":true,"#,
            r#""raw":{"provider":"openai","model":"m","parts":{"reasoning":"hm"}}},"#,
            r#"{"role":"tool","call_id":"a","text":"error: cut","failed":true},"#,
            r#"{"role":"assistant","text":"Hello"}]"#
        );
        let messages: Vec<Message> = serde_json::from_str(stored).unwrap();
        assert_eq!((&messages[0], &messages[4]), (&Message::user("Hi"), &Message::assistant("Hello")));
        assert_eq!(serde_json::to_string(&messages).unwrap(), stored);
    }
}
