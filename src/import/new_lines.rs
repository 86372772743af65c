//! Which lines of a text are new to the home.
//!
//! A line is known by a hash of its words and of how often they came before in the text. The hashes of imported lines
//! are kept, so a line that the owner removes stays out.

use std::collections::{HashMap, HashSet};

use sha2::{Digest, Sha256};

use crate::text::{markdown::heading_level, without_bullet};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct KeyedLine<'a> {
    pub text: &'a str,
    /// None for a line that only gives form, such as a blank one or a fence.
    pub key: Option<u64>,
}

pub fn key_of(text: &str) -> u64 {
    Sha256::digest(text).first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

pub fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    line.strip_prefix("```")
        .or(line.strip_prefix("~~~"))
        .is_some_and(|rest| !rest.trim_start_matches('`').contains('`'))
}

pub fn keyed(text: &str) -> Vec<KeyedLine<'_>> {
    let mut seen = HashMap::<u64, u64>::new();
    let mut key = |line: &str| {
        let words = without_bullet(line).trim_matches(|c: char| c.is_whitespace() || "#*·".contains(c));
        if is_fence(line) || words.chars().all(|c| c.is_ascii_punctuation() || c == ' ') {
            return None;
        }
        let key = key_of(words);
        let times = seen.entry(key).or_default();
        *times += 1;
        Some(key.wrapping_add(*times))
    };
    text.lines().map(|text| KeyedLine { text, key: key(text) }).collect()
}

pub fn keys<'a>(lines: &'a [KeyedLine]) -> impl Iterator<Item = u64> + 'a {
    lines.iter().filter_map(|line| line.key)
}

pub fn joined(lines: &[KeyedLine]) -> String {
    lines.iter().flat_map(|line| [line.text, "\n"]).collect()
}

/// The lines whose keys aren't known, each with its heading and its code fence. They are to follow `above`.
pub fn unknown<'a>(lines: &[KeyedLine<'a>], known: &HashSet<u64>, above: &str) -> Vec<KeyedLine<'a>> {
    let mut new = Vec::new();
    let mut last_heading = above.lines().rfind(|line| heading_level(line).is_some());
    let (mut heading, mut opening_fence) = (None, None);
    let (mut is_fenced, mut follows_new) = (false, false);
    for &line in lines {
        if is_fence(line.text) {
            is_fenced = !is_fenced;
            if is_fenced {
                opening_fence = Some(line);
            } else if opening_fence.take().is_none() {
                new.push(line);
            }
            continue;
        }
        let Some(key) = line.key else {
            new.extend((follows_new && opening_fence.is_none()).then_some(line));
            continue;
        };
        let is_heading = !is_fenced && heading_level(line.text).is_some();
        follows_new = !known.contains(&key);
        if is_heading {
            heading = Some(line);
        }
        if follows_new {
            if let Some(heading) = heading.take().filter(|it: &KeyedLine| is_heading || Some(it.text) != last_heading) {
                last_heading = Some(heading.text);
                new.push(heading);
            }
            new.extend(opening_fence.take());
            new.extend((!is_heading).then_some(line));
        }
    }
    new
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::seeded;

    fn added(old: &str, grown: &str) -> String {
        joined(&unknown(&keyed(grown), &keys(&keyed(old)).collect(), old))
    }

    #[test]
    fn a_new_line_comes_with_its_heading_and_its_fence() {
        let old = "# Home\n- Boiler\n```sh\nls\n```\n# Car\n1. Tyres\n";
        let grown = "# Home\n* Boiler\n- Loft\n```sh\nls\npwd\n```\n# Car\n1. Oil\n2. Tyres\n";
        assert_eq!(added(old, grown), "# Home\n- Loft\n```sh\npwd\n```\n# Car\n1. Oil\n");
        assert_eq!(added(old, &format!("{old}- Tyres\n")), "- Tyres\n");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_text_is_all_new_once_and_then_not_at_all(text in "a\n((# |- )?[aя]{1,2}\n|\n|---\n|```\nb\n```\n){0,20}") {
            prop_assert_eq!(added("", &text), text.clone());
            prop_assert_eq!(added(&text, &text), "");
        }
    }
}
