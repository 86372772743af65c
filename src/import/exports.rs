//! Imports an export of Telegram Desktop, ChatGPT or Claude. Each is read twice, so that a broken one changes nothing.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{
    chat_export::{self, CustomInstructions},
    item::ImportItem,
    json_stream::{self, ReadBudget},
    messages::MessageWriter,
    notes::{self, NotePlace},
    rules::{self, FoundRule},
    source::{SourceEntry, SourceTree},
    target::ImportTarget,
    telegram::{self, ExportEvent},
    values::first,
};
use crate::{
    domain::{clock::Time, ids::ChatId},
    store::ImportedMessage,
};

/// The first reading is about this many times as fast as the second.
pub const CHECK_SPEED: u64 = 16;
const MAX_RECORDS_BYTES: u64 = 64 << 20;

pub enum CheckedExport {
    /// The ids of its chats, in their order.
    Telegram(Vec<ChatId>),
    /// With the custom instructions of the latest conversation that has any.
    Conversations(Option<(Option<Time>, CustomInstructions)>),
}

fn read<T>(
    target: &ImportTarget,
    tree: &SourceTree,
    entry: &SourceEntry,
    speed: u64,
    parse: impl FnOnce(BufReader<&mut dyn Read>, &ReadBudget) -> Result<T>,
) -> Result<T> {
    tree.stream(entry, |file| {
        let on_read = |bytes| target.advance(bytes / speed);
        let budget = ReadBudget::new(&on_read);
        let mut text = json_stream::open(file, &budget)?;
        parse(BufReader::new(&mut text), &budget)
    })
}

/// Reads the file to its end, and changes nothing.
pub fn check(target: &ImportTarget, tree: &SourceTree, entry: &SourceEntry) -> Result<CheckedExport> {
    read(target, tree, entry, CHECK_SPEED, |mut text, budget| {
        if text.fill_buf()?.trim_ascii_start().starts_with(b"[") {
            let mut latest = None::<(Option<Time>, CustomInstructions)>;
            chat_export::read(text, budget, &mut |conversation| {
                let is_later = latest.as_ref().is_none_or(|(at, _)| conversation.at > *at);
                if let Some(instructions) = conversation.instructions.filter(|_| is_later) {
                    latest = Some((conversation.at, instructions));
                }
                Ok(())
            })?;
            return Ok(CheckedExport::Conversations(latest));
        }
        let mut chats = Vec::new();
        telegram::read(text, budget, target.setup.settings.timezone, &mut |event| {
            if let ExportEvent::EndOf(chat) = event {
                chats.push(chat);
            }
            Ok(())
        })?;
        ensure!(!chats.is_empty(), "it holds no chat with messages; name result.json or conversations.json");
        Ok(CheckedExport::Telegram(chats))
    })
}

pub fn import(target: &ImportTarget, tree: &SourceTree, entry: &SourceEntry, checked: &CheckedExport) -> Result<()> {
    let mut messages = MessageWriter::new(target);
    read(target, tree, entry, 1, |text, budget| match checked {
        CheckedExport::Conversations(_) => chat_export::read(text, budget, &mut |conversation| {
            let mut turns = conversation.turns.iter();
            turns.try_for_each(|it| {
                messages.add_to_session(&conversation.id, it.speaker, &it.text, it.at.or(conversation.at))
            })
        }),
        CheckedExport::Telegram(chats) => {
            let mut chats = chats.iter().peekable();
            telegram::read(text, budget, target.setup.settings.timezone, &mut |event| {
                let chat = **chats.peek().context("it changed while it was read; import it again")?;
                match event {
                    ExportEvent::Message(message) => messages.add(ImportedMessage { chat, ..message })?,
                    ExportEvent::WithoutText => messages.skip(),
                    ExportEvent::EndOf(_) => drop(chats.next()),
                }
                Ok(())
            })
        }
    })?;
    messages.finish(&entry.path)
}

/// Keeps ChatGPT's latest custom instructions as notes, and returns their rules. An export may come in many files.
pub fn custom_instructions<'a>(
    target: &ImportTarget,
    checked: impl Iterator<Item = &'a CheckedExport>,
) -> Result<Vec<FoundRule>> {
    const NAME: &str = "ChatGPT's custom instructions";
    let found =
        checked.filter_map(|it| if let CheckedExport::Conversations(found) = it { found.as_ref() } else { None });
    let Some((_, latest)) = found.max_by_key(|(at, _)| *at) else { return Ok(Vec::new()) };
    let how_to_answer = target.redact(&latest.how_to_answer);
    for (note, text) in [("about you", &target.redact(&latest.about_owner)), ("instructions", &how_to_answer)] {
        if !text.trim().is_empty() {
            notes::keep(target, NAME, &NotePlace::imported(&["chatgpt", note]), text)?;
        }
    }
    Ok(rules::in_instructions(NAME, &how_to_answer, true))
}

/// Keeps Claude's memory, and each project's instructions and documents, as notes.
pub fn claude_records(target: &ImportTarget, tree: &SourceTree, item: &ImportItem) -> Result<()> {
    let file: Value = serde_json::from_str(&tree.text(&item.entry, MAX_RECORDS_BYTES)?)
        .map_err(|error| json_stream::explain(&error, "part of Claude's export", "download the export again"))?;
    let mut found = Vec::new();
    for record in file.as_array().map_or(std::slice::from_ref(&file), Vec::as_slice) {
        found.push(("", "memory", &record["conversations_memory"]));
        let memories = record["project_memories"].as_object().into_iter().flatten();
        found.extend(memories.map(|(project, text)| ("project memory", project.as_str(), text)));
        if record["is_starter_project"] != true {
            let project = first(record, &["/name", "/uuid"]).as_str().unwrap_or("project");
            found.push((project, "instructions", &record["prompt_template"]));
            let documents = record["docs"].as_array().into_iter().flatten();
            found.extend(documents.map(|it| (project, it["filename"].as_str().unwrap_or("document"), &it["content"])));
        }
    }
    found.retain(|(.., text)| text.as_str().is_some_and(|text| !text.trim().is_empty()));
    if found.is_empty() {
        target.summary().pass_over(&item.entry.path, "empty");
    }
    for (folder, name, text) in found {
        let place = NotePlace::imported(&["claude", folder, name.trim_end_matches(".md")]);
        notes::keep(target, &item.entry.path, &place, &target.redact(text.as_str().unwrap_or_default()))?;
    }
    Ok(())
}
