//! A message that was made private stays in its conversation's history, so a later turn may repeat it. That turn is
//! then private too. Whatever reads turns in order to learn from them calls this first.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::{
    domain::ids::TurnId,
    home::HomeTx,
    store::{self, StoredMessage, Turn, sql::topic},
    text::words,
    workspace::Scrubber,
};

/// A shorter word gives nothing away, unless it has a digit.
const MIN_TELLING_CHARS: usize = 6;
const MIN_CODE_CHARS: usize = 4;
/// Looks at the turns that have ended since it last ran.
pub fn keep_repeats_private(tx: &HomeTx) -> Result<()> {
    let marks = tx.db.all(
        "SELECT messages.*, checked_to FROM taken_back
         CROSS JOIN messages ON messages.id = message AND timestamp = sent_at
         WHERE NOT forgotten",
        [],
        |row| Ok((store::message(row)?, row.get::<_, TurnId>("checked_to")?)),
    )?;
    for (message, checked_to) in marks {
        let turns: Vec<TurnId> = tx.db.all(
            "SELECT id FROM turns WHERE chat_id = ? AND topic_id = ? AND session = ? AND id > ? AND state != 'running'",
            (message.conversation.chat, topic(message.conversation), message.session, checked_to),
            |row| row.get(0),
        )?;
        if let Some(last) = turns.iter().max() {
            mark_repeats_private(tx, &message, &turns)?;
            tx.db.run("UPDATE taken_back SET checked_to = ? WHERE message = ?", (last, message.row))?;
        }
    }
    Ok(())
}

/// Marks those of `turns` that hold the message, or whose reply has a word that only the message could have given it.
/// Returns them.
pub fn mark_repeats_private(tx: &HomeTx, message: &StoredMessage, turns: &[TurnId]) -> Result<Vec<TurnId>> {
    let scrubber = Scrubber::of_distinctive([&message.text]);
    let is_telling = |word: &String| {
        word.chars().count() >= if word.contains(char::is_numeric) { MIN_CODE_CHARS } else { MIN_TELLING_CHARS }
    };
    let telling: BTreeSet<_> = words(&message.text).into_iter().filter(is_telling).collect();
    let mut only_there = BTreeMap::new();
    let mut repeats = |turn: &Turn| -> Result<bool> {
        let reply = turn.reply.as_deref().unwrap_or_default();
        if scrubber.text(reply).is_some() || turn.steps.as_ref().is_some_and(|it| scrubber.json(it, &[]).is_some()) {
            return Ok(true);
        }
        let lower = reply.to_lowercase();
        for word in telling.iter().filter(|word| lower.contains(*word)) {
            if !only_there.contains_key(word) {
                only_there.insert(word, !is_used_elsewhere(tx, message, word)?);
            }
            if only_there[word] {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let mut marked = Vec::new();
    for &id in turns {
        let turn = tx.db.turn(id)?;
        if !turn.private && repeats(&turn)? {
            mark_turn_private(tx, id)?;
            marked.push(id);
        }
    }
    Ok(marked)
}

/// The person's own messages in that turn are no repeat, and stay as they are.
pub fn mark_turn_private(tx: &HomeTx, turn: TurnId) -> Result<()> {
    tx.db.run("UPDATE messages SET private = 1 WHERE turn_id = ? AND direction = 'out'", [turn])?;
    tx.db.run("UPDATE reminders SET private = 1 WHERE set_in = ?", [turn])?;
    tx.db.run("UPDATE todos SET private = 1 WHERE set_in = ?", [turn])?;
    tx.db.run("UPDATE turns SET private = 1 WHERE id = ?", [turn]).map(drop)
}

/// Whether the chat had the word before, or somebody typed it openly since.
fn is_used_elsewhere(tx: &HomeTx, message: &StoredMessage, word: &str) -> Result<bool> {
    let uses = tx.db.count(
        "SELECT EXISTS (SELECT 1 FROM messages WHERE chat_id = ? AND NOT private AND (id < ? OR direction = 'in')
                        AND text LIKE '%' || ? || '%')",
        (message.conversation.chat, message.row, word),
    )?;
    Ok(uses > 0)
}
