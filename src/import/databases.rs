//! Reads the conversations and jobs that OpenClaw, Hermes and hamroh keep in SQLite. The database is never changed.

use std::{io::Read, path::Path};

use anyhow::{Context, Result, anyhow, ensure};
use chrono_tz::Tz;
use rusqlite::{Connection, OpenFlags, types::ValueRef};
use ruzstd::decoding::StreamingDecoder;
use serde_json::{Value, json};
use url::Url;

use super::{
    item::ImportItem,
    jobs,
    messages::MessageWriter,
    source::SourceTree,
    target::ImportTarget,
    transcripts::{MAX_EVENT_BYTES, add_event},
    values::{first, number, time},
};
use crate::{
    domain::ids::{ChatId, MessageId, UserId},
    home::ASSISTANT,
    store::{ImportedMessage, MessageIdentity},
};

pub fn import(target: &ImportTarget, tree: &SourceTree, item: &ImportItem) -> Result<()> {
    let path =
        tree.on_disk(&item.entry).context("a database isn't read inside a zip; unpack it and import the folder")?;
    let database = FormerDatabase { sql: open(&path)?, target };
    let zone = item.agent.settings.zone.unwrap_or(target.setup.settings.timezone);
    let mut messages = MessageWriter::new(target);
    let mut found = Vec::new();
    let tables = [
        database.each_row("cron_jobs", "job_json", |row| {
            found.push(serde_json::from_str(row["job_json"].as_str().unwrap_or_default()).unwrap_or(row));
            Ok(())
        })?,
        database.each_row("reminders", "trigger_at", |row| {
            found.extend(hamroh_job(&row));
            Ok(())
        })?,
    ];
    jobs::import(target, item, &found)?;
    let talk = [
        database.each_row("transcript_events", "event_json", |row| {
            let event = first(&row, &["/event_json", "/event_zstd"]).as_str().unwrap_or_default();
            match serde_json::from_str(event) {
                Ok(event) => add_event(&mut messages, row["session_id"].as_str().unwrap_or_default(), &event, zone)?,
                Err(_) => messages.skip(),
            }
            Ok(())
        })?,
        database.each_row("messages", "session_id", |mut row| {
            // Hermes marks content that is a list of blocks in this way.
            if let Some(blocks) = row["content"].as_str().and_then(|text| text.strip_prefix("\0json:")) {
                row["content"] = serde_json::from_str(blocks).unwrap_or_default();
            }
            // What was undone is neither active nor part of a summary.
            if row["active"] == 0 && row["compacted"] == 0 {
                return Ok(());
            }
            add_event(&mut messages, row["session_id"].as_str().unwrap_or_default(), &row, zone)
        })?,
        database.each_row("messages", "direction", |row| match hamroh_message(&row) {
            Some(message) => messages.add(message),
            None => Ok(()),
        })?,
    ];
    ensure!(tables.contains(&true) || talk.contains(&true), "it has no conversations or jobs in a form that is known");
    messages.finish(&item.entry.path)
}

/// Without a write-ahead log the file is whole, and SQLite need not create one beside it.
fn open(path: &Path) -> Result<Connection> {
    let mut url = Url::from_file_path(path).map_err(|()| anyhow!("its path is not absolute"))?;
    let has_log = Path::new(&format!("{}-wal", path.display())).exists();
    url.set_query(Some(if has_log { "mode=ro" } else { "immutable=1" }));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(url.as_str(), flags).context("it can't be opened; check its permissions")
}

struct FormerDatabase<'a> {
    sql: Connection,
    target: &'a ImportTarget,
}

impl FormerDatabase<'_> {
    /// Gives each row as a JSON object, since the columns differ between releases. False if there is no table with that
    /// name and column.
    fn each_row(&self, table: &str, column: &str, mut take: impl FnMut(Value) -> Result<()>) -> Result<bool> {
        if !self.sql.column_exists(None::<&str>, table, column)? {
            return Ok(false);
        }
        let mut statement = self.sql.prepare(&format!("SELECT * FROM {table}"))?;
        let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let mut fields = serde_json::Map::new();
            for (index, name) in names.iter().enumerate() {
                let value = match row.get_ref(index)? {
                    ValueRef::Integer(number) => json!(number),
                    ValueRef::Real(number) => json!(number),
                    ValueRef::Text(bytes) => json!(String::from_utf8_lossy(bytes)),
                    ValueRef::Blob(bytes) if name.ends_with("_zstd") => json!(unpacked(bytes)),
                    ValueRef::Blob(_) | ValueRef::Null => Value::Null,
                };
                fields.insert(name.clone(), value);
            }
            self.target.advance(fields.values().filter_map(Value::as_str).map(|text| text.len() as u64).sum())?;
            take(fields.into())?;
        }
        Ok(true)
    }
}

fn unpacked(bytes: &[u8]) -> Option<String> {
    let mut text = String::new();
    StreamingDecoder::new(bytes).ok()?.take(MAX_EVENT_BYTES).read_to_string(&mut text).ok()?;
    Some(text)
}

/// None for one that was sent or cancelled, and for hamroh's own reflection.
fn hamroh_job(row: &Value) -> Option<Value> {
    let seeded_as = row["auto_seed_key"].as_str();
    let is_over = row["status"] == "sent" || row["status"] == "cancelled";
    if is_over || seeded_as.is_some_and(|key| key.starts_with("self-reflection")) {
        return None;
    }
    let schedule = match first(row, &["/cron_expr"]) {
        Value::Null => json!({"at": row["trigger_at"], "tz": "UTC"}),
        cron => json!({"expr": cron, "tz": "UTC"}),
    };
    let is_prompt = seeded_as.is_some() || row["text"].as_str().is_some_and(|text| text.contains("<skill "));
    let payload = json!({"kind": if is_prompt { "agentTurn" } else { "systemEvent" }, "text": row["text"]});
    Some(json!({"schedule": schedule, "payload": payload}))
}

/// None for one that was deleted.
fn hamroh_message(row: &Value) -> Option<ImportedMessage> {
    let name = first(row, &["/first_name", "/username"]).as_str().unwrap_or("user");
    (row["deleted"] != 1).then_some(())?;
    Some(ImportedMessage {
        chat: ChatId(number(&row["chat_id"])?),
        number: MessageId(number(&row["message_id"])?),
        identity: MessageIdentity::NumberAndTime,
        user: number(&row["user_id"]).map(UserId),
        speaker: if row["direction"] == "out" { ASSISTANT } else { name }.to_owned(),
        text: row["text"].as_str().unwrap_or_default().to_owned(),
        at: time(&row["timestamp"], Tz::UTC)?,
        reply_to: number(&row["reply_to_id"]).map(MessageId),
    })
}
