//! The description that a file of notes gets from its own entries.

use std::collections::BTreeSet;

use crate::{
    domain::lines,
    text::{clip, markdown, one_line, stems, without_bullet, words},
};

pub(super) const SUMMARY_CHARS: usize = 80;

/// Begins a description that code keeps up to date; any other is the owner's or the model's, and stays.
pub const LATEST: &str = "Notes, latest first:";

pub fn latest_entries(file: &str) -> String {
    let latest: Vec<String> =
        lines::entries(file).iter().rev().take(4).map(|entry| clip(&one_line(entry.text), 32)).collect();
    format!("{LATEST} {}", latest.join("; ")).trim_end().to_owned()
}

/// The start of a text, to describe a file that was given no description.
pub(super) fn summary(body: &str) -> String {
    let lines = || body.lines().filter(|line| !line.trim().is_empty());
    let first = lines().find(|line| markdown::heading_level(line).is_none()).or_else(|| lines().next());
    clip(&one_line(lines::undated(without_bullet(first.unwrap_or_default())).0), SUMMARY_CHARS)
}

/// Whether a description has a word of the removed text that the rest of the note no longer has.
pub(super) fn tells_of(description: &str, removed: &str, rest: &str) -> bool {
    let stems = |text: &str| -> BTreeSet<String> {
        let telling = |word: &String| word.chars().count() > 3 || !word.chars().all(|c| c.is_ascii_alphabetic());
        words(text).into_iter().filter(telling).map(|word| stems::stem(&stems::fold(&word))).collect()
    };
    let shared = &stems(description) & &stems(removed);
    !shared.is_empty() && !shared.is_subset(&stems(rest))
}
