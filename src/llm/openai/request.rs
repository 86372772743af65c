//! The body of a chat completion request.

use std::{borrow::Cow, collections::BTreeMap, ops::Not};

use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    config::ModelSettings,
    llm::{
        history::{AnsweredCall, Entry},
        message::{Image, ToolSpec},
        quirks::{Quirk, Quirks},
        wire::Options,
    },
};

/// What Gemini takes in place of a signature on a call that it did not make.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Value>,
    #[serde(skip_serializing_if = "Not::not")]
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<Value>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    function: Declaration<'a>,
}

#[derive(Serialize)]
struct Declaration<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a Value,
}

#[derive(Default, Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Option<Content<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<ToolUse<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
    #[serde(flatten)]
    as_sent: BTreeMap<&'a str, &'a Value>,
}

impl<'a> Turn<'a> {
    fn saying(role: &'static str, text: &'a str) -> Self {
        Self { role, content: (!text.is_empty()).then_some(Content::Text(text.into())), ..Self::default() }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(Cow<'a, str>),
    Parts(Vec<Part<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text { text: Cow<'a, str> },
    ImageUrl { image_url: ImageUrl<'a> },
}

#[derive(Serialize)]
struct ImageUrl<'a> {
    #[serde(serialize_with = "data_url")]
    url: &'a Image,
}

fn data_url<S: serde::Serializer>(image: &&Image, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("data:{};base64,{}", image.mime, image.base64))
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct ToolUse<'a> {
    id: &'a str,
    function: Invocation<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<Cow<'a, Value>>,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: &'a str,
    arguments: &'a str,
}

pub fn body(
    settings: &ModelSettings,
    system: &str,
    history: &[Entry],
    tools: &[ToolSpec],
    options: &Options,
) -> serde_json::Result<Vec<u8>> {
    let quirks = options.quirks;
    // OpenAI's newer models refuse the old name, while other servers silently ignore the new one.
    let is_openai = settings.base_url.host_str().is_some_and(|host| host.ends_with(".openai.com"));
    let new_name = is_openai != quirks.has(Quirk::OtherLimitName);
    let limit = (!quirks.has(Quirk::NoLimit)).then_some(options.limit);
    let declarations = tools.iter().map(|tool| Declaration {
        name: &tool.name,
        description: &tool.description,
        parameters: &tool.schema,
    });
    let turns = turns(system, history, quirks);
    serde_json::to_vec(&Body {
        model: &settings.name,
        messages: if quirks.has(Quirk::Alternates) { alternate(turns) } else { turns },
        tools: declarations.map(|function| Tool { function }).collect(),
        max_tokens: limit.filter(|_| !new_name),
        max_completion_tokens: limit.filter(|_| new_name),
        temperature: options.temperature,
        response_format: options.schema.map(|(name, schema)| {
            json!({"type": "json_schema", "json_schema": {"name": name, "strict": true, "schema": schema}})
        }),
        stream: options.stream,
        stream_options: (options.stream && !quirks.has(Quirk::NoStreamOptions)).then(|| json!({"include_usage": true})),
    })
}

fn turns<'a>(system: &'a str, history: &'a [Entry], quirks: Quirks) -> Vec<Turn<'a>> {
    let mut turns = Vec::with_capacity(history.len() + 1);
    if !system.trim().is_empty() {
        turns.push(Turn::saying("system", system));
    }
    for entry in history {
        match entry {
            Entry::User { text, images: [] } => turns.push(Turn::saying("user", text)),
            Entry::User { text, images } => {
                let words = (!text.is_empty()).then_some(Part::Text { text: Cow::Borrowed(text) });
                let pictures = images.iter().map(|url| Part::ImageUrl { image_url: ImageUrl { url } });
                let content = Some(Content::Parts(words.into_iter().chain(pictures).collect()));
                turns.push(Turn { role: "user", content, ..Turn::default() });
            }
            Entry::Assistant { text, calls, raw } => {
                let fields = raw.and_then(Value::as_object).into_iter().flatten();
                let as_sent = fields.map(|(key, value)| (key.as_str(), value)).filter(|(key, _)| *key != "tool_calls");
                let uses = calls.iter().enumerate().map(|(at, call)| {
                    tool_use(call, raw.and_then(|raw| raw["tool_calls"][at].get("extra_content")), quirks)
                });
                let (tool_calls, as_sent) = (uses.collect(), as_sent.collect());
                turns.push(Turn { tool_calls, as_sent, ..Turn::saying("assistant", text) });
                for call in calls {
                    turns.push(Turn { tool_call_id: Some(&call.id), ..Turn::saying("tool", call.result) });
                }
            }
        }
    }
    turns
}

fn tool_use<'a>(call: &'a AnsweredCall, extra: Option<&'a Value>, quirks: Quirks) -> ToolUse<'a> {
    let stand_in = || Cow::Owned(json!({"google": {"thought_signature": NO_SIGNATURE}}));
    ToolUse {
        id: &call.id,
        function: Invocation { name: call.name, arguments: call.arguments },
        extra_content: extra.map(Cow::Borrowed).or_else(|| quirks.has(Quirk::WantsSignatures).then(stand_in)),
    }
}

/// Joins neighbours of one role, and puts a reply between a tool's result and the user.
fn alternate(turns: Vec<Turn>) -> Vec<Turn> {
    let mut joined: Vec<Turn> = Vec::with_capacity(turns.len());
    for mut turn in turns {
        if let Some(previous) = joined.pop_if(|previous| previous.role == turn.role && turn.role != "tool") {
            turn.content = match (previous.content, turn.content) {
                (Some(first), Some(second)) => Some(first.followed_by(second)),
                (first, second) => first.or(second),
            };
        } else if turn.role == "user" && joined.last().is_some_and(|previous| previous.role == "tool") {
            joined.push(Turn::saying("assistant", "(interrupted)"));
        }
        joined.push(turn);
    }
    joined
}

impl<'a> Content<'a> {
    fn followed_by(self, next: Self) -> Self {
        match (self, next) {
            (Self::Text(first), Self::Text(second)) => Self::Text(format!("{first}\n\n{second}").into()),
            (first, second) => Self::Parts(first.into_parts().into_iter().chain(second.into_parts()).collect()),
        }
    }

    fn into_parts(self) -> Vec<Part<'a>> {
        match self {
            Self::Text(text) => vec![Part::Text { text }],
            Self::Parts(parts) => parts,
        }
    }
}
