//! The files that code keeps about learning: the journal and its archive, the daily logs, and the decisions.

use anyhow::{Context, Result};
use chrono::NaiveDate;
use serde::Serialize;

use super::{files::MAX_RECORD_BYTES, handle::Workspace, journal_file::Journal, wholeness::DECISIONS};
use crate::{
    domain::path::HomePath,
    text::{frontmatter, one_line},
};

pub const SIGHTINGS: &str = "memories/self/log";
pub const REFLECTIONS: &str = "memories/self/reflections";
pub(super) const ARCHIVE: &str = "memories/self/learnings-archive.md";
const JOURNAL_NEARLY_FULL: usize = 60 << 10;
/// Well under the limit, so that the archive isn't rewritten with every entry.
const JOURNAL_AFTER_ARCHIVING: usize = 48 << 10;
const RECENT_DECISIONS: usize = 50;

impl Workspace {
    /// Entries that still wait can't be archived, so the journal may outgrow any other file.
    pub fn read_journal(&self) -> Result<String> {
        Ok(self.files.text(HomePath::journal().as_str(), MAX_RECORD_BYTES)?.unwrap_or_default())
    }

    /// Replaces the journal. Near 64 KiB its oldest resolved entries move to the archive.
    pub fn write_journal(&self, text: &str) -> Result<()> {
        let writer = self.files.writer()?;
        if text.len() <= JOURNAL_NEARLY_FULL {
            return writer.write(HomePath::journal().as_str(), text, MAX_RECORD_BYTES);
        }
        let mut journal = Journal::parse(text);
        if let Some(moved) = journal.archive_past(JOURNAL_AFTER_ARCHIVING) {
            let archive = self.record(ARCHIVE, "learnings-archive", "Older resolved entries of the journal")?;
            // The archive goes first, so a kill in between loses nothing, and the next try finds its work done.
            if !archive.contains(moved.trim()) {
                writer.write(ARCHIVE, &appended(&archive, &moved), MAX_RECORD_BYTES)?;
            }
        }
        writer.write(HomePath::journal().as_str(), &journal.to_string(), MAX_RECORD_BYTES)
    }

    /// Adds one item to the day's YAML list. One with the same `number` was written by a transaction that then failed,
    /// and is replaced.
    pub fn log_sighting(&self, day: NaiveDate, number: u64, entry: &impl Serialize) -> Result<()> {
        let item = serde_yaml::to_string(&[entry]).context("can't write a sighting as YAML")?;
        let path = format!("{SIGHTINGS}/{day}.md");
        let writer = self.files.writer()?;
        let log = self.record(&path, &format!("log-{day}"), &format!("What was noticed on {day}"))?;
        let last_line = format!("\n  number: {number}\n");
        let mut items = log_items(&log);
        items.retain(|earlier| !earlier.ends_with(&last_line));
        items.push(format!("{item}  number: {number}\n"));
        writer.write(&path, &items.concat(), MAX_RECORD_BYTES)
    }

    pub fn log_reflection(&self, day: NaiveDate, markdown: &str) -> Result<()> {
        let path = format!("{REFLECTIONS}/{day}.md");
        let writer = self.files.writer()?;
        let log = self.record(&path, &format!("reflection-{day}"), &format!("The reasoning of the runs on {day}"))?;
        writer.write(&path, &appended(&log, markdown), MAX_RECORD_BYTES)
    }

    /// Adds one line, unless it is among the last: a decision that is resumed after a kill is logged once.
    pub fn log_decision(&self, line: &str) -> Result<()> {
        let line = one_line(line);
        let writer = self.files.writer()?;
        let log = self.files.text(DECISIONS, MAX_RECORD_BYTES)?.unwrap_or_default();
        if log.lines().rev().take(RECENT_DECISIONS).any(|logged| logged == line) {
            return Ok(());
        }
        writer.write(DECISIONS, &format!("{}{line}\n", with_line_end(log)), MAX_RECORD_BYTES)
    }

    /// A record's text, ready for one more line. A new one has its frontmatter.
    fn record(&self, path: &str, name: &str, description: &str) -> Result<String> {
        let text = self.files.text(path, MAX_RECORD_BYTES)?.filter(|text| !text.trim().is_empty());
        Ok(with_line_end(text.unwrap_or_else(|| frontmatter::header(name, description))))
    }
}

fn appended(text: &str, more: &str) -> String {
    format!("{}\n\n{}\n", text.trim_end(), more.trim_matches('\n'))
}

fn with_line_end(text: String) -> String {
    if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" }
}

/// A daily log in pieces: what comes before its first item, then each item.
pub(super) fn log_items(log: &str) -> Vec<String> {
    pieces(log, "- ")
}

/// The text, cut before each line that begins so.
pub(super) fn pieces(text: &str, start: &str) -> Vec<String> {
    let mut pieces = Vec::<String>::new();
    for line in text.split_inclusive('\n') {
        match pieces.last_mut() {
            Some(piece) if !line.starts_with(start) => piece.push_str(line),
            _ => pieces.push(line.to_owned()),
        }
    }
    pieces
}
