//! The steps of taking a message back, in their order.

use anyhow::Result;

use super::{
    copies,
    findings::Findings,
    history, records,
    unlearn::{drop_examples, unlearn},
    uses::MessageUses,
};
use crate::{
    home::{Home, HomeTx},
    lessons::{journal, mark_repeats_private, mark_turn_private, take_hand_edits},
    store::{self, StoredMessage, TakeBack, log_unless_outage},
};

/// Returns the files that could not be scrubbed. The write-ahead log holds the text until it is emptied.
pub fn forget_message(tx: &HomeTx, message: &StoredMessage) -> Result<Vec<String>> {
    let (mut uses, mut found) = begin(tx, message, TakeBack::Forget)?;
    history::erase_own_words(tx, &uses, &mut found)?;
    history::scrub(tx, &uses, &mut found, TakeBack::Forget)?;
    if found.has_changed_learning() {
        uses.add_readers_of_lessons(tx)?;
    }
    records::erase(tx, &uses)?;
    copies::scrub(tx, &uses, &found)?;
    scrub_files(tx, &uses, &found)
}

/// Keeps a message from learning, with the turns that show or repeat it, and takes back what was learned from it.
pub fn make_message_private(tx: &HomeTx, message: &StoredMessage) -> Result<()> {
    let (uses, mut found) = begin(tx, message, TakeBack::MakePrivate)?;
    tx.db.run("UPDATE messages SET private = 1 WHERE id = ?", [message.row])?;
    for row in uses.answers.iter().chain([&message.row]) {
        tx.db.run("UPDATE inbox SET private = 1 WHERE work ->> '$.message.message' = ?", [row])?;
    }
    for turn in &uses.own_turns {
        tx.db.run("UPDATE messages SET private = 1 WHERE turn_id = ?", [turn])?;
    }
    for file in &uses.made_files {
        tx.db.run("UPDATE files SET private = 1 WHERE id = ?", [file])?;
    }
    let lookups = uses.lookups.iter().map(|(_, turn)| turn);
    let mut marked: Vec<_> =
        uses.own_turns.iter().chain(&uses.quoting).chain(&uses.overhearing).chain(lookups).copied().collect();
    marked.extend(&uses.retellings);
    marked.iter().try_for_each(|turn| mark_turn_private(tx, *turn))?;
    marked.extend(mark_repeats_private(tx, message, &Vec::from_iter(uses.viewers.iter().copied()))?);
    // Earlier turns of the session can't have repeated it.
    tx.db.run(
        "UPDATE taken_back SET checked_to = (SELECT coalesce(max(id), 0) FROM turns WHERE chat_id = ?1 AND topic_id = ?2
         AND session = ?3 AND state != 'running') WHERE message = ?4",
        (message.conversation.chat, store::sql::topic(message.conversation), message.session, message.row),
    )?;
    drop_examples(tx, &uses, &marked, &mut found)?;
    history::scrub(tx, &uses, &mut found, TakeBack::MakePrivate)?;
    scrub_files(tx, &uses, &found).map(drop)
}

/// Takes back once more the messages that a restore has brought back.
pub async fn take_back_again(home: &Home) -> Result<()> {
    let outstanding = home.store.read(|db| db.still_to_take_back()).await?;
    if outstanding.is_empty() {
        return Ok(());
    }
    for (message, how) in outstanding {
        let again = move |tx: &HomeTx| match how {
            TakeBack::Forget => forget_message(tx, &message).map(drop),
            TakeBack::MakePrivate => make_message_private(tx, &message),
        };
        log_unless_outage(home.write(again).await, "a message was not taken back again")?;
    }
    home.store.empty_log().await.map(drop)
}

fn begin(tx: &HomeTx, message: &StoredMessage, how: TakeBack) -> Result<(MessageUses, Findings)> {
    tx.db.note_taken_back(message, how)?;
    let uses = MessageUses::of(tx, message)?;
    let mut found = Findings::of(&uses);
    unlearn(tx, &uses, &mut found)?;
    Ok((uses, found))
}

/// No file can stop this. Returns those that failed.
fn scrub_files(tx: &HomeTx, uses: &MessageUses, found: &Findings) -> Result<Vec<String>> {
    let scrub = found.for_records(tx, uses);
    let mut failures = Vec::new();
    if !scrub.subjects.is_empty() {
        take_hand_edits(tx)?;
        failures = tx.files.scrub_records(&scrub);
        // A lesson that still waits gets back the words that are its own.
        log_unless_outage(journal::refresh(tx), "the journal was not updated")?;
    }
    if let Err(error) = tx.files.clear_scratch() {
        failures.push(("data/scratch".into(), error));
    }
    for (path, error) in &failures {
        tracing::warn!("{path} may still hold a message that was taken back: {error:#}");
    }
    Ok(failures.into_iter().map(|(path, _)| path).collect())
}
