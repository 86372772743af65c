//! The changes that the memory tools can describe. Scope, caps, receipt and undo are the same for all of them.

use std::cmp::Reverse;

use anyhow::{Result, anyhow, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::{
    descriptions::{PREFERENCES, with_summary},
    find::{Passage, find_passage},
    likeness::{common_ground, telling_words},
    reading::{base_as_read, is_by_others, path_in_scope},
    typed::is_typed,
};
use crate::{
    access::Caller,
    domain::{
        change::{Change, Edit, LATEST, latest_entries},
        conversation::Scope,
        lines,
        lines::entries_in_words,
        path::{Area, HomePath},
        work::MessageOrigin,
    },
    home::HomeTx,
    lessons::{ChangePlanner, check_wording, notes_of, refuse_if_private},
    prompts::OutsideError,
    text::{clip, frontmatter, one_line, stems, without_bullet, words},
    trust::is_same_address,
    web::addresses_in,
    workspace::day_of,
};

const MAX_NOTES_COMPARED: usize = 1000;
const MAX_ITEM_WORDS: usize = 3;
const MAX_OUTDATED_SHOWN: usize = 2;
const MAX_DESCRIPTION_CHARS: usize = 300;

/// A change, and what its receipt says was saved; empty for a removal.
pub type NoteChange = (Change, String);

pub struct Notes<'a> {
    tx: &'a HomeTx<'a>,
    caller: &'a Caller,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NoteKind {
    Preference,
    Fact,
}

#[derive(Deserialize, JsonSchema)]
pub struct RememberArgs {
    kind: NoteKind,
    text: String,
    /// The first is its topic
    tags: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ReplaceArgs {
    old_text: String,
    new_text: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct RemoveArgs {
    old_text: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct AppendArgs {
    path: String,
    text: String,
    description: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct WriteArgs {
    path: String,
    content: String,
}

impl<'a> Notes<'a> {
    pub fn new(tx: &'a HomeTx<'a>, caller: &'a Caller) -> Self {
        Self { tx, caller }
    }

    pub fn remember(&self, given: RememberArgs) -> Result<NoteChange> {
        let Self { tx, caller } = *self;
        let text = lines::undated(&one_line(&given.text)).0.to_owned();
        ensure!(!text.is_empty(), "the text is empty; say in one sentence what to remember");
        let topic = given.tags.unwrap_or_default().into_iter().next().unwrap_or_default();
        let path = match (given.kind, caller.scope) {
            (NoteKind::Preference, Scope::Owner) => HomePath::user_notes(tx.shell_user()?),
            _ if caller.shared.contains(&HomePath::topic_notes(&topic)) => HomePath::topic_notes(&topic),
            // In a group the person's own notes can't be read back, not even in an error, so it is kept with the
            // group's.
            (_, scope) => notes_of(scope, &topic),
        };
        // An item of a list may stand on several lists.
        let compared =
            if words(&text).len() <= MAX_ITEM_WORDS { vec![path.clone()] } else { self.notes_beside(&path)? };
        if let Some(known) = compared.iter().find(|it| lines::says(&tx.text(it).unwrap_or_default(), &text)) {
            bail!("that is in {known} already; if this is about someone or something else, name them in the text");
        }
        let entry = match given.kind {
            NoteKind::Fact => format!("- {}", lines::dated(&text, tx.today())),
            NoteKind::Preference => format!("- {text}"),
        };
        let current = tx.files.read(&path)?;
        let description = match path.area() {
            Area::UserNotes(_) => PREFERENCES.into(),
            _ => latest_entries(&format!("{}\n{entry}", current.as_deref().unwrap_or_default())),
        };
        let ours =
            current.is_none_or(|file| frontmatter::parse(&file).description.is_some_and(|it| it.starts_with(LATEST)));
        let edit = Edit::Append { text: entry, section: None, description: ours.then_some(description) };
        Ok((Change { path, edit }, text))
    }

    /// The notes in which an entry of `path` may stand already: it, and the owner's other topics but for the diary.
    fn notes_beside(&self, path: &HomePath) -> Result<Vec<HomePath>> {
        let mut notes = vec![path.clone()];
        if self.caller.scope == Scope::Owner && path.area() == Area::TopicNotes {
            let shared = self.tx.db.shared_notes(None)?;
            let is_other = |it: &&HomePath| *it != path && day_of(it).is_none() && !shared.contains(it);
            notes.extend(self.tx.files.topic_notes()?.iter().filter(is_other).take(MAX_NOTES_COMPARED).cloned());
        }
        Ok(notes)
    }

    /// The entries that a new fact may have put out of date, the likeliest first.
    pub fn outdated_by(&self, (change, text): &NoteChange) -> Result<Vec<String>> {
        let is_new_fact = matches!(&change.edit, Edit::Append { text, .. } if lines::undated(text).1.is_some());
        if !is_new_fact || is_by_others(self.tx, self.caller.scope, &change.path)? {
            return Ok(Vec::new());
        }
        // Stemming is the slow part, so an entry must first show how one of the words begins.
        let starts: Vec<String> = telling_words(text).iter().map(|word| word.chars().take(4).collect()).collect();
        let mut alike = Vec::new();
        for note in self.notes_beside(&change.path)? {
            for entry in lines::entries(&self.tx.text(&note).unwrap_or_default()) {
                let folded = stems::fold(entry.text);
                if starts.iter().any(|start| folded.contains(start)) {
                    let shown = || clip(&one_line(without_bullet(entry.line)), 200);
                    alike.extend(common_ground(entry.text, text).map(|shared| (Reverse(shared), shown())));
                }
            }
        }
        alike.sort();
        Ok(alike.into_iter().take(MAX_OUTDATED_SHOWN).map(|(_, entry)| entry).collect())
    }

    /// Whether the words that the person typed in this turn hold the change.
    pub fn is_typed(&self, change: &Change) -> Result<bool> {
        let mut messages = self.tx.db.messages_of_turn(self.caller.turn.id)?;
        messages.retain(|it| it.origin == MessageOrigin::Typed);
        let typed: Vec<_> = messages.iter().map(|it| it.text.as_str()).collect();
        Ok(is_typed(&typed.join("\n"), change, self.tx.files.read(&change.path)?.as_deref()))
    }

    /// Whether a note that only this chat writes to names this web address.
    pub fn name_address(&self, address: &Url) -> Result<bool> {
        let Self { tx, caller } = *self;
        let host = address.host_str().unwrap_or_default().trim_start_matches("www.");
        for memory in tx.files.memories_with(caller.scope, &[])?.iter().filter(|it| it.path.is_note()) {
            let text = tx.text(&memory.path).unwrap_or_default();
            let mut lines = text.lines().filter(|line| line.contains(host));
            if lines.any(|line| addresses_in(line).iter().any(|it| is_same_address(it, address)))
                && !is_by_others(tx, caller.scope, &memory.path)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn replace(&self, given: ReplaceArgs) -> Result<NoteChange> {
        let Self { tx, caller } = *self;
        let (Passage { path, text, entry }, new) =
            (find_passage(tx, caller, &given.old_text)?, lines::undated(given.new_text.trim()).0);
        let (old, new, saved) = match entry {
            Some((entry, line)) => {
                let whole = entry == text || (new.is_empty() && entry.lines().next().map(str::trim) == Some(&text));
                let saved = if whole { lines::as_entry(new) } else { entry.replacen(&text, new, 1) };
                let (bare, noted) = lines::undated(&line);
                let bullet = bare.rsplit_once(&entry).map_or("", |(bullet, _)| bullet);
                let end = line.strip_prefix(line.trim_end()).unwrap_or_default();
                let new = match noted {
                    _ if saved.is_empty() => String::new(),
                    Some(_) => format!("{bullet}{}{end}", lines::dated(&saved, tx.today())),
                    None => format!("{bullet}{saved}{end}"),
                };
                (line, new, saved)
            }
            None => (text, new.to_owned(), new.to_owned()),
        };
        Ok((Change { path, edit: Edit::Patch { old, new } }, saved))
    }

    /// Most of an entry's words stand for it. A few don't, and none stand for its other sentences.
    pub fn remove(&self, given: RemoveArgs) -> Result<NoteChange> {
        let Self { tx, caller } = *self;
        let Passage { path, text, entry } = find_passage(tx, caller, &given.old_text)?;
        let breaks =
            |text: &str| [". ", "! ", "? ", "; ", "。"].map(|end| text.trim_end_matches('。').matches(end).count());
        let is_more = |entry: &str| {
            breaks(&one_line(entry)) != breaks(&one_line(&text)) || words(entry).len() > 2 * words(&text).len()
        };
        if let Some((entry, _)) = entry.as_ref().filter(|(entry, _)| is_more(entry)) {
            let why = anyhow!(
                "that is only part of the entry {entry:?}; give all of it, or keep the rest with memory_replace"
            );
            return Err(self.quoting(&path, why));
        }
        let old = entry.map_or(text, |(_, line)| line);
        Ok((Change { path, edit: Edit::Patch { old, new: String::new() } }, String::new()))
    }

    pub fn append(&self, given: AppendArgs) -> Result<NoteChange> {
        let Self { tx, caller } = *self;
        let (path, text) = (path_in_scope(caller, &given.path)?, given.text.trim().to_owned());
        ensure!(!text.is_empty(), "the text is empty; say what to add");
        ensure!(!lines::says(&tx.text(&path)?, &text), "that is in {path} already; nothing more to do");
        if let Some(description) = &given.description {
            ensure!(
                description.chars().count() <= MAX_DESCRIPTION_CHARS,
                "the description is over {MAX_DESCRIPTION_CHARS} characters; say in one line what the note is for"
            );
            check_wording(tx.redactor, description)?;
        }
        Ok((
            Change { path, edit: Edit::Append { text: text.clone(), section: None, description: given.description } },
            text,
        ))
    }

    pub fn write(&self, given: WriteArgs) -> Result<NoteChange> {
        let Self { tx, caller } = *self;
        let path = path_in_scope(caller, &given.path)?;
        let base = base_as_read(tx, caller, &path, "memory_read")?;
        let document = frontmatter::parse(&given.content);
        let summary = clip(
            &entries_in_words(
                &Vec::from_iter(document.body.lines().map(|line| line.trim_start_matches('#'))).join("\n"),
            ),
            200,
        );
        let content = match document.description {
            Some(_) => given.content.clone(),
            None => with_summary(&given.content, &path),
        };
        Ok((Change { path, edit: Edit::Replace { content, base } }, summary))
    }

    /// Refuses a change that could not be applied.
    pub fn validate(&self, (change, text): &NoteChange) -> Result<()> {
        let path = &change.path;
        ensure!(
            path.is_note(),
            "{path} is written by code alone; use lesson_record for a lesson, or a file under memories/notes/"
        );
        ensure!(path.as_str().ends_with(".md"), "a memory is a Markdown file; end its name in .md");
        check_wording(self.tx.redactor, change.edit.new_text())?;
        if !text.is_empty() {
            refuse_if_private(self.tx, self.caller)?;
        }
        ChangePlanner::new(self.tx).change(change).map_err(|error| self.quoting(path, error))
    }

    /// An error that may quote the note is outside content if other people write to that note.
    pub fn quoting(&self, path: &HomePath, error: anyhow::Error) -> anyhow::Error {
        match is_by_others(self.tx, self.caller.scope, path) {
            Ok(false) => error,
            _ => OutsideError(error).into(),
        }
    }
}
