//! The system message. It depends only on the files and the scope, so it stays byte for byte between turns.

use anyhow::Result;

use crate::{
    domain::{conversation::Scope, lines, lines::ListEntry, path::HomePath},
    home::HomeTx,
    lessons::ChatRules,
    llm::{Message, is_small_window},
    prompts,
    text::allowance,
    workspace::shipped,
};

/// Each index gets this share of the window, within these bounds in bytes.
const INDEX_SHARE: usize = 8;
const INDEX_BYTES: (usize, usize) = (800, 4000);
/// Rules, advice and preferences each get this share of the window, in bytes, in the opening.
const OPENING_SHARE: usize = 4;

pub struct SystemPrompt {
    pub text: String,
    /// What precedes a conversation's history.
    pub opening: Vec<Message>,
}

/// A small model answers even "why is the sky blue?" with a tool call, or in tags like the request's, and overlooks its
/// lessons. An exchange in plain words that states them makes all three rarer; the system message doesn't. There they
/// also follow the list of tools, which a slow server then needn't read again after each approval.
fn opening(lessons: &[ListEntry]) -> Vec<Message> {
    let recap = lessons.iter().map(|entry| format!("- {}", entry.text)).collect::<Vec<_>>().join("\n");
    let piece = |heading| prompts::piece("system-parts", heading, &[("text", &prompts::as_text(&recap))]);
    let mut asked = piece("opening");
    if !lessons.is_empty() {
        asked = format!("{asked}\n\n{}", piece("opening-recap"));
    }
    vec![Message::user(asked), Message::assistant(piece("opening-answer"))]
}

/// The last of a file's wanted lines that can be quoted alone and fit in `budget` bytes, in their order.
fn latest(file: &str, wanted: impl Fn(&ListEntry) -> bool, budget: usize) -> Vec<ListEntry<'_>> {
    let mut fits = allowance(budget);
    let lines = lines::self_contained(file).into_iter().filter(wanted);
    let mut latest: Vec<_> = lines.rev().filter(|entry| fits(entry.text.len())).collect();
    latest.reverse();
    latest
}

pub fn system_prompt(tx: &HomeTx, rules: &ChatRules, scope: Scope, window: usize) -> Result<SystemPrompt> {
    let piece = |heading: &str, text: &str| {
        (!text.trim().is_empty()).then(|| prompts::piece("system-parts", heading, &[("text", text.trim())]))
    };
    let base = tx.files.read(&HomePath::system())?.or_else(|| shipped(HomePath::system().as_str()).map(str::to_owned));
    let ChatRules { project, advice_file, preferences, .. } = rules;
    let place = match scope {
        Scope::Owner => "with-owner",
        Scope::Guest(_) => "with-guest",
        Scope::Group(_) => "in-group",
    };
    let budget = (window / INDEX_SHARE).clamp(INDEX_BYTES.0, INDEX_BYTES.1);

    let is_small = is_small_window(window);
    let share = if is_small { window / OPENING_SHARE } else { 0 };
    let opening_rules = latest(project, |it| it.is_listed_rule(), share);
    let opening_advice = latest(advice_file, |it| it.holds_in(scope), share);
    let opening_preferences = latest(preferences, |_| true, share);

    let shared = match scope {
        Scope::Owner => tx.db.shared_notes(None)?,
        Scope::Guest(_) => Vec::new(),
        Scope::Group(chat) => tx.db.shared_notes(Some(chat))?,
    };
    let notes = tx.files.notes_in_view(scope, &shared, budget)?;
    let whole: Vec<_> = notes.whole.iter().map(|(path, text)| format!("{path}:\n{}", prompts::as_text(text))).collect();
    // What the owner approved comes last, where small models heed it most.
    let parts = [
        base,
        Some(prompts::piece("system-parts", place, &[])),
        (!is_small).then(|| prompts::piece("system-parts", "commands", &[])),
        (!is_small && scope == Scope::Owner).then(|| prompts::piece("system-parts", "owners-commands", &[])),
        is_small.then(|| prompts::piece("system-parts", "few-commands", &[])),
        piece("notes", &whole.join("\n\n")),
        piece("memories", &notes.index),
        piece("skills", &tx.files.skill_index(budget)?),
        tx.settings.learning.cite_lessons.then(|| prompts::piece("system-parts", "cite", &[])),
        piece("project", &lines::without(project, &opening_rules)),
        piece("advice", &lines::advice_for(&lines::without(advice_file, &opening_advice), scope)),
        piece("preferences", &lines::without(preferences, &opening_preferences)),
    ];
    let text = parts.iter().flatten().map(|part| part.trim()).collect::<Vec<_>>().join("\n\n");
    let lessons = [opening_rules, opening_advice, opening_preferences].concat();
    Ok(SystemPrompt { text, opening: if is_small { opening(&lessons) } else { Vec::new() } })
}
