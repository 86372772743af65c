//! Tool calls that a model printed in its text, as local models do when their server misses the format.
//!
//! What can be read becomes a call. What can't becomes a call with broken arguments, whose error asks the model
//! for it again. A reply that explains such a format, or quotes a call from a page or a message, stays text.

use serde_json::{Deserializer, Map, Value};

use super::message::{Message, Request, ToolCall, ToolSpec};
use crate::text::one_line;

/// How Hermes and Qwen, Mistral and Llama begin a call.
const OPENING_TAGS: [&str; 4] = ["<tool_call>", "[TOOL_CALLS]", "<|python_tag|>", "<function="];
const CLOSING_TAGS: [&str; 6] = ["</function>", "</tool_call>", "<|eom_id|>", "<|eot_id|>", ";", ","];
const FENCE: &str = "```";
/// Where the question or the reply has one of these, JSON beside prose is shown and not run.
const EXPLAINING_WORDS: [&str; 11] = [
    "json",
    "format",
    "example",
    "e.g.",
    "look like",
    "looks like",
    "tool call",
    "tool_call",
    "function call",
    "формат",
    "пример",
];
/// Each try may read to the end of the text.
const MAX_STARTS: usize = 64;

/// The text around the calls, and the calls, without ids.
pub(super) fn extract(text: &str, Request { messages, tools, .. }: Request) -> Option<(String, Vec<ToolCall>)> {
    starts(text, tools).next()?;
    let (mut asked, mut heard) = ("", String::new());
    for message in messages {
        if let Message::User { text, .. } = message {
            asked = text;
        }
        if let Message::User { text, .. } | Message::Tool { text, .. } = message {
            heard += &one_line(text);
        }
    }
    let (mut speech, mut calls, mut done) = (String::new(), Vec::new(), 0);
    for start in starts(text, tools).take(MAX_STARTS) {
        let Some(before) = text.get(done..start) else { continue };
        let Some((found, after)) = calls_at(text.get(start..)?, tools) else { continue };
        let is_first = before.trim().is_empty();
        let is_offered = found.iter().all(|call| tools.iter().any(|tool| tool.name == call.name));
        let ends_line = after.lines().next().is_none_or(|rest| rest.trim().is_empty());
        let is_meant = match is_tagged(text.get(start..)?) {
            true => is_first || is_offered && ends_line && (after.trim().is_empty() || !explains(&[before, after])),
            false => {
                is_offered && (is_first && after.trim().is_empty() || ends_line && !explains(&[asked, before, after]))
            }
        };
        let printed = text.get(start..text.len() - after.len())?;
        let printed = if printed.starts_with(FENCE) { printed.split_once('\n')?.1 } else { printed };
        if is_meant && !heard.contains(&one_line(printed.trim_end_matches('`'))) {
            speech += before;
            calls.extend(found);
            done = text.len() - after.len();
        }
    }
    (!calls.is_empty()).then(|| ((speech + text.get(done..).unwrap_or_default()).trim().to_owned(), calls))
}

/// The part of an unfinished reply that can't turn out to be a call.
pub(super) fn before_any<'a>(text: &'a str, tools: &[ToolSpec]) -> &'a str {
    starts(text, tools).next().and_then(|start| text.get(..start)).map_or(text, str::trim_end)
}

fn explains(texts: &[&str]) -> bool {
    texts.iter().map(|text| text.to_lowercase()).any(|text| EXPLAINING_WORDS.iter().any(|word| text.contains(word)))
}

fn is_tagged(text: &str) -> bool {
    OPENING_TAGS.iter().any(|tag| text.starts_with(tag))
}

/// Whether `text` begins with `start`, or ends before that is known.
fn may_begin(text: &str, start: &str) -> bool {
    text.starts_with(start) || start.starts_with(text)
}

/// Where a call may begin: at a tag outside code, at JSON or a fence that opens a line, or at the reply's first word.
fn starts(text: &str, tools: &[ToolSpec]) -> impl Iterator<Item = usize> {
    let may_be_tag = |text: &str| OPENING_TAGS.iter().any(|tag| may_begin(text, tag));
    let may_be_json = |text: &str| may_begin(text.strip_prefix('[').unwrap_or(text).trim_start(), "{");
    let unbracketed = text.strip_prefix('[').unwrap_or(text);
    let is_python = tools.iter().any(|tool| may_begin(unbracketed, &format!("{}(", tool.name)));
    let (mut in_fence, mut in_code, mut opens_line) = (false, false, true);
    let is_start = move |&(at, c): &(usize, char)| {
        let rest = text.get(at..).unwrap_or_default();
        let is_first_on_line = opens_line;
        opens_line = c == '\n' || opens_line && c.is_whitespace();
        in_code = c != '\n' && in_code != (c == '`');
        match c {
            _ if tools.is_empty() => false,
            '`' if is_first_on_line && may_begin(rest, FENCE) => {
                in_fence = !in_fence;
                let code = rest.split_once('\n').map_or("", |(_, code)| code.trim_start());
                in_fence && (may_be_tag(code) || may_be_json(code))
            }
            '<' | '[' | '{' if !in_fence && !in_code && (may_be_tag(rest) || is_first_on_line && may_be_json(rest)) => {
                true
            }
            _ => at == 0 && is_python,
        }
    };
    text.char_indices().filter(is_start).map(|(at, _)| at)
}

/// The calls that `text` begins with, and what follows them.
fn calls_at<'a>(text: &'a str, tools: &[ToolSpec]) -> Option<(Vec<ToolCall>, &'a str)> {
    let is_fenced = text.starts_with(FENCE);
    let mut rest = if is_fenced { text.split_once('\n')?.1 } else { text };
    let mut calls = Vec::new();
    while let Some((found, after)) = parsed(rest.trim_start(), tools) {
        calls.extend(found);
        rest = CLOSING_TAGS.iter().fold(after, |rest, tag| rest.trim_start().strip_prefix(tag).unwrap_or(rest));
    }
    if calls.is_empty() {
        let ends = if is_fenced { FENCE } else { "</tool_call>" };
        let (body, after) = rest.split_once(ends).unwrap_or((rest, ""));
        return Some((vec![broken(body.trim(), tools)?], after));
    }
    Some((calls, if is_fenced { rest.trim_start().strip_prefix(FENCE).unwrap_or(rest) } else { rest }))
}

fn without_tag(text: &str) -> &str {
    OPENING_TAGS.iter().fold(text, |text, tag| text.strip_prefix(tag).unwrap_or(text).trim_start())
}

fn leading_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c)).unwrap_or(text.len()))
}

fn leading_json(text: &str) -> Option<(Value, &str)> {
    let mut values = Deserializer::from_str(text).into_iter::<Value>();
    Some((values.next()?.ok()?, text.get(values.byte_offset()..)?))
}

fn call(name: &str, arguments: String) -> ToolCall {
    ToolCall { id: String::new(), name: name.to_owned(), arguments }
}

fn parsed<'a>(text: &'a str, tools: &[ToolSpec]) -> Option<(Vec<ToolCall>, &'a str)> {
    let (name, rest) = leading_name(without_tag(text));
    if name.is_empty() {
        let (json, after) = leading_json(rest)?;
        let list = json.get("tool_calls").unwrap_or(&json);
        let list = list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice);
        let calls = list.iter().map(from_json).collect::<Option<Vec<_>>>()?;
        return (!calls.is_empty()).then_some((calls, after));
    }
    let rest = rest.strip_prefix('>').or(rest.strip_prefix("[ARGS]")).unwrap_or(rest).trim_start();
    let (arguments, after) = leading_json(rest).or_else(|| parameter_tags(rest, name, tools))?;
    (is_tagged(text) && arguments.is_object()).then(|| (vec![call(name, arguments.to_string())], after))
}

fn from_json(json: &Value) -> Option<ToolCall> {
    let json = json.get("function").filter(|function| function.is_object()).unwrap_or(json);
    let name = ["name", "tool", "function"].iter().find_map(|key| json[key].as_str())?;
    let arguments = match ["arguments", "parameters", "args", "input"].iter().find_map(|key| json.get(key)) {
        // That is a tool's definition.
        _ if json.get("description").is_some() => return None,
        Some(Value::String(encoded)) => encoded.clone(),
        Some(arguments) => arguments.to_string(),
        None => (json.as_object()?.len() == 1).then(String::new)?,
    };
    Some(call(name, arguments))
}

/// Qwen's `<parameter=city>Oslo</parameter>`. Only the tool's schema says whether `7` is a number or a text.
fn parameter_tags<'a>(mut text: &'a str, tool: &str, tools: &[ToolSpec]) -> Option<(Value, &'a str)> {
    let schema = tools.iter().find(|spec| spec.name == tool).map_or(&Value::Null, |spec| &spec.schema);
    let mut arguments = Map::new();
    while let Some(parameter) = text.strip_prefix("<parameter=") {
        let (key, rest) = parameter.split_once('>')?;
        let (value, rest) = rest.split_once("</parameter>")?;
        let is_text = schema["properties"][key]["type"].to_string().contains("string");
        let typed = serde_json::from_str(value).ok().filter(|_| !is_text);
        arguments.insert(key.to_owned(), typed.unwrap_or_else(|| value.trim().into()));
        text = rest.trim_start();
    }
    text.starts_with("</function>").then(|| (arguments.into(), text))
}

/// What was meant as a call of an offered tool, but is cut off, malformed or in a form that isn't read here.
fn broken(text: &str, tools: &[ToolSpec]) -> Option<ToolCall> {
    let body = without_tag(text);
    let (first, rest) = leading_name(body.trim_start_matches('['));
    let is_json = first.is_empty() && rest.trim_start().starts_with('{');
    let is_named = |tool: &&ToolSpec| match is_json {
        true => body.contains(&tool.name) && ["arguments", "parameters"].iter().any(|key| body.contains(key)),
        false => first == tool.name && (is_tagged(text) || rest.starts_with('(') && rest.ends_with([')', ']'])),
    };
    if is_json && !is_tagged(text) && leading_json(body).is_some() {
        return None;
    }
    let name = tools.iter().filter(is_named).map(|tool| tool.name.as_str()).max_by_key(|name| name.len());
    // With its tag, the text can't pass for valid arguments.
    Some(call(name.or((is_json && is_tagged(text)).then_some("unknown"))?, text.to_owned()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::domain::seeded;

    const JSON: &str = r#"{"name": "weather", "arguments": {"city": "7", "days": 2}}"#;
    const ARGUMENTS: &str = r#"{"city":"7","days":2}"#;

    fn tools() -> [ToolSpec; 1] {
        let schema = json!({"properties": {"city": {"type": "string"}, "days": {"type": "integer"}}});
        [ToolSpec { name: "weather".into(), description: String::new(), schema }]
    }

    fn read(text: &str, asked: &str) -> Option<(String, Vec<ToolCall>)> {
        extract(text, Request { system: "", messages: &[Message::user(asked)], tools: &tools() })
    }

    fn forms() -> Vec<String> {
        vec![
            format!("<tool_call>\n{JSON}\n</tool_call>"),
            format!("<tool_call>{JSON}"),
            format!("[TOOL_CALLS] [{JSON}]"),
            format!("[TOOL_CALLS]weather[ARGS]{ARGUMENTS}"),
            format!("<|python_tag|>{}<|eom_id|>", JSON.replace("arguments", "parameters")),
            format!("<function=weather>{ARGUMENTS}</function>"),
            "<tool_call>\n<function=weather>\n<parameter=city>\n7\n</parameter>\n<parameter=days>2</parameter>\n</function>\n</tool_call>".into(),
            JSON.into(),
            format!("```json\n{JSON}\n```"),
            format!("```\n<tool_call>{JSON}</tool_call>\n```"),
            json!({"tool_calls": [{"function": {"name": "weather", "arguments": ARGUMENTS}}]}).to_string(),
        ]
    }

    #[test]
    fn each_form_is_a_call_and_no_draft_shows_any_of_it() {
        for (form, words) in forms().iter().flat_map(|form| [(form, ""), (form, "One moment.")]) {
            let text = format!("{words}\n{form}").trim().to_owned();
            let expected = (words.to_owned(), vec![call("weather", ARGUMENTS.into())]);
            assert_eq!(read(&text, "Rain?"), Some(expected), "{text}");
            for end in 0..=text.len() {
                let draft = before_any(text.get(..end).unwrap(), &tools());
                assert!(words.starts_with(draft.trim_end()), "{draft}");
            }
        }
    }

    #[test]
    fn several_calls_are_all_taken() {
        let text = format!("Both. <tool_call>{JSON}</tool_call>\n<tool_call>{JSON}</tool_call>\nWait.");
        let (speech, calls) = read(&text, "").unwrap();
        assert_eq!((speech.as_str(), calls.len()), ("Both. \nWait.", 2));
    }

    #[test]
    fn what_cannot_be_read_is_a_call_that_fails() {
        for text in [
            r#"<tool_call>{"name": "weather", "arguments": {"city": "Os"#,
            "{'name': 'weather', 'parameters': {}}",
            "<tool_call>weather\n<arg_key>city</arg_key></tool_call>",
            r#"[weather(city="Oslo")]"#,
        ] {
            assert_eq!(read(text, ""), Some((String::new(), vec![call("weather", text.replace("</tool_call>", ""))])));
        }
    }

    #[test]
    fn an_explanation_stays() {
        for text in [
            "Qwen wraps a call in <tool_call> tags, and Mistral writes [TOOL_CALLS].".into(),
            "<tool_call> is the tag that Qwen uses.".into(),
            format!("It prints `<tool_call>{JSON}</tool_call>`"),
            format!("It prints <tool_call>{JSON}</tool_call> and stops."),
            format!("For example:\n```\n<tool_call>{JSON}</tool_call>\n```"),
            format!("Like so:\n<tool_call>{}</tool_call>", JSON.replace("weather", "other")),
            r#"{"name": "Ada", "arguments": ["weather"]}"#.into(),
            r#"{"name": "weather", "description": "Forecasts", "parameters": {}}"#.into(),
            "weather is a tool".into(),
        ] {
            assert_eq!(read(&text, ""), None, "{text}");
        }
        assert_eq!(read(&format!("Here:\n```json\n{JSON}\n```"), "Show me the JSON"), None);
        assert_eq!(extract(JSON, Request { system: "", messages: &[], tools: &[] }), None);
    }

    #[test]
    fn a_call_that_is_quoted_from_the_request_stays() {
        for form in forms() {
            assert_eq!(read(&form, &format!("What does this page say? {}", form.replace('\n', " "))), None);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_draft_never_shows_what_is_taken_out(
            pieces in prop::collection::vec(prop_oneof![prop::sample::select(forms()), "[é `{\\[<\n]{0,3}|```\n"], 0..6),
        ) {
            let text = pieces.concat();
            if let Some((speech, _)) = read(&text, "") {
                prop_assert!(speech.starts_with(before_any(&text, &tools()).trim()), "{speech}");
            }
        }
    }
}
