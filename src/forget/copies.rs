//! Finds the copies of a forgotten message by their words, in the rows that were written with it in view.

use anyhow::Result;
use rusqlite::{ToSql, types::Value};

use super::{findings::Findings, uses::MessageUses};
use crate::{
    domain::ids::ChatId,
    home::HomeTx,
    store::sql::{At, Json, topic},
    workspace::{RecordSubject, Scrubber},
};

/// The fields that hold words. Keys, dates and the names of variants must stay readable.
const PROSE: [&str; 7] = ["text", "arguments", "quoted", "markdown", "summary", "warnings", "raw"];

/// The names that the conditions below use.
const CONTEXT: &str = "WITH viewers AS (SELECT value FROM json_each(:viewers)),
    notified AS (SELECT value FROM json_each(:notified)),
    forgotten AS (SELECT :row, :at, :chat, :topic, :session, :spared)";
const IN_VIEW: &str = "id IN viewers";
const SAID_IN_VIEW: &str = "id IN viewers AND user_id IS NOT :spared";
const OF_TURN_IN_VIEW: &str = "turn_id IN viewers";
const LATER_TALK: &str =
    "(turn_id IN viewers OR chat_id = :chat AND topic_id = :topic AND id > :row AND session = :session)
    AND id > :row AND origin != 'notice' AND (origin = 'forward' OR user_id IS NULL OR user_id IS NOT :spared)";
const VIEWERS_CHAT: &str = "(chat_id, topic_id) IN (SELECT chat_id, topic_id FROM turns WHERE id IN viewers)";

#[derive(Clone, Copy)]
enum ColumnFormat {
    Text,
    Json(&'static [&'static str]),
}

/// Table, column, its format, and the rows that can hold a copy.
type CopyColumn = (&'static str, &'static str, ColumnFormat, &'static str);

const TALK: [CopyColumn; 14] = [
    ("messages", "text", ColumnFormat::Text, LATER_TALK),
    ("turns", "said", ColumnFormat::Text, SAID_IN_VIEW),
    ("turns", "request", ColumnFormat::Text, SAID_IN_VIEW),
    ("turns", "work", ColumnFormat::Json(&PROSE), IN_VIEW),
    ("turns", "reply", ColumnFormat::Text, IN_VIEW),
    ("turns", "steps", ColumnFormat::Json(&PROSE), IN_VIEW),
    ("tool_calls", "args_json", ColumnFormat::Json(&[]), OF_TURN_IN_VIEW),
    ("tool_calls", "result", ColumnFormat::Text, OF_TURN_IN_VIEW),
    ("tool_calls", "error", ColumnFormat::Text, OF_TURN_IN_VIEW),
    ("receipt_lines", "line", ColumnFormat::Json(&PROSE), OF_TURN_IN_VIEW),
    ("conversations", "summary", ColumnFormat::Text, VIEWERS_CHAT),
    ("reminders", "note", ColumnFormat::Text, VIEWERS_CHAT),
    ("inbox", "work", ColumnFormat::Json(&["quoted"]), "chat_id = :chat"),
    ("outbox", "post", ColumnFormat::Json(&PROSE), "post ->> 'turn' IN viewers"),
];

const NOTICES: [CopyColumn; 2] = [
    ("messages", "text", ColumnFormat::Text, "id > :row AND origin = 'notice' AND +chat_id IN notified"),
    ("outbox", "post", ColumnFormat::Json(&PROSE), "chat_id IN notified AND post ->> 'origin' = 'notice'"),
];

/// What housekeeping said of a lesson.
const RUNS: CopyColumn = ("runs", "record", ColumnFormat::Json(&PROSE), "datetime(record ->> 'to') >= :at");

pub(super) fn scrub(tx: &HomeTx, uses: &MessageUses, found: &Findings) -> Result<()> {
    let message = &uses.message;
    let mut notified = vec![message.conversation.chat];
    if found.has_changed_learning() {
        notified.extend([ChatId::TERMINAL, tx.shell_user()?.dm()]);
    }
    let session = (!uses.is_command()).then_some(message.session);
    let context: [(&str, &dyn ToSql); 8] = [
        (":viewers", &Json(&uses.viewers)),
        (":notified", &Json(notified)),
        (":row", &message.row),
        (":at", &At(message.at)),
        (":chat", &message.conversation.chat),
        (":topic", &topic(message.conversation)),
        (":session", &session),
        (":spared", &uses.spared),
    ];
    let (talk, record) = (found.talk_scrubber(uses), found.record_scrubber());
    for column in TALK {
        scrub_column(tx, column, &context, &talk)?;
    }
    for column in NOTICES.into_iter().chain((!found.erased.is_empty()).then_some(RUNS)) {
        scrub_column(tx, column, &context, &record)?;
    }
    scrub_receipts(tx, uses, found)
}

fn scrub_column(tx: &HomeTx, column: CopyColumn, context: &[(&str, &dyn ToSql)], scrubber: &Scrubber) -> Result<()> {
    let (table, column, format, rows) = column;
    let key = if table == "conversations" { "chat_id || '/' || topic_id" } else { "rowid" };
    let select = format!("{CONTEXT} SELECT {key}, {column} FROM {table} WHERE ({rows}) AND {column} NOTNULL");
    // Each row is scrubbed as it is read, so that a long session is never in memory whole.
    let scrubbed = tx.db.all(&select, context, |row| {
        let text = row.get_ref(1)?.as_str()?;
        let clean = match format {
            ColumnFormat::Text => scrubber.text(text),
            ColumnFormat::Json(keys) => scrubber.json(text, keys),
        };
        clean.map(|clean| Ok((clean, row.get::<_, Value>(0)?))).transpose()
    })?;
    for change in scrubbed.into_iter().flatten() {
        tx.db.run(&format!("UPDATE {table} SET {column} = ? WHERE {key} = ?"), change)?;
    }
    Ok(())
}

/// A receipt is known to hold its decision's words, so they go however short they are.
fn scrub_receipts(tx: &HomeTx, uses: &MessageUses, found: &Findings) -> Result<()> {
    for (subject, texts) in &found.subjects {
        let RecordSubject::Decision(id) = subject else { continue };
        let receipts: Vec<(i64, String)> = tx.db.all(
            "SELECT id, text FROM messages WHERE id > ? AND post_id = (SELECT receipt_id FROM decisions WHERE id = ?)",
            (uses.message.row, id),
            |row| row.try_into(),
        )?;
        for (row, text) in receipts {
            if let Some(clean) = Scrubber::new(texts).text(&text) {
                tx.db.run("UPDATE messages SET text = ? WHERE id = ?", (clean, row))?;
            }
        }
    }
    Ok(())
}
