//! A small change to one file, which can be checked, shown, applied and later undone on its own.

mod description;
mod error;
mod outline;
mod revert;
#[cfg(test)]
mod tests;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use similar::{ChangeTag, TextDiff};

use self::description::summary;
pub use self::{
    description::{LATEST, latest_entries},
    error::ChangeError,
    revert::revert,
};
use super::{
    encoding::unix_line_ends,
    path::{Area, HomePath},
};
use crate::text::{frontmatter, without_bullet};

const PROJECT_KIB: usize = 128;
const OTHER_KIB: usize = 64;
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: HomePath,
    pub edit: Edit,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Edit {
    Append {
        text: String,
        /// A heading line. The text goes at the end of that section, which is created if missing.
        section: Option<String>,
        /// Refreshes the frontmatter. A new memory gets frontmatter even without it.
        description: Option<String>,
    },
    /// `old` must occur exactly once. Removing all of a line's content removes the line.
    Patch { old: String, new: String },
    Replace {
        content: String,
        /// The [`hash`] of what it replaces; none if the file must not exist.
        base: Option<String>,
    },
}

impl Edit {
    /// The words that it brings into the file.
    pub fn new_text(&self) -> &str {
        let (Self::Append { text, .. } | Self::Patch { new: text, .. } | Self::Replace { content: text, .. }) = self;
        text
    }
}

impl Change {
    /// The file's new text, given its present one.
    pub fn apply(&self, current: Option<&str>) -> Result<String, ChangeError> {
        let old_text = current.unwrap_or_default();
        let new_text = match &self.edit {
            Edit::Append { text, section, description } => {
                let text = unix_line_ends(text);
                let appended = outline::append(old_text, &text, section.as_deref());
                self.described(appended, description.as_deref(), old_text.trim().is_empty())
            }
            Edit::Patch { old, new } => {
                patch(old_text, &unix_line_ends(old), &unix_line_ends(new), self.path.is_note())?
            }
            Edit::Replace { content, base } if *base == current.map(hash) => unix_line_ends(content),
            Edit::Replace { .. } => return Err(ChangeError::ChangedSince),
        };
        let limit_kib = if self.path.area() == Area::Project { PROJECT_KIB } else { OTHER_KIB };
        if new_text.len() > (limit_kib * 1024).max(old_text.len()) {
            return Err(ChangeError::TooLarge { limit_kib });
        }
        Ok(new_text)
    }

    fn described(&self, text: String, description: Option<&str>, is_new: bool) -> String {
        let is_memory = !matches!(self.path.area(), Area::Project | Area::Skill | Area::Other);
        match description.filter(|description| !description.trim().is_empty()) {
            Some(description) => frontmatter::with_description(&text, self.path.stem(), description),
            None if is_new && is_memory && !frontmatter::parse(&text).has_frontmatter => {
                frontmatter::header(self.path.stem(), &summary(&text)) + &text
            }
            None => text,
        }
    }
}

fn patch(text: &str, old: &str, new: &str, is_note: bool) -> Result<String, ChangeError> {
    if old.trim().is_empty() {
        return Err(ChangeError::Missing);
    }
    let document = frontmatter::parse(text);
    let head = text.strip_suffix(document.body).unwrap_or_default();
    if document.description.as_ref().is_some_and(|it| it.starts_with(LATEST)) && document.body.contains(old) {
        let patched = head.to_owned() + &patch_once(document.body, old, new)?;
        return Ok(frontmatter::with_description(&patched, "", &latest_entries(&patched)));
    }
    // A description that only repeats the first entry follows that entry, and is no second occurrence of it.
    if document.description == Some(summary(document.body)) && document.body.contains(old) {
        let body = patch_once(document.body, old, new)?;
        let stale = summary(&body) != summary(document.body);
        return Ok(if stale { frontmatter::with_description(head, "", &summary(&body)) } else { head.into() } + &body);
    }
    let body = match patch_once(document.body, old, new) {
        Err(ChangeError::Missing) => return patch_once(text, old, new),
        body => body?,
    };
    let tells_of_old = is_note && document.description.is_some_and(|it| description::tells_of(&it, old, &body));
    Ok(if tells_of_old { frontmatter::with_description(head, "", &latest_entries(&body)) } else { head.into() } + &body)
}

fn patch_once(text: &str, old: &str, new: &str) -> Result<String, ChangeError> {
    let (above, below) = text.split_once(old).ok_or(ChangeError::Missing)?;
    if text.rfind(old) != Some(above.len()) {
        return Err(ChangeError::Several(text.matches(old).count().max(2)));
    }
    let (earlier, line_start) = above.split_at(above.rfind('\n').map_or(0, |at| at + 1));
    let (line_end, later) =
        if old.ends_with('\n') { ("", below) } else { below.split_once('\n').unwrap_or((below, "")) };
    let starts_line = without_bullet(&format!("{line_start}x")) == "x" && !old.starts_with('\n');
    if new.is_empty() && starts_line && line_end.trim().is_empty() {
        return Ok(format!("{earlier}{later}"));
    }
    Ok(format!("{above}{new}{below}"))
}

/// The changed lines behind `-` and `+`, with one line of context; `…` stands between distant parts.
pub fn diff(before: &str, after: &str) -> String {
    let (before, after): (Vec<&str>, Vec<&str>) = (before.lines().collect(), after.lines().collect());
    let diff = TextDiff::from_slices(&before, &after);
    let hunk = |ops: &Vec<similar::DiffOp>| {
        let lines = ops.iter().flat_map(|op| diff.iter_changes(op)).map(|change| match change.tag() {
            ChangeTag::Equal => format!(" {}", change.value()),
            ChangeTag::Delete => format!("-{}", change.value()),
            ChangeTag::Insert => format!("+{}", change.value()),
        });
        lines.collect::<Vec<_>>().join("\n")
    };
    diff.grouped_ops(1).iter().map(hunk).collect::<Vec<_>>().join("\n…\n")
}

pub fn hash(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}
