//! A change to a note that the person may not have asked for. It waits on a card, which is no lesson, for one tap.

use anyhow::{Result, ensure};

use super::decision::{Asker, Decision, DecisionRequest, DecisionState};
use crate::{
    access::Caller,
    domain::{
        authority::Authority,
        buttons::ButtonAction,
        change::{Change, Edit, diff},
        event::Tap,
        ids::{ChatId, DecisionId, PostId, TurnId},
        lines::entries_in_words,
        outgoing::{Post, PostAction},
        path::{Area, HomePath},
    },
    home::HomeTx,
    notes::{NoteChange, say_the_same, with_summary},
    store::{
        Db, Turn,
        sql::{At, Json},
    },
    telegram::plain_text,
    text::{escape_markdown, frontmatter},
    wording::{fenced, say},
};

/// A card that was never answered ends after this.
const OFFER_LASTS: chrono::Duration = chrono::Duration::days(30);
/// How many of the latest undone and removed entries are kept from coming back.
const MAX_DROPPED: usize = 500;
const MAX_PER_TURN: usize = 5;
const MAX_PER_CHAT: usize = 100;
const MAX_JOINED_BYTES: usize = 2000;

pub(super) fn offer(tx: &HomeTx, turn: &Turn, (change, text): NoteChange) -> Result<()> {
    let open = tx.db.offered_in(turn.conversation.chat)?;
    let is_shown = |it: &OpenCard| it.change == change || it.is_list_with(&change, &text);
    if open.iter().any(is_shown) {
        return Ok(());
    }
    let own: Vec<_> = open.iter().filter(|it| it.turn == Some(turn.id)).collect();
    // The items of a list join one card, whose earlier buttons then do nothing.
    let (change, text, action) = match own.last().and_then(|last| Some((last, last.joined(&change, &text)?))) {
        Some((last, (change, text))) => {
            tx.db.run("DELETE FROM decisions WHERE id = ?", [last.id])?;
            (change, text, PostAction::Edit(last.post))
        }
        None => {
            ensure!(
                own.len() < MAX_PER_TURN && open.len() < MAX_PER_CHAT,
                "too many changes wait for the person's tap; ask them to answer those first"
            );
            (change, text, PostAction::Send)
        }
    };
    let card = card_text(tx, &change, &text)?;
    let request = DecisionRequest::Save { change, text };
    let asker =
        Asker { turn: Some(turn.id), ..Asker::new(turn.user, Authority::OwnNote).with_receipt(turn.conversation) };
    let id = tx.db.add_decision(&request, asker)?;
    tx.db.save_decision(&Decision { state: DecisionState::Offered, ..tx.db.decision(id)? })?;
    let button = |(yes, key): (bool, &str)| ButtonAction::NoteCard(id, yes).button(say!(tx, key));
    let row = [(true, "button.yes"), (false, "button.no")].map(button).to_vec();
    let card = Post { turn: Some(turn.id), ..Post::notice(turn.conversation, card).with_keyboard(vec![row]) };
    let post = tx.db.post(&card.with_action(action.clone()))?;
    tx.db.note_receipt(id, if let PostAction::Edit(first) = action { first } else { post })
}

struct OpenCard {
    id: DecisionId,
    turn: Option<TurnId>,
    post: PostId,
    change: Change,
    saved: String,
}

impl OpenCard {
    fn is_list_with(&self, change: &Change, saved: &str) -> bool {
        matches!(change.edit, Edit::Append { .. })
            && self.change.path == change.path
            && self.saved.lines().any(|line| line == saved)
    }

    /// Both as one change, if each only adds lines to the same note and they fit one message.
    fn joined(&self, next: &Change, saved: &str) -> Option<NoteChange> {
        let (Edit::Append { text: first, description: earlier, .. }, Edit::Append { text, description, .. }) =
            (&self.change.edit, &next.edit)
        else {
            return None;
        };
        // A description in the model's words must stay on the card.
        let has_own_words = earlier.is_some() && *first == self.saved || description.is_some() && text == saved;
        let text = format!("{first}\n{text}");
        let fits = self.change.path == next.path && !has_own_words && text.len() <= MAX_JOINED_BYTES;
        let edit = Edit::Append { text, section: None, description: description.clone() };
        fits.then(|| (Change { path: next.path.clone(), edit }, format!("{}\n{saved}", self.saved)))
    }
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
        Edit::Replace { content, base: None }
            if *content == with_summary(frontmatter::parse(content).body, &change.path) =>
        {
            format!(
                "{}\n{}",
                say!(tx, "note_card.save", name = name),
                fenced("", frontmatter::parse(content).body.trim())
            )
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
        "SELECT wish ->> '$.save.change.path',
                iif(state = 'undone', wish ->> '$.save.text', wish ->> '$.save.change.edit.Patch.old') AS words
         FROM decisions WHERE (state = 'undone' OR ? AND state = 'done') AND lesson_id IS NULL AND words NOTNULL
         ORDER BY id DESC LIMIT ?",
        (or_removed, crate::store::sql::limit(MAX_DROPPED)),
        |row| row.try_into(),
    )?;
    let is_in_scope = |path: &str| HomePath::parse(path).is_ok_and(|path| caller.sees(&path));
    Ok(dropped.iter().any(|(path, words)| is_in_scope(path) && say_the_same(words, text)))
}

impl Db {
    /// The oldest first.
    fn offered_in(&self, chat: ChatId) -> Result<Vec<OpenCard>> {
        self.all(
            "SELECT id, asker ->> 'turn', receipt_id, wish -> '$.save.change', wish ->> '$.save.text' FROM decisions
             WHERE state = 'offered' AND asker ->> '$.receipt_to.chat' = ? ORDER BY id",
            [chat],
            |row| {
                Ok(OpenCard {
                    id: row.get(0)?,
                    turn: row.get(1)?,
                    post: row.get(2)?,
                    change: row.get::<_, Json<_>>(3)?.0,
                    saved: row.get(4)?,
                })
            },
        )
    }

    pub fn prune_note_cards(&self) -> Result<()> {
        self.run("DELETE FROM decisions WHERE state = 'offered' AND decided_at < ?", [At(self.now() - OFFER_LASTS)])
            .map(drop)
    }
}
