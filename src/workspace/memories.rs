//! What there is to remember in a scope: the full list, and the index for the prompt.

use std::{cmp::Reverse, sync::Arc};

use anyhow::Result;
use chrono::NaiveDate;

use super::{
    cache::ListingKind,
    handle::Workspace,
    index,
    records::{REFLECTIONS, SIGHTINGS},
};
use crate::{
    domain::{
        clock::Time,
        conversation::Scope,
        path::{Area, HomePath},
        schedule::parse_day,
    },
    text::{allowance, frontmatter},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Memory {
    pub path: HomePath,
    /// From the frontmatter, else the first line; for a file that can't be read, the reason.
    pub description: String,
}

pub struct NotesInView {
    /// Each with its text.
    pub whole: Vec<(HomePath, String)>,
    pub index: String,
}

/// With more topics than this, the prompt has only their index.
const MAX_WHOLE_NOTES: usize = 20;

/// The day that a note is about, if its name begins with one.
pub fn day_of(path: &HomePath) -> Option<NaiveDate> {
    parse_day(path.stem()).ok()
}

impl Workspace {
    /// All that `scope` may know of, sorted, without the daily logs and reflections.
    pub fn memories(&self, scope: Scope) -> Result<Vec<Memory>> {
        self.memories_with(scope, &[])
    }

    /// The same, and the notes that the owner has shared with it.
    pub fn memories_with(&self, scope: Scope, shared: &[HomePath]) -> Result<Vec<Memory>> {
        let paths = match scope {
            Scope::Owner => self.files.walk("memories", |folder| folder != SIGHTINGS && folder != REFLECTIONS)?,
            Scope::Guest(user) => vec![HomePath::user_notes(user)],
            Scope::Group(chat) => [&[HomePath::group_notes(chat)], shared].concat(),
        };
        Ok(paths.into_iter().filter_map(|path| Some(Memory { description: self.describe(&path)?, path })).collect())
    }

    /// The notes of `scope` for the system prompt: whole while they are few and short, and the others as an index.
    /// `shared` are the notes that the owner and a group both write to. The owner is shown only their names.
    pub fn notes_in_view(&self, scope: Scope, shared: &[HomePath], budget_bytes: usize) -> Result<NotesInView> {
        let paths: Arc<[HomePath]> = match scope {
            Scope::Owner => self.topic_notes()?,
            // A guest's one note is in the prompt already, as their preferences.
            Scope::Guest(_) => Arc::new([]),
            Scope::Group(_) => self.memories_with(scope, shared)?.into_iter().map(|memory| memory.path).collect(),
        };
        let is_by_others = |path: &HomePath| scope == Scope::Owner && shared.contains(path);
        let topics = paths.partition_point(|path| day_of(path).is_none());
        let (mut whole, mut fits) = (Vec::new(), allowance(budget_bytes));
        for path in paths.iter().take(if topics <= MAX_WHOLE_NOTES { topics } else { 0 }).filter(|it| !is_by_others(it))
        {
            if let Ok(Some(summary)) = self.cache.summary(path)
                && fits(summary.body_bytes + path.as_str().len())
                && let Ok(Some(text)) = self.read(path)
            {
                whole.push((path.clone(), frontmatter::parse(&text).body.trim().to_owned()));
            }
        }
        let is_listed = |path: &HomePath| whole.iter().all(|(shown, _)| shown != path);
        let describe = |path: &HomePath| match is_by_others(path) {
            true => Some(String::new()),
            false => self.describe(path).filter(|_| is_listed(path)),
        };
        let index = index::render(&paths, budget_bytes, "memory_list", HomePath::as_str, describe, is_listed);
        whole.retain(|(_, text)| !text.is_empty());
        Ok(NotesInView { whole, index })
    }

    /// When a file was last changed.
    pub fn modified(&self, path: &HomePath) -> Option<Time> {
        Some(self.files.dir.metadata(path.as_str()).ok()?.modified().ok()?.into_std().into())
    }

    /// The owner's notes by name, and then those of single days, the latest first.
    pub fn topic_notes(&self) -> Result<Arc<[HomePath]>> {
        self.cache.listing(ListingKind::TopicNotes, |watch| {
            let mut paths = self.files.walk("memories", |folder| {
                let holds_notes = folder != "memories/self";
                if holds_notes {
                    watch(folder);
                }
                holds_notes
            })?;
            paths.retain(|path| path.area() == Area::TopicNotes);
            paths.sort_by_cached_key(|path| day_of(path).map(Reverse));
            Ok(paths)
        })
    }

    fn describe(&self, path: &HomePath) -> Option<String> {
        match self.cache.summary(path) {
            Ok(summary) => {
                summary.map(|it| it.description.as_ref().or(it.first_line.as_ref()).cloned().unwrap_or_default())
            }
            Err(problem) => Some(format!("unreadable: {problem:#}")),
        }
    }
}
