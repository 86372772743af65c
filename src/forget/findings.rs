//! The words that came of a message, and the lessons and decisions that are known to have held them.

use std::collections::{BTreeMap, BTreeSet};

use chrono::Days;

use super::uses::MessageUses;
use crate::{
    domain::ids::LessonId,
    home::HomeTx,
    workspace::{RecordScrub, RecordSubject, Scrubber},
};

pub(super) struct Findings {
    /// The message's own wordings. A command has none that anything repeats whole.
    wordings: Vec<String>,
    /// Quotes of it, and the words of the lessons and notes that went with it.
    pub texts: Vec<String>,
    /// Replies that a lesson kept as its example. Only Examen's own notices repeat them.
    pub examples: Vec<String>,
    /// Whose entries in the files may hold a copy, each with the texts, however short, that they are known to hold.
    pub subjects: BTreeMap<RecordSubject, Vec<String>>,
    /// The lessons that lost a sighting, an example or some words.
    pub changed: BTreeSet<LessonId>,
    pub without_example: BTreeSet<LessonId>,
    /// Those whose wording lost the message.
    pub reworded: BTreeSet<LessonId>,
    pub erased: BTreeSet<LessonId>,
}

impl Findings {
    pub fn of(uses: &MessageUses) -> Self {
        Self {
            wordings: if uses.is_command() { Vec::new() } else { uses.wordings.clone() },
            texts: Vec::new(),
            examples: Vec::new(),
            subjects: BTreeMap::new(),
            changed: BTreeSet::new(),
            without_example: BTreeSet::new(),
            reworded: BTreeSet::new(),
            erased: BTreeSet::new(),
        }
    }

    /// Notes a text that came of the message, and whose entries hold it.
    pub fn add(&mut self, subject: RecordSubject, text: String) {
        self.subjects.entry(subject).or_default().push(text.clone());
        self.texts.push(text);
    }

    pub fn has_changed_learning(&self) -> bool {
        !self.changed.is_empty() || !self.texts.is_empty()
    }

    /// For the message alone.
    pub fn message_scrubber(&self) -> Scrubber {
        Scrubber::of_distinctive(&self.wordings)
    }

    /// For the turns that had it in view, among them one that quoted a command.
    pub fn talk_scrubber(&self, uses: &MessageUses) -> Scrubber {
        Scrubber::of_distinctive(uses.wordings.iter().chain(&self.texts))
    }

    /// For what Examen itself wrote.
    pub fn record_scrubber(&self) -> Scrubber {
        Scrubber::of_distinctive(self.wordings.iter().chain(&self.texts).chain(&self.examples))
    }

    pub fn for_records(&self, tx: &HomeTx, uses: &MessageUses) -> RecordScrub {
        let mut subjects: BTreeMap<_, _> =
            self.subjects.iter().map(|(subject, texts)| (subject.clone(), Scrubber::new(texts))).collect();
        for &turn in &uses.retellings {
            subjects.insert(RecordSubject::Reading(Some(turn)), Scrubber::default());
            subjects.insert(RecordSubject::Reading(None), Scrubber::default());
        }
        // A day earlier, because the time zone may have changed. And the clock may have been set back.
        let since = tx.day(uses.message.at.min(tx.now)) - Days::new(1);
        RecordScrub { since, shared: self.record_scrubber(), subjects, erased: self.erased.clone() }
    }
}
