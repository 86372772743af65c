//! The descriptions that code gives to notes.

use crate::{
    domain::path::HomePath,
    text::{clip, frontmatter, one_line},
};

pub(super) const PREFERENCES: &str = "How this person likes things";

/// A whole note, described by its first words.
pub fn with_summary(content: &str, path: &HomePath) -> String {
    frontmatter::with_description(content, path.stem(), &clip(&one_line(frontmatter::parse(content).body), 100))
}
