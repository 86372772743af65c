//! A server's answer as a reply: without thinking, within the limit on length, and with well-formed tool calls.

use std::collections::HashSet;

use super::{
    message::{Raw, Reply, Request},
    printed_calls, text,
    wire::{StopReason, WireAnswer},
};
use crate::config::ModelSettings;

pub(super) fn reply_from(
    settings: &ModelSettings,
    answer: WireAnswer,
    request: Request,
    prompt_hash: Option<u32>,
) -> Reply {
    let WireAnswer { text, mut calls, mut raw, stop, .. } = answer;
    let mut text = text::speech(&text).to_owned();
    let mut cut_off = StopReason::of(&stop) == StopReason::OutputLimit;
    // The raw parts hold the text as it came, so they go when it changes.
    if let Some((end, _)) = text.char_indices().nth(text::MAX_REPLY_CHARS) {
        text.truncate(end);
        calls.clear();
        cut_off = true;
        raw = None;
    }
    if let Some((speech, printed)) = printed_calls::extract(&text, request) {
        text = speech;
        // Beside real calls, the printed ones repeat them.
        if calls.is_empty() {
            calls = printed;
            raw = None;
        }
    }
    let mut ids = HashSet::new();
    for call in &mut calls {
        if call.id.is_empty() || !ids.insert(call.id.clone()) {
            call.id = format!("call_{:016x}", fastrand::u64(..));
        }
        if call.arguments.trim().is_empty() && !cut_off {
            call.arguments = "{}".into();
        }
    }
    let ModelSettings { provider, name, .. } = settings;
    let raw = raw.map(|parts| Raw { provider: *provider, model: name.clone(), parts, prompt_hash });
    Reply { text, calls, cut_off, raw }
}
