//! Finds the passage of a note that the model names.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

use crate::{
    access::Caller,
    domain::{
        ids::UserId,
        lines,
        lines::ListEntry,
        path::{Area, HomePath},
    },
    home::HomeTx,
    text::{frontmatter, one_line, without_bullet},
};

/// Where the text that the model names stands.
pub struct Passage {
    pub path: HomePath,
    /// As the note has it.
    pub text: String,
    /// Its entry and that entry's whole lines, if it lies in one.
    pub entry: Option<(String, String)>,
}
fn notes_in_scope(tx: &HomeTx, caller: &Caller) -> Result<Vec<HomePath>> {
    Ok(tx
        .files
        .memories_with(caller.scope, &caller.shared)?
        .into_iter()
        .map(|memory| memory.path)
        .filter(HomePath::is_note)
        .collect())
}

/// The owner's chat sees other people's notes too. A whole entry of its own is meant before any of theirs.
pub fn find_passage(tx: &HomeTx, caller: &Caller, text: &str) -> Result<Passage> {
    let text = lines::undated(text.trim()).0;
    ensure!(!text.is_empty(), "old_text is empty; copy the entry from the note");
    let owners = [Some(UserId::TERMINAL), tx.owner()?];
    let (own, others): (Vec<_>, Vec<_>) = notes_in_scope(tx, caller)?.into_iter().partition(|path| match path.area() {
        Area::UserNotes(user) => owners.contains(&Some(user)),
        area => area == Area::TopicNotes,
    });
    let mut found = passages(tx, own, text);
    if !found.iter().any(|it| it.entry.as_ref().is_some_and(|(entry, _)| *entry == it.text)) {
        found.extend(passages(tx, others, text));
    }
    let paths = Vec::from_iter(found.iter().map(|it| it.path.as_str()).collect::<BTreeSet<_>>()).join(", ");
    ensure!(
        found.len() <= 1,
        "that text occurs {} times, in {paths}; give more of it, or change one note with memory_write",
        found.len()
    );
    found.pop().context("no note here holds that text; read the note and copy the entry exactly")
}

/// The entries that read so, else the places that hold `text`. A preview cuts a long entry short with `…`.
fn passages(tx: &HomeTx, notes: Vec<HomePath>, text: &str) -> Vec<Passage> {
    let start = without_bullet(text).strip_suffix('…').filter(|start| !start.is_empty());
    let (mut whole, mut parts) = (Vec::new(), Vec::new());
    let Some(pattern) = however_typeset(without_bullet(text)) else { return whole };
    let is_all_of = |entry: &str| pattern.find(entry).is_some_and(|found| found.len() == entry.len());
    for path in notes {
        let file = tx.text(&path).unwrap_or_default();
        let entries = lines::entries(&file);
        let passage = |text: &str, entry: Option<&ListEntry>| {
            let entry = entry.map(|it| (it.text.to_owned(), it.line.to_owned()));
            Passage { path: path.clone(), text: text.to_owned(), entry }
        };
        let is_named = |it: &&ListEntry| {
            it.reads(text) || is_all_of(it.text) || start.is_some_and(|start| one_line(it.text).starts_with(start))
        };
        whole.extend(entries.iter().filter(is_named).map(|it| passage(it.text, Some(it))));
        for found in pattern.find_iter(frontmatter::parse(&file).body).map(|found| found.as_str()) {
            match entries.iter().find(|it| it.text.contains(found)) {
                // Several lines go whole, with the bullet of the first.
                None if file.contains(text) => parts.push(passage(text, None)),
                entry => parts.push(passage(found, entry)),
            }
        }
    }
    if whole.is_empty() { parts } else { whole }
}

/// Matches `text` with any style of quotation marks, dashes and spaces. A phone curls what a model copies straight.
fn however_typeset(text: &str) -> Option<Regex> {
    const ALIKE: [&str; 2] = ["'‘’ʼ\"“”„«»", "-‐‑–—−"];
    let letter = |c: char| match ALIKE.iter().find(|set| set.contains(c)) {
        Some(set) => format!("[{set}]"),
        None => regex_lite::escape(c.encode_utf8(&mut [0; 4])),
    };
    let words: Vec<String> = text.split_whitespace().map(|word| word.chars().map(letter).collect()).collect();
    Regex::new(&words.join("[\\s\u{a0}\u{202f}]+")).ok()
}
