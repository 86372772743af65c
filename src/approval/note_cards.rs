//! A change to a note that the person may not have asked for. It waits on a card, which is no lesson, for one tap.

use anyhow::Result;

use super::{
    changes::entries_in_words,
    decision::{Asker, Decision, DecisionRequest, DecisionState},
};
use crate::{
    access::Caller,
    domain::{
        authority::Authority,
        buttons::ButtonAction,
        change::{Change, Edit, diff},
        event::Tap,
        ids::{ChatId, DecisionId},
        outgoing::Post,
        path::{Area, HomePath},
    },
    home::HomeTx,
    notes::{NoteChange, say_the_same},
    store::{
        Db, Turn,
        sql::{At, Json},
    },
    telegram::plain_text,
    text::escape_markdown,
    wording::{fenced, say},
};

/// A card that was never answered ends after this.
const OFFER_LASTS: chrono::Duration = chrono::Duration::days(30);
/// How many of the latest undone and removed entries are kept from coming back.
const MAX_DROPPED: usize = 500;

pub(super) fn offer(tx: &HomeTx, turn: &Turn, (change, text): NoteChange) -> Result<()> {
    let card = card_text(tx, &change, &text)?;
    let request = DecisionRequest::Save { change, text };
    if tx.db.is_offered(&request, turn.conversation.chat)? {
        return Ok(());
    }
    let asker =
        Asker { turn: Some(turn.id), ..Asker::new(turn.user, Authority::OwnNote).with_receipt(turn.conversation) };
    let id = tx.db.add_decision(&request, asker)?;
    tx.db.save_decision(&Decision { state: DecisionState::Offered, ..tx.db.decision(id)? })?;
    let button = |(yes, key): (bool, &str)| ButtonAction::NoteCard(id, yes).button(say!(tx, key));
    let row = [(true, "button.yes"), (false, "button.no")].map(button).to_vec();
    tx.db
        .post(&Post { turn: Some(turn.id), ..Post::notice(turn.conversation, card).with_keyboard(vec![row]) })
        .map(drop)
}

/// It shows every word that would be stored.
fn card_text(tx: &HomeTx, change: &Change, saved: &str) -> Result<String> {
    let name = match change.path.area() {
        Area::TopicNotes => {
            change.path.as_str().trim_start_matches("memories/notes/").trim_end_matches(".md").to_owned()
        }
        _ => plain_text(&say!(tx, "note_card.own_notes")),
    };
    let quoted = |text: &str| format!("> {}", escape_markdown(&entries_in_words(text)));
    Ok(match &change.edit {
        Edit::Patch { old, .. } if saved.is_empty() => {
            format!("{}\n{}", say!(tx, "note_card.remove", name = name), quoted(old))
        }
        Edit::Patch { old, new } => {
            let replaces = say!(tx, "card.replaces", text = entries_in_words(old));
            format!("{}\n{}\n\n{replaces}", say!(tx, "note_card.save", name = name), quoted(new))
        }
        Edit::Append { text, description, .. } => {
            // Only `memory_append` saves its text just as given, and only there does the model write the description.
            let is_by_code = text != saved;
            let about = description
                .iter()
                .filter(|_| !is_by_code)
                .map(|it| format!("\n\n{}", say!(tx, "note_card.about", text = it)));
            format!("{}\n{}{}", say!(tx, "note_card.save", name = name), quoted(text), String::from_iter(about))
        }
        Edit::Replace { content, .. } => {
            let lines = fenced("diff", &diff(&tx.text(&change.path)?, content));
            format!("{}\n{lines}", say!(tx, "note_card.save", name = name))
        }
    })
}

/// Carries out the tap of whoever was asked, or of the owner. Returns a word for the button if nothing happens.
pub fn answer_note_card(tx: &HomeTx, tap: &Tap, id: DecisionId, yes: bool) -> Result<Option<String>> {
    let is_here = |it: &Decision| it.asker.receipt_to.is_some_and(|to| to.chat == tap.conversation.chat);
    let Some(decision) = tx.db.find_decision(id)?.filter(|it| it.state == DecisionState::Offered && is_here(it)) else {
        return Ok(Some(say!(tx, "tap.spent")));
    };
    if decision.asker.user != tap.from.id && !tx.is_owner(tap.from.id)? {
        return Ok(Some(say!(tx, "tap.not_yours")));
    }
    match yes {
        true => tx.db.save_decision(&Decision { state: DecisionState::Wanted, ..decision })?,
        false => tx.db.run("DELETE FROM decisions WHERE id = ?", [id]).map(drop)?,
    }
    Ok(None)
}

/// Whether a person has taken back what this would save: by undoing its save or, with `or_removed`, by removing it.
pub(super) fn was_taken_back(tx: &HomeTx, caller: &Caller, text: &str, or_removed: bool) -> Result<bool> {
    let dropped: Vec<(String, String)> = tx.db.all(
        "SELECT wish ->> '$.save.change.path', iif(state = 'undone', wish ->> '$.save.text', wish ->> '$.save.change.edit.Patch.old') AS words
         FROM decisions WHERE (state = 'undone' OR ? AND state = 'done') AND lesson_id IS NULL AND words NOTNULL ORDER BY id DESC LIMIT ?",
        (or_removed, crate::store::sql::limit(MAX_DROPPED)),
        |row| row.try_into(),
    )?;
    let is_in_scope = |path: &str| HomePath::parse(path).is_ok_and(|path| caller.sees(&path));
    Ok(dropped.iter().any(|(path, words)| is_in_scope(path) && say_the_same(words, text)))
}

impl Db {
    fn is_offered(&self, request: &DecisionRequest, chat: ChatId) -> Result<bool> {
        let same =
            "SELECT count(*) FROM decisions WHERE state = 'offered' AND wish = ? AND asker ->> '$.receipt_to.chat' = ?";
        Ok(self.count(same, (Json(request), chat))? > 0)
    }

    pub fn prune_note_cards(&self) -> Result<()> {
        self.run("DELETE FROM decisions WHERE state = 'offered' AND decided_at < ?", [At(self.now() - OFFER_LASTS)])
            .map(drop)
    }
}
