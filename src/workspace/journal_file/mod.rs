//! The journal, a Markdown file that code and the owner both write.
//!
//! It is kept as the text that it was read from, so whatever code doesn't rewrite stays byte for byte. Code knows
//! its entries by the lesson's id in the heading, and in them it touches only the lines under its own labels.

mod entry;
mod heading;
mod section;
#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, fmt};

pub use self::entry::{EntryState, JournalEntry};
use self::{
    heading::{Heading, escape},
    section::{Label, Section},
};
use crate::{domain::ids::LessonId, text::one_line};

#[derive(Debug, Clone)]
pub struct Journal {
    /// What comes before the first entry, then one for each entry.
    sections: Vec<Section>,
}

/// A pending entry that the owner typed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TypedEntry {
    /// Of its heading, counted from 1.
    pub line: usize,
    pub topic: String,
    /// None if the entry is malformed.
    pub rule: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FoundEntry {
    pub line: usize,
    pub resolved: bool,
    /// On one line.
    pub rule: Option<String>,
}

impl Journal {
    pub fn parse(text: &str) -> Self {
        Self { sections: Section::split(text) }
    }

    /// The pending entries that carry no lesson's id.
    pub fn typed(&self) -> Vec<TypedEntry> {
        let typed = |(line, section): (usize, &Section)| {
            let heading = section.heading.as_ref().filter(|it| it.lesson.is_none() && it.is_pending())?;
            Some(TypedEntry { line, topic: heading.topic(), rule: section.rule() })
        };
        self.numbered().filter_map(typed).collect()
    }

    /// The lessons that have an entry which is not marked as resolved.
    pub fn unresolved(&self) -> BTreeSet<LessonId> {
        self.sections.iter().filter(|section| !section.is_resolved()).filter_map(Section::lesson).collect()
    }

    /// Makes typed entries of a lesson's pending ones that say something else than `rule`: the owner copied or
    /// reopened them. A lesson that is `open` keeps one, which may be a rewording.
    pub fn release_copies(&mut self, lesson: LessonId, rule: &str, open: bool) {
        let mut own: Vec<_> = self.sections.iter_mut().filter(|section| section.lesson() == Some(lesson)).collect();
        let count = own.len();
        own.retain(|section| section.is_pending() && section.rule().unwrap_or_default() != rule);
        let kept = usize::from(open && own.len() == count);
        own.into_iter().skip(kept).flat_map(|section| &mut section.heading).for_each(|it| *it = it.released());
    }

    /// Marks a typed entry as that lesson's. No line moves.
    pub fn adopt(&mut self, typed: &TypedEntry, lesson: LessonId) {
        let at = self.numbered().position(|(line, section)| line == typed.line && section.heading.is_some());
        if let Some(section) = at.and_then(|at| self.sections.get_mut(at))
            && let Some(heading) = section.heading.as_mut().filter(|heading| heading.lesson.is_none())
        {
            *heading = heading.adopted(lesson);
        }
    }

    /// Adds or rewrites a lesson's entry. A resolved lesson that has none gets none.
    pub fn put(&mut self, entry: &JournalEntry) {
        let mut own = self.sections.iter_mut().filter(|section| section.lesson() == Some(entry.lesson));
        if let Some(first) = own.next() {
            rewrite(first, entry);
            own.filter(|twin| twin.is_by_hand() || twin.is_pending()).for_each(|twin| rewrite(twin, entry));
        } else if !matches!(entry.state, EntryState::Resolved { .. }) {
            if let Some(last) = self.sections.last_mut() {
                last.end_with_blank_line();
            }
            let mut section = Section::default();
            rewrite(&mut section, entry);
            self.sections.push(section);
        }
    }

    /// A lesson's entry as it stands now. The owner may have changed it.
    pub fn found(&self, lesson: LessonId) -> Option<FoundEntry> {
        let (line, section) = self.numbered().find(|(_, section)| section.lesson() == Some(lesson))?;
        Some(FoundEntry { line, resolved: section.is_resolved(), rule: section.rule() })
    }

    /// Keeps the rule of a lesson's entry under another label, where the next rewrite leaves it alone.
    pub fn set_rule_aside(&mut self, lesson: LessonId) {
        self.own_section(lesson).into_iter().for_each(|section| section.set_aside(Label::Rule));
    }

    /// Does the same for a source or an error that reads like none of those that code has `written`.
    pub fn keep_owners_notes(&mut self, lesson: LessonId, written: &[String]) {
        let Some(section) = self.own_section(lesson).filter(|it| !it.is_by_hand()) else { return };
        // A time reads differently once the time zone has changed.
        let shape = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "0");
        for label in [Label::Source, Label::NotApplied] {
            if section.value(label).is_some_and(|note| written.iter().all(|it| shape(&escape(it)) != shape(note))) {
                section.set_aside(label);
            }
        }
    }

    /// And for the summary of a resolved entry, if it is none of the `wordings` that the lesson has had.
    pub fn keep_owners_summary(&mut self, lesson: LessonId, wordings: &[String]) {
        let Some(section) = self.own_section(lesson) else { return };
        let is_ours = |summary: &str| wordings.iter().any(|it| escape(it).starts_with(summary.trim_end_matches('…')));
        if section.value(Label::Resolved).is_some_and(|summary| !is_ours(summary)) {
            section.set_aside(Label::Resolved);
        }
    }

    fn own_section(&mut self, lesson: LessonId) -> Option<&mut Section> {
        self.sections.iter_mut().find(|section| section.lesson() == Some(lesson))
    }

    /// The newest entries without a marker, oldest first.
    pub fn history(&self, newest: usize) -> Vec<String> {
        let unmarked = self.oldest_first(|heading| heading.marker().is_none());
        let shown = unmarked.iter().skip(unmarked.len().saturating_sub(newest));
        shown.map(|&at| self.sections[at].to_string().trim_end().to_owned()).collect()
    }

    /// Takes out the oldest resolved entries until the journal fits in `bytes`, or none is left to take.
    pub fn archive_past(&mut self, bytes: usize) -> Option<String> {
        let mut size = self.to_string().len();
        let mut moved = String::new();
        for at in self.oldest_first(|heading| heading.is_resolved() && !heading.is_reference()) {
            if size <= bytes {
                break;
            }
            let mut section = std::mem::take(&mut self.sections[at]);
            size -= section.to_string().len();
            section.end_with_blank_line();
            moved.push_str(&section.to_string());
        }
        self.sections.retain(|section| !section.is_empty());
        Some(moved).filter(|moved| !moved.is_empty())
    }

    /// The text with `change` applied to each entry that code wrote. The owner's own stay as they are.
    pub fn with_own_entries(&self, change: impl Fn(LessonId, String) -> String) -> String {
        let text = |it: &Section| match it.lesson() {
            Some(lesson) if !it.is_by_hand() => change(lesson, it.to_string()),
            _ => it.to_string(),
        };
        self.sections.iter().map(text).collect()
    }

    fn numbered(&self) -> impl Iterator<Item = (usize, &Section)> {
        self.sections.iter().scan(1, |next, section| {
            let line = *next;
            *next += section.line_count();
            Some((line, section))
        })
    }

    /// The places of the chosen entries, by date and then by their order in the file.
    fn oldest_first(&self, choose: impl Fn(&Heading) -> bool) -> Vec<usize> {
        let headings = self.sections.iter().enumerate().filter_map(|(at, it)| Some((at, it.heading.as_ref()?)));
        let mut chosen: Vec<_> = headings.filter(|(_, it)| choose(it)).map(|(at, it)| (it.date(), at)).collect();
        chosen.sort();
        chosen.into_iter().map(|(_, at)| at).collect()
    }
}

fn rewrite(section: &mut Section, entry: &JournalEntry) {
    let (marker, rule, label, note) = match &entry.state {
        EntryState::Pending { rule, source } => ("pending", Some(rule), Label::Source, source),
        EntryState::Error { rule, why } => ("error", Some(rule), Label::NotApplied, why),
        EntryState::Resolved { marker, summary } => (marker.as_str(), None, Label::Resolved, summary),
    };
    let by_hand = section.is_by_hand();
    let kept_whole = section.heading.as_ref().filter(|heading| by_hand || heading.is_reference());
    let shrinks = kept_whole.is_none();
    section.heading = Some(kept_whole.map_or_else(|| Heading::of(entry, marker), |heading| heading.marked(marker)));

    let mut fields = Vec::new();
    let rule = rule.map(|rule| one_line(rule));
    if by_hand {
        if let Some(rule) = rule.filter(|rule| section.rule().as_ref() != Some(rule)) {
            section.set_aside(Label::Rule);
            fields.push((Label::Rule, rule));
        }
    } else if shrinks || rule.is_some() {
        section.remove(Label::Rule);
        section.remove(Label::Source);
        fields.extend(rule.map(|rule| (Label::Rule, rule)));
    }
    section.remove(Label::NotApplied);
    section.remove(Label::Resolved);
    if !(by_hand && label == Label::Source) {
        fields.push((label, escape(note)));
    }
    section.begin_with(&fields);
}

impl fmt::Display for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sections.iter().try_for_each(|section| section.fmt(f))
    }
}
