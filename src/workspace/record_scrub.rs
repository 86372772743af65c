//! Takes a text out of the journal and the logs. Only the entries about named subjects are searched, so the same words
//! stay wherever they are no copy.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::NaiveDate;
use serde_json::{Map, Value};

use super::{
    files::MAX_RECORD_BYTES,
    handle::Workspace,
    journal_file::Journal,
    records::{ARCHIVE, REFLECTIONS, SIGHTINGS, log_items, pieces},
    scrub::{FORGOTTEN, Scrubber},
    wholeness::DECISIONS,
};
use crate::domain::{
    encoding,
    ids::{DecisionId, LessonId, TurnId},
    path::HomePath,
};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum RecordSubject {
    /// Its entry in the journal, its sightings and its tests.
    Lesson(LessonId),
    /// Only this speaker's quotes among a lesson's sightings.
    Quote(LessonId, String),
    Decision(DecisionId),
    /// The account that a reflection turn gave. Accounts of earlier releases name no turn.
    Reading(Option<TurnId>),
}

pub struct RecordScrub {
    /// The logs of earlier days aren't opened.
    pub since: NaiveDate,
    /// For the entries of every subject.
    pub shared: Scrubber,
    /// Each with the texts, however short, that its own entries are known to hold.
    pub subjects: BTreeMap<RecordSubject, Scrubber>,
    /// Nothing that was logged of these lessons stays.
    pub erased: BTreeSet<LessonId>,
}

type Rewrite = fn(&RecordScrub, &str) -> String;

impl Workspace {
    /// Returns the files and folders that could not be scrubbed, each with the cause. The others are done regardless.
    pub fn scrub_records(&self, scrub: &RecordScrub) -> Vec<(String, anyhow::Error)> {
        if scrub.subjects.is_empty() {
            return Vec::new();
        }
        let mut failures = Vec::new();
        let mut files: Vec<(String, Rewrite)> = vec![
            (HomePath::journal().into(), RecordScrub::journal),
            (ARCHIVE.into(), RecordScrub::journal),
            (DECISIONS.into(), RecordScrub::decisions),
        ];
        let folders: [(&str, Rewrite); 2] =
            [(SIGHTINGS, RecordScrub::sightings), (REFLECTIONS, RecordScrub::reflections)];
        for (folder, rewrite) in folders {
            // A copy that a sync program made of a log begins with its date too.
            let is_recent = |path: &HomePath| {
                NaiveDate::parse_and_remainder(path.stem(), "%F").is_ok_and(|(day, _)| day >= scrub.since)
            };
            match self.files.walk(folder, |_| true) {
                Ok(paths) => files.extend(paths.into_iter().filter(is_recent).map(|path| (path.into(), rewrite))),
                Err(error) => failures.push((folder.into(), error)),
            }
        }
        for (path, rewrite) in files {
            if let Err(error) = self.rewrite_record(&path, |text| rewrite(scrub, text)) {
                failures.push((path, error));
            }
        }
        failures
    }

    fn rewrite_record(&self, path: &str, rewrite: impl Fn(&str) -> String) -> Result<()> {
        let writer = self.files.writer()?;
        let Some(bytes) = self.files.bytes(path, MAX_RECORD_BYTES)? else { return Ok(()) };
        // A power cut can leave zero bytes in a log, and the rest of it is still text.
        let text = encoding::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned());
        let scrubbed = rewrite(&text);
        if scrubbed == text { Ok(()) } else { writer.write(path, &scrubbed, MAX_RECORD_BYTES) }
    }
}

impl RecordScrub {
    fn text(&self, subject: &RecordSubject, text: &str) -> String {
        let mut text = text.to_owned();
        if let Some(own) = self.subjects.get(subject) {
            self.shared.in_place(&mut text);
            own.in_place(&mut text);
        }
        text
    }

    fn journal(&self, text: &str) -> String {
        Journal::parse(text).with_own_entries(|lesson, entry| self.text(&RecordSubject::Lesson(lesson), &entry))
    }

    fn decisions(&self, text: &str) -> String {
        let scrub = |line: &str| {
            let (head, words) = line.split_once(": ")?;
            let id = DecisionId(number_after(head, " #")?);
            Some(format!("{head}: {}", self.text(&RecordSubject::Decision(id), words)))
        };
        text.split_inclusive('\n').map(|line| scrub(line).unwrap_or_else(|| line.into())).collect()
    }

    fn sightings(&self, text: &str) -> String {
        log_items(text).into_iter().map(|item| self.sighting(&item).unwrap_or(item)).collect()
    }

    /// None if the item stays as it is.
    fn sighting(&self, item: &str) -> Option<String> {
        let lesson = LessonId(number_after(item, "- lesson: ")?);
        let whole = RecordSubject::Lesson(lesson);
        let is_about = |it: &RecordSubject| *it == whole || matches!(it, RecordSubject::Quote(of, _) if *of == lesson);
        let subjects: Vec<_> = self.subjects.keys().filter(|it| is_about(it)).collect();
        if subjects.is_empty() {
            return None;
        }
        let Ok([before]) = serde_yaml::from_str::<[Map<String, Value>; 1]>(item) else {
            // It was edited by hand, and is no YAML any more.
            return Some(subjects.into_iter().fold(item.to_owned(), |item, subject| self.text(subject, &item)));
        };
        let quote =
            RecordSubject::Quote(lesson, before.get("speaker").and_then(Value::as_str).unwrap_or_default().into());
        let mut fields = before.clone();
        for key in ["topic", "miss", "fix", "quote"] {
            let Some(Value::String(text)) = fields.get_mut(key) else { continue };
            *text = match key {
                _ if self.erased.contains(&lesson) => FORGOTTEN.into(),
                "quote" => self.text(&quote, &self.text(&whole, text)),
                _ => self.text(&whole, text),
            };
        }
        serde_yaml::to_string(&[&fields]).ok().filter(|_| fields != before)
    }

    fn reflections(&self, text: &str) -> String {
        let scrub = |section: String| {
            let heading = section.lines().next().unwrap_or_default();
            if heading.starts_with("## Reading of ") {
                return self.text(&RecordSubject::Reading(number_after(heading, " in turn ").map(TurnId)), &section);
            }
            match heading.strip_prefix("## Lesson").and_then(|rest| number_after(rest, " ")).map(LessonId) {
                // Its scenarios retell it in other words.
                Some(id) if self.erased.contains(&id) => format!("## Lesson {id}: {FORGOTTEN}\n\n"),
                Some(id) => self.text(&RecordSubject::Lesson(id), &section),
                None => section.split_inclusive('\n').map(|line| self.chore(line)).collect(),
            }
        };
        pieces(text, "## ").into_iter().map(scrub).collect()
    }

    fn chore(&self, line: &str) -> String {
        number_after(line, " lesson ").map_or(line.into(), |id| self.text(&RecordSubject::Lesson(LessonId(id)), line))
    }
}

fn number_after(text: &str, label: &str) -> Option<i64> {
    text.split_once(label)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
