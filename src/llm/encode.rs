//! A call as the body of a request, in the form that this server is thought to take.

use std::collections::HashSet;

use super::{
    anthropic, chat,
    history::{self, HistoryEntry, NUDGES},
    message::ToolSpec,
    quirks::{Quirk, Quirks},
    responses, tool_list,
    wire::{CallKind, ModelCall, Wire, WireRequest},
};
use crate::config::ModelSettings;

/// How one call has been changed so far to get it through.
pub(super) struct Adaptations {
    pub quirks: Quirks,
    pub refused_tools: HashSet<ToolSpec>,
    pub empty_replies: usize,
    pub missed_schema: bool,
}

pub(super) struct EncodedRequest {
    pub wire: Wire,
    pub body: Vec<u8>,
    pub prompt_hash: Option<u32>,
}

pub(super) struct RequestEncoder<'a> {
    pub settings: &'a ModelSettings,
    pub window: usize,
    /// The server may also speak the chat wire, and enforce schemas only there.
    pub has_chat_wire: bool,
}

impl RequestEncoder<'_> {
    pub fn encode(&self, call: ModelCall, adapted: &Adaptations, quirks: Quirks) -> serde_json::Result<EncodedRequest> {
        let (wire, system) = (Wire::of(self.settings.provider, quirks), call.request.system);
        let may_ignore_schema = quirks.has(Quirk::IgnoresSchema) || self.has_chat_wire;
        let in_words;
        let mut history = history::repair(call.request.messages, self.settings, quirks);
        if let CallKind::Structured { schema, .. } = call.kind
            && (quirks.has(Quirk::NoSchema) || may_ignore_schema)
            && let Some(HistoryEntry::User { text, .. }) = history.last_mut()
        {
            in_words = format!("{text}\n\nAnswer with one JSON object and nothing else. Its JSON Schema:\n{schema}");
            *text = &in_words;
        }
        if let Some(nth) = adapted.empty_replies.checked_sub(1) {
            history.extend(NUDGES.get(nth).map(|text| HistoryEntry::User { text, images: &[] }));
        }
        let tools = if quirks.has(Quirk::NoTools) { &[] } else { call.request.tools };
        let tools = tool_list::offered(tools, &adapted.refused_tools);
        let prompt_hash = (quirks.has(Quirk::ThinkingBoundToPrompt) || wire == Wire::Responses)
            .then(|| history::drop_stale_thinking(system, &tools, &mut history));
        let options = call.options(self.settings, self.window, quirks);
        let request = WireRequest { model: &self.settings.name, system, history, tools, options };
        let body = match wire {
            Wire::Messages => anthropic::body(&request),
            Wire::Chat => chat::body(&request),
            Wire::Responses => responses::body(&request),
        };
        Ok(EncodedRequest { wire, body: body?, prompt_hash })
    }
}
