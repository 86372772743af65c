//! A request that the fake model received, read the same way for all wires.

use std::collections::HashSet;

use axum::http::HeaderMap;
use examen::config::Provider;
use serde_json::Value;

#[derive(Debug, Clone)]
pub struct ModelRequest {
    pub provider: Provider,
    pub headers: HeaderMap,
    pub body: Value,
    parts: Vec<Part>,
}

#[derive(Debug, Clone)]
enum Part {
    System(String),
    User(String),
    Assistant { text: String, calls: Vec<Call> },
    Result { id: String, text: String },
}

#[derive(Debug, Clone)]
struct Call {
    id: String,
    name: String,
    arguments: Value,
}

impl ModelRequest {
    pub(super) fn new(provider: Provider, headers: HeaderMap, body: Value) -> Self {
        let mut parts =
            Vec::from_iter(body.get("system").or(body.get("instructions")).map(|system| Part::System(words(system))));
        for item in list(&body["input"]) {
            let (id, text) = (string(&item["call_id"]), words(&item["content"]));
            match string(&item["type"]).as_str() {
                "message" if item["role"] == "user" => parts.push(Part::User(text)),
                "message" => parts.push(Part::Assistant { text, calls: Vec::new() }),
                "function_call" => match parts.last_mut() {
                    Some(Part::Assistant { calls, .. }) => calls.push(Call { id, ..Call::read(item) }),
                    _ => parts.push(Part::Assistant { text, calls: vec![Call { id, ..Call::read(item) }] }),
                },
                "function_call_output" => parts.push(Part::Result { id, text: string(&item["output"]) }),
                _ => {}
            }
        }
        for message in list(&body["messages"]) {
            let content = &message["content"];
            let blocks = |kind: &'static str| list(content).iter().filter(move |block| block["type"] == kind);
            let text = words(content);
            match string(&message["role"]).as_str() {
                "system" | "developer" => parts.push(Part::System(text)),
                "tool" => parts.push(Part::Result { id: string(&message["tool_call_id"]), text }),
                "assistant" => {
                    let calls = list(&message["tool_calls"]).iter().chain(blocks("tool_use")).map(Call::read);
                    parts.push(Part::Assistant { text, calls: calls.collect() });
                }
                _ => {
                    let result = |block: &Value| Part::Result {
                        id: string(&block["tool_use_id"]),
                        text: words(&block["content"]),
                    };
                    parts.extend(blocks("tool_result").map(result));
                    if content.is_string() || blocks("tool_result").count() < list(content).len() {
                        parts.push(Part::User(text));
                    }
                }
            }
        }
        Self { provider, headers, body, parts }
    }

    pub fn system(&self) -> String {
        lines(self.parts.iter().filter(|part| matches!(part, Part::System(_))))
    }

    /// The system prompt, all that was said, and the results of tools.
    pub fn text(&self) -> String {
        lines(self.parts.iter())
    }

    /// The user's text in the current turn.
    pub fn asked(&self) -> String {
        lines(self.turn().iter().filter(|part| matches!(part, Part::User(_))))
    }

    /// The tools that the model may call.
    pub fn tool_names(&self) -> Vec<String> {
        let tools = list(&self.body["tools"]).iter().filter(|_| self.body["tool_choice"]["type"] != "none");
        tools.map(|tool| string(&tool.get("function").unwrap_or(tool)["name"])).collect()
    }

    /// Each tool's name with its result, oldest first.
    pub fn tool_results(&self) -> Vec<(String, String)> {
        let (mut open, mut results): (&[Call], _) = (&[], Vec::new());
        for part in &self.parts {
            match part {
                Part::Assistant { calls, .. } => open = calls,
                Part::Result { id, text } => {
                    results
                        .extend(open.iter().find(|call| call.id == *id).map(|call| (call.name.clone(), text.clone())));
                }
                _ => {}
            }
        }
        results
    }

    /// The name and the schema of a structured call.
    pub fn schema(&self) -> Option<(&str, &Value)> {
        let (named, titled) = (&self.body["response_format"]["json_schema"], &self.body["output_config"]["format"]);
        let named = if self.is_responses() { &self.body["text"]["format"] } else { named };
        let titled = titled["schema"]["title"].as_str().zip(titled.get("schema"));
        named["name"].as_str().zip(named.get("schema")).or(titled)
    }

    pub fn is_responses(&self) -> bool {
        self.body.get("input").is_some()
    }

    pub fn is_streamed(&self) -> bool {
        self.body["stream"] == true
    }

    /// What came after the assistant last finished speaking.
    fn turn(&self) -> &[Part] {
        let ends_turn = |part: &Part| matches!(part, Part::Assistant { calls, .. } if calls.is_empty());
        self.parts.rsplit(ends_turn).next().unwrap_or_default()
    }

    /// How often the model has replied since the user said `trigger` in this turn, plainly or escaped as XML.
    pub fn replies_since(&self, trigger: &str) -> Option<usize> {
        let entities =
            [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&#39;", "'"), ("&amp;", "&")];
        let holds = |text: &str| {
            let plain = entities.iter().fold(text.to_owned(), |text, (entity, letter)| text.replace(entity, letter));
            text.contains(trigger) || plain.contains(trigger)
        };
        let began = self.turn().iter().position(|part| matches!(part, Part::User(text) if holds(text)))?;
        Some(self.turn()[began..].iter().filter(|part| matches!(part, Part::Assistant { .. })).count())
    }

    /// Why a real provider would refuse this request.
    pub(super) fn fault(&self) -> Option<&'static str> {
        let (mut open, mut seen) = (HashSet::new(), HashSet::new());
        for part in &self.parts {
            match part {
                Part::Result { id, .. } if open.remove(id) => {}
                Part::Result { .. } => return Some("a result answers no call"),
                _ if !open.is_empty() => return Some("a call has no result"),
                Part::Assistant { text, calls } if calls.is_empty() && text.trim().is_empty() => {
                    return Some("an assistant message is empty");
                }
                Part::Assistant { calls, .. } => {
                    for call in calls {
                        if call.id.is_empty() || !seen.insert(&call.id) || !call.arguments.is_object() {
                            return Some("a call has a repeated id or broken arguments");
                        }
                        open.insert(&call.id);
                    }
                }
                _ => {}
            }
        }
        if !open.is_empty() {
            return Some("a call has no result");
        }
        let is_lax = list(&self.body["tools"]).iter().all(|tool| tool["strict"] == false);
        if self.is_responses() && !(is_lax && self.body["store"] == false) {
            return Some("the talk would be stored, or a tool made strict");
        }
        (self.provider == Provider::Anthropic).then(|| self.anthropic_fault()).flatten()
    }

    fn anthropic_fault(&self) -> Option<&'static str> {
        let messages = list(&self.body["messages"]);
        let blocks = || messages.iter().flat_map(|message| list(&message["content"]));
        let uses = || blocks().filter(|block| block["type"] == "tool_use");
        let roles = ["user", "assistant"].into_iter().cycle();
        let plain = |id: String| id.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
        let rules = [
            (self.headers.contains_key("anthropic-version"), "the version header is missing"),
            (self.body["max_tokens"].is_u64(), "the output limit is missing"),
            (messages.iter().zip(roles).all(|(message, role)| message["role"] == role), "the roles are out of turn"),
            (messages.len() % 2 == 1, "the last message is not the user's"),
            (blocks().all(|block| block["type"] != "text" || !string(&block["text"]).trim().is_empty()), "blank text"),
            (uses().all(|block| plain(string(&block["id"]))), "an id has odd characters"),
            (uses().count() == 0 || self.body["tools"].is_array(), "there are calls but no declarations"),
        ];
        rules.into_iter().find(|(kept, _)| !kept).map(|(_, fault)| fault)
    }
}

impl Call {
    fn read(call: &Value) -> Self {
        let function = call.get("function").unwrap_or(call);
        let parsed = || serde_json::from_str(&string(&function["arguments"])).unwrap_or_default();
        let arguments = call.get("input").cloned().unwrap_or_else(parsed);
        Self { id: string(&call["id"]), name: string(&function["name"]), arguments }
    }
}

fn lines<'a>(parts: impl Iterator<Item = &'a Part>) -> String {
    let texts = parts.map(|part| match part {
        Part::System(text) | Part::User(text) | Part::Assistant { text, .. } | Part::Result { text, .. } => &**text,
    });
    texts.collect::<Vec<_>>().join("\n")
}

fn words(content: &Value) -> String {
    let texts = list(content).iter().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(texts).collect::<Vec<_>>().join("\n")
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}
