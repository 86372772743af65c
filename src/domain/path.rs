//! Paths inside the home. Holding a `HomePath` proves that it can't lead outside by its spelling.

use std::fmt;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{
    conversation::Scope,
    ids::{ChatId, UserId},
};

const MAX_PATH_BYTES: usize = 240;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HomePath(String);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Area {
    /// `prompts/project.md`.
    Project,
    /// `memories/self/lessons.md`.
    Advice,
    /// The rest of `memories/self/`, which code writes.
    Record,
    UserNotes(UserId),
    GroupNotes(ChatId),
    /// The owner's other memories.
    TopicNotes,
    Skill,
    Other,
}

impl HomePath {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim().trim_start_matches("./");
        ensure!(text.len() <= MAX_PATH_BYTES, "the path is longer than {MAX_PATH_BYTES} bytes; use a shorter name");
        let plain = |part: &str| {
            !part.is_empty()
                && !part.starts_with('.')
                && !part.contains(|c: char| c.is_control() || c == '\\' || c == ':')
        };
        ensure!(
            text.split('/').all(plain),
            "{text:?} is not a plain path inside the home; write it like memories/notes/facts.md"
        );
        Ok(Self(text.to_owned()))
    }

    pub fn system() -> Self {
        Self("prompts/system.md".into())
    }

    pub fn project() -> Self {
        Self("prompts/project.md".into())
    }

    pub fn advice() -> Self {
        Self("memories/self/lessons.md".into())
    }

    pub fn journal() -> Self {
        Self("memories/self/learnings.md".into())
    }

    pub fn user_notes(user: UserId) -> Self {
        Self(format!("memories/notes/users/{user}.md"))
    }

    pub fn group_notes(chat: ChatId) -> Self {
        Self(format!("memories/notes/groups/{chat}.md"))
    }

    pub fn topic_notes(topic: &str) -> Self {
        Self(format!("memories/notes/{}.md", slug(topic).unwrap_or_else(|| "facts".into())))
    }

    pub fn skill_file(name: &str, file: &str) -> Result<Self> {
        ensure!(!name.contains('/'), "{name:?} is not a skill's name; use lowercase words and hyphens");
        Self::parse(&format!("skills/{name}/{file}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The file's name without its extension.
    pub fn stem(&self) -> &str {
        let name = self.0.rsplit('/').next().unwrap_or_default();
        name.rsplit_once('.').map_or(name, |(stem, _)| stem)
    }

    pub fn area(&self) -> Area {
        // Some file systems ignore case, so `memories/Self/` must not pass for a note.
        let lower = self.0.to_uppercase().to_lowercase();
        let id = |file: &str| file.strip_suffix(".md")?.parse::<i64>().ok().filter(|id| file == format!("{id}.md"));
        match lower.split('/').collect::<Vec<_>>().as_slice() {
            ["prompts", "project.md"] => Area::Project,
            ["memories", "self", "lessons.md"] => Area::Advice,
            ["memories", "self", ..] => Area::Record,
            ["memories", "notes", "users", file] => id(file).map_or(Area::TopicNotes, |id| Area::UserNotes(UserId(id))),
            ["memories", "notes", "groups", file] => {
                id(file).map_or(Area::TopicNotes, |id| Area::GroupNotes(ChatId(id)))
            }
            ["memories", _, ..] => Area::TopicNotes,
            ["skills", _, _, ..] => Area::Skill,
            _ => Area::Other,
        }
    }

    pub fn is_note(&self) -> bool {
        matches!(self.area(), Area::UserNotes(_) | Area::GroupNotes(_) | Area::TopicNotes)
    }

    /// Whether this is a memory that `scope` may know of.
    pub fn is_memory_of(&self, scope: Scope) -> bool {
        match (scope, self.area()) {
            (_, Area::Project | Area::Skill | Area::Other) => false,
            (Scope::Owner, _) => true,
            // In another case it could be a second file, with a cap of its own.
            (Scope::Guest(user), _) => *self == Self::user_notes(user),
            (Scope::Group(chat), _) => *self == Self::group_notes(chat),
        }
    }
}

/// Lowercase words joined by hyphens, fit for a file's name; none if `text` has no word.
pub fn slug(text: &str) -> Option<String> {
    let lower = text.to_lowercase();
    let words: Vec<&str> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug: String = words.join("-").chars().take(48).collect();
    Some(slug.trim_end_matches('-').to_owned()).filter(|slug| !slug.is_empty())
}

impl fmt::Display for HomePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl TryFrom<String> for HomePath {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text)
    }
}

impl From<HomePath> for String {
    fn from(path: HomePath) -> Self {
        path.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_cannot_leave_the_home() {
        for text in ["/etc/passwd", "memories/../.env", "memories//x.md", "memories\\..\\x", "C:/x", ".env", ""] {
            assert!(HomePath::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn case_does_not_turn_a_guarded_file_into_a_note() {
        for text in ["memories/Self/Lessons.md", "memories/ſelf/lessons.md"] {
            assert_eq!(HomePath::parse(text).unwrap().area(), Area::Advice);
        }
    }

    #[test]
    fn a_guest_knows_only_their_own_notes() {
        let guest = Scope::Guest(UserId(7));
        assert!(HomePath::user_notes(UserId(7)).is_memory_of(guest));
        assert!(!HomePath::user_notes(UserId(8)).is_memory_of(guest));
        assert!(!HomePath::topic_notes("facts").is_memory_of(guest));
        for twin in ["memories/NOTES/users/7.md", "Memories/notes/users/7.md", "memories/notes/users/7.MD"] {
            assert!(!HomePath::parse(twin).unwrap().is_memory_of(guest), "{twin}");
        }
        assert!(!HomePath::parse("memories/notes/Groups/-7.md").unwrap().is_memory_of(Scope::Group(ChatId(-7))));
        assert!(!HomePath::project().is_memory_of(Scope::Owner));
    }
}
