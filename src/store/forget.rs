//! Removes a message, and every copy of its words, from the database.
//!
//! Triggers take the terms of each message that is deleted or scrubbed here out of the search index.

use anyhow::Result;
use serde_json::Value;

use super::{Db, StoredMessage, sql::topic};
use crate::domain::{ids::LessonId, lesson::Status};

const GONE: &str = "[forgotten]";

/// Shorter text occurs in too many unrelated places to be removed wherever it is found.
const SHORTEST_COPY: usize = 8;

/// Columns that can hold a copy of what someone said, and whether each is JSON.
const COPIES: [(&str, &str, bool); 13] = [
    ("messages", "text", false),
    ("turns", "said", false),
    ("turns", "request", false),
    ("turns", "reply", false),
    ("turns", "steps", true),
    ("turns", "work", true),
    ("tool_calls", "args_json", false),
    ("tool_calls", "result", false),
    ("tool_calls", "error", false),
    ("inbox", "work", true),
    ("outbox", "post", true),
    ("sightings", "record", true),
    ("runs", "record", true),
];

impl Db {
    /// Returns the texts that files may hold too: the message, quotes of it, and lessons that rested on it alone.
    pub fn forget(&self, message: &StoredMessage) -> Result<Vec<String>> {
        self.purge_log.set(true);
        let mut texts = vec![message.text.clone()];
        for lesson in self.lessons_quoting(message.row)? {
            texts.extend(self.forget_sighting(lesson, message.row)?);
        }
        self.run("DELETE FROM inbox WHERE work ->> '$.message.message' = ?", [message.row])?;
        self.run("DELETE FROM messages WHERE id = ?", [message.row])?;
        if let Some(turn) = message.turn {
            self.stop_turn(&self.turn(turn)?)?;
            self.run("DELETE FROM messages WHERE turn_id = ? AND direction = 'out'", [turn])?;
            self.run("DELETE FROM outbox WHERE post ->> 'turn' = ?", [turn])?;
            self.run("DELETE FROM tool_calls WHERE turn_id = ?", [turn])?;
            self.run(
                "UPDATE turns SET state = 'withdrawn', said = '', request = '', steps = NULL, reply = NULL, work = '[]' WHERE id = ?",
                [turn],
            )?;
        }
        // Summaries and the digests of reflections and wrap-ups retell it in other words.
        let conversation = message.conversation;
        self.run(
            "UPDATE conversations SET summary = NULL WHERE chat_id = ? AND topic_id = ?",
            (conversation.chat, topic(conversation)),
        )?;
        let retelling = "SELECT id FROM turns WHERE origin IN ('reflection', 'wrap_up') AND started_at >= ?";
        let since = || [super::sql::At(message.at)];
        self.run(&format!("DELETE FROM tool_calls WHERE turn_id IN ({retelling})"), since())?;
        self.run(
            &format!("UPDATE turns SET request = '', steps = NULL, reply = NULL WHERE id IN ({retelling})"),
            since(),
        )?;

        texts.retain(|text| text.chars().count() >= SHORTEST_COPY);
        texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
        for text in &texts {
            self.scrub(text)?;
        }
        Ok(texts)
    }

    fn forget_sighting(&self, id: LessonId, message_row: i64) -> Result<Vec<String>> {
        let (gone, left): (Vec<_>, Vec<_>) =
            self.sightings(id)?.into_iter().partition(|it| it.message == Some(message_row));
        self.run("DELETE FROM sightings WHERE lesson_id = ? AND message = ?", (id, message_row))?;
        let mut texts: Vec<String> = gone.into_iter().map(|sighting| sighting.quote).collect();
        let mut lesson = self.lesson(id)?;
        lesson.occurrences = left.len().try_into()?;
        if let Some(replay) = lesson.assessment.as_mut().and_then(|assessment| assessment.replay.as_mut()) {
            replay.example = None;
        }
        if left.is_empty() && lesson.status != Status::Applied {
            texts.extend([std::mem::replace(&mut lesson.text, GONE.into()), std::mem::take(&mut lesson.miss)]);
            lesson.set_status(Status::Retired, self.now());
            (lesson.topic, lesson.trigger, lesson.assessment) = (GONE.into(), None, None);
            lesson.plan = crate::domain::lesson::Plan::Add;
            self.run("UPDATE lessons SET first_fingerprint = '' WHERE id = ?", [id])?;
        }
        self.save_lesson(&lesson)?;
        Ok(texts)
    }

    fn scrub(&self, text: &str) -> Result<()> {
        // Inside JSON it is escaped, and inside JSON within JSON twice.
        let escape = |text: &str| Value::from(text).to_string().strip_prefix('"')?.strip_suffix('"').map(str::to_owned);
        let once = escape(text).unwrap_or_default();
        let twice = escape(&once).unwrap_or_default();
        for (table, column, is_json) in COPIES {
            let spellings = if is_json { [once.as_str(), twice.as_str()] } else { [text, once.as_str()] };
            for spelling in spellings {
                let rows = self.all(
                    &format!("SELECT rowid, {column} FROM {table} WHERE instr({column}, ?)"),
                    [spelling],
                    |row| row.try_into(),
                )?;
                for (row, value) in rows as Vec<(i64, String)> {
                    let clean =
                        if is_json { scrub_json(&value, [text, &once])? } else { value.replace(spelling, GONE) };
                    self.run(&format!("UPDATE {table} SET {column} = ? WHERE rowid = ?"), (clean, row))?;
                }
            }
        }
        Ok(())
    }
}

/// Touches only prose, so that keys, dates and the names of variants stay readable.
fn scrub_json(json: &str, spellings: [&str; 2]) -> Result<String> {
    const PROSE: [&str; 6] = ["text", "arguments", "quote", "quoted", "markdown", "summary"];
    fn walk(value: &mut Value, prose: bool, spellings: [&str; 2]) {
        match value {
            Value::String(text) if prose => *text = text.replace(spellings[0], GONE).replace(spellings[1], GONE),
            Value::Array(items) => items.iter_mut().for_each(|item| walk(item, prose, spellings)),
            Value::Object(fields) => {
                // The provider's signed copy of a message can't be altered, only dropped.
                fields.shift_remove("raw");
                fields
                    .iter_mut()
                    .for_each(|(key, field)| walk(field, prose || PROSE.contains(&key.as_str()), spellings));
            }
            _ => {}
        }
    }
    let mut value = serde_json::from_str(json)?;
    walk(&mut value, false, spellings);
    Ok(value.to_string())
}
