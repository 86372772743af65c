//! Removes from the database what is known by its place to be the message or to show it, whatever its words.
//!
//! Triggers take its files, and the terms of each message that is deleted or scrubbed, out of the database too.

use std::sync::LazyLock;

use anyhow::Result;
use regex_lite::{Captures, Regex};

use super::uses::MessageUses;
use crate::{
    domain::{
        conversation::Conversation,
        ids::TurnId,
        work::{Job, TurnOrigin},
    },
    files::KeptFile,
    home::HomeTx,
    store::{
        TurnState, Wake,
        sql::{At, Json, topic},
    },
    workspace::Scrubber,
};

pub(super) fn erase(tx: &HomeTx, uses: &MessageUses) -> Result<()> {
    tx.db.run("DELETE FROM inbox WHERE work ->> '$.message.message' = ?", [uses.message.row])?;
    drop_quotations(tx, uses)?;
    uses.own_turns.iter().try_for_each(|turn| erase_turn(tx, *turn))?;
    tx.db.run("DELETE FROM messages WHERE id = ?", [uses.message.row])?;
    uses.made_files.iter().try_for_each(|file| tx.db.remove_file(*file))?;
    drop_retellings(tx, uses)?;
    restart_running_viewers(tx, uses)
}

/// A quotation may be short, partial or of an earlier wording.
fn drop_quotations(tx: &HomeTx, uses: &MessageUses) -> Result<()> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| tag("quoted"));
    static OVERHEARD: LazyLock<Regex> = LazyLock::new(|| tag("heard"));

    tx.db.run(
        "UPDATE inbox SET work = json_set(work, '$.message.quoted', NULL)
         WHERE work ->> '$.message.message' IN (SELECT value FROM json_each(?))",
        [Json(&uses.answers)],
    )?;
    for &turn in &uses.quoting {
        let places: Vec<String> = tx.db.all(
            "SELECT fullkey FROM turns, json_each(work)
             WHERE turns.id = ? AND value ->> '$.message.message' IN (SELECT answer.value FROM json_each(?) AS answer)",
            (turn, Json(&uses.answers)),
            |row| row.get(0),
        )?;
        for place in places {
            tx.db.run(
                "UPDATE turns SET work = json_set(work, ? || '.message.quoted', NULL) WHERE id = ?",
                (place, turn),
            )?;
        }
        cut_from_request(tx, turn, &QUOTED, |_| true)?;
    }
    let message = Scrubber::new([&uses.message.text]);
    for &turn in &uses.overhearing {
        cut_from_request(tx, turn, &OVERHEARD, |heard| uses.message.edits > 0 || message.text(heard).is_some())?;
    }
    Ok(())
}

fn tag(name: &str) -> Regex {
    Regex::new(&format!(r"(?s)<{name}(?: [^>]*)?>(.*?)</{name}>\n?")).expect("the pattern is valid")
}

fn cut_from_request(tx: &HomeTx, turn: TurnId, tag: &Regex, is_copy: impl Fn(&str) -> bool) -> Result<()> {
    let request = tx.db.turn(turn)?.request;
    let kept = tag
        .replace_all(&request, |found: &Captures| if is_copy(&found[1]) { String::new() } else { found[0].to_owned() });
    tx.db.run("UPDATE turns SET request = ? WHERE id = ?", (&*kept, turn)).map(drop)
}

fn erase_turn(tx: &HomeTx, turn: TurnId) -> Result<()> {
    // Messages that shared a running turn still get their answer.
    tx.db.run("UPDATE inbox SET turn_id = NULL WHERE turn_id = ?", [turn])?;
    tx.db.stop_turn(&tx.db.turn(turn)?)?;
    tx.db.run("DELETE FROM messages WHERE turn_id = ? AND direction = 'out'", [turn])?;
    tx.db.run("DELETE FROM outbox WHERE post ->> 'turn' = ?", [turn])?;
    tx.db.run("DELETE FROM tool_calls WHERE turn_id = ?", [turn])?;
    tx.db.run("DELETE FROM receipt_lines WHERE turn_id = ?", [turn])?;
    tx.db.run("DELETE FROM reminders WHERE set_in = ? AND stopped_at NOTNULL", [turn])?;
    tx.db
        .run(
            "UPDATE turns SET state = 'withdrawn', said = '', request = '', steps = NULL, reply = NULL, work = '[]'
         WHERE id = ?",
            [turn],
        )
        .map(drop)
}

/// Summaries, reflections and wrap-ups retell it in other words, and a lookup shows any part of it.
fn drop_retellings(tx: &HomeTx, uses: &MessageUses) -> Result<()> {
    let conversation = uses.message.conversation;
    tx.db.run(
        "UPDATE conversations SET summary = NULL, summarised_to = 0 WHERE chat_id = ?1 AND topic_id = ?2 AND EXISTS
         (SELECT 1 FROM turns WHERE id IN (SELECT value FROM json_each(?3)) AND id <= summarised_to
          AND +turns.chat_id = ?1 AND turns.topic_id = ?2 AND turns.session = conversations.session)",
        (conversation.chat, topic(conversation), Json(&uses.viewers)),
    )?;
    for turn in &uses.retellings {
        // One that is still reading has the message in memory.
        tx.db.stop_turn(&tx.db.turn(*turn)?)?;
        tx.db.run("DELETE FROM tool_calls WHERE turn_id = ?", [turn])?;
        tx.db.run("UPDATE turns SET request = '', steps = NULL, reply = NULL WHERE id = ?", [turn])?;
    }
    uses.lookups.iter().try_for_each(|(call, turn)| drop_result(tx, *call, *turn))
}

fn drop_result(tx: &HomeTx, call: i64, turn: TurnId) -> Result<()> {
    tx.db.run("UPDATE turns SET steps = NULL WHERE id = ? AND state != 'running'", [turn])?;
    tx.db.run("UPDATE tool_calls SET result = '' WHERE id = ?", [call]).map(drop)
}

/// Deletes a kept file, and what tools have shown of it. Its message and the replies to that stay.
pub fn forget_file(tx: &HomeTx, file: &KeptFile, asked_in: Conversation) -> Result<()> {
    let readings: Vec<(i64, TurnId)> = tx.db.all(
        "SELECT tool_calls.id, turn_id FROM tool_calls JOIN turns ON turns.id = turn_id
         WHERE created_at >= ?1 AND tool_name IN ('history_search', 'file_read', 'run_command')
         AND chat_id IN (?2, 0, ?3) AND (instr(result, ?4) OR instr(lower(args_json), lower(?4)))",
        (At(file.at.min(tx.now)), file.chat, tx.shell_user()?.dm(), &file.name),
        |row| row.try_into(),
    )?;
    readings.into_iter().try_for_each(|(call, turn)| drop_result(tx, call, turn))?;
    tx.db.remove_file(file.id)?;
    // That job empties the write-ahead log.
    tx.db.add_job(asked_in.chat, &Job::Forget).map(drop)
}

/// A running turn has its history in memory, and could write the message again. It resumes from what is stored now.
/// A guest can't do that to anybody else's turn.
fn restart_running_viewers(tx: &HomeTx, uses: &MessageUses) -> Result<()> {
    let under_way = "SELECT turn_id FROM inbox WHERE turn_id NOTNULL
        UNION SELECT turn_id FROM reminders WHERE turn_id NOTNULL";
    for id in tx.db.all(under_way, [], |row| row.get(0))? {
        let turn = tx.db.turn(id)?;
        let may_restart = uses.spared.is_none() || turn.user == uses.author;
        if uses.viewers.contains(&id) && turn.state == TurnState::Running && may_restart {
            tx.db.wake(if turn.origin == TurnOrigin::Task { Wake::Resume(id) } else { Wake::Stop(turn.conversation) });
        }
    }
    Ok(())
}
