//! Finds a text in a record, however it was quoted, escaped, wrapped or capitalised on its way there.

use std::{ops::Range, sync::LazyLock};

use regex_lite::Regex;
use serde_yaml::Value;

const FORGOTTEN: &str = "[forgotten]";

/// Markers, ids and labels. Forgetting the message "pending" must not break the journal.
static STRUCTURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)\[(?:pending|error|forgotten)\]|(?:\[[^\[\]\n]*\] )?<!-- lesson \d+[a-z ]* -->|\*\*Proposed rule:\*\*",
    )
    .expect("the pattern is valid")
});

pub struct Scrubber {
    needles: Vec<String>,
}

impl Scrubber {
    pub fn new(texts: &[String]) -> Self {
        let mut needles: Vec<String> = texts.iter().map(|text| Folded::of(text).text.trim().to_owned()).collect();
        needles.retain(|needle| !needle.is_empty());
        Self { needles }
    }

    /// None if there was nothing to replace.
    pub fn text(&self, text: &str) -> Option<String> {
        let folded = Folded::of(text);
        let mut found: Vec<Range<usize>> = self.needles.iter().flat_map(|needle| folded.find(needle)).collect();
        if !found.is_empty() {
            let structure: Vec<_> = STRUCTURE.find_iter(text).map(|part| part.range()).collect();
            found.retain(|range| !structure.iter().any(|part| part.start <= range.start && range.end <= part.end));
        }
        found.sort_by_key(|range| range.start);
        let (mut scrubbed, mut done) = (String::new(), 0);
        for range in &found {
            if let Some(between) = text.get(done..range.start) {
                scrubbed.extend([between, FORGOTTEN]);
            }
            done = done.max(range.end);
        }
        (!found.is_empty()).then(|| scrubbed + text.get(done..).unwrap_or_default())
    }

    /// As `text`, but valid YAML stays valid and keeps its keys.
    pub fn yaml(&self, text: &str) -> Option<String> {
        match serde_yaml::from_str(text) {
            Ok(mut list @ Value::Sequence(_)) => {
                (self.value(&mut list) > 0).then(|| serde_yaml::to_string(&list).ok().or_else(|| self.text(text)))?
            }
            _ => self.text(text),
        }
    }

    fn value(&self, value: &mut Value) -> usize {
        match value {
            Value::String(text) => self.text(text).map_or(0, |scrubbed| {
                *text = scrubbed;
                1
            }),
            Value::Sequence(items) => items.iter_mut().map(|item| self.value(item)).sum(),
            Value::Mapping(fields) => fields.values_mut().map(|field| self.value(field)).sum(),
            Value::Tagged(tagged) => self.value(&mut tagged.value),
            Value::Null | Value::Bool(_) | Value::Number(_) => 0,
        }
    }
}

/// Text in lowercase with single spaces, and without what quoting and escaping add.
struct Folded {
    text: String,
    /// For each byte of `text`, where its character stands in the original.
    origins: Vec<Range<usize>>,
}

impl Folded {
    fn of(original: &str) -> Self {
        let mut folded = Self { text: String::new(), origins: Vec::new() };
        let mut escaped = false;
        let mut rest = original;
        while let Some((c, after)) = first_char(rest) {
            if c.is_whitespace() || (escaped && matches!(c, 'n' | 'r' | 't')) {
                if !folded.text.ends_with(' ') {
                    folded.text.push(' ');
                }
            } else if !matches!(c, '\\' | '>' | '\'' | '"' | '‘' | '’' | '“' | '”') {
                folded.text.extend(c.to_lowercase());
            }
            folded.origins.resize(folded.text.len(), original.len() - rest.len()..original.len() - after.len());
            rest = after;
            escaped = c == '\\';
        }
        folded
    }

    /// Where `needle` stands in the original, but not inside a word: "ok" is not in "book".
    fn find<'a>(&'a self, needle: &'a str) -> impl Iterator<Item = Range<usize>> {
        let splits_word = |at: usize| {
            self.text
                .split_at_checked(at)
                .is_some_and(|(a, b)| a.ends_with(is_word_part) && b.starts_with(is_word_part))
        };
        // A long text is no accident, even where a quote began or ended mid-word.
        let is_long = needle.chars().count() >= 12;
        self.text.match_indices(needle).filter_map(move |(start, _)| {
            let end = start + needle.len();
            let range = self.origins.get(start)?.start..self.origins.get(end - 1)?.end;
            (is_long || !(splits_word(start) || splits_word(end))).then_some(range)
        })
    }
}

/// The first character and what follows it. Escaped Markdown spells some spaces like `&#32;`.
fn first_char(text: &str) -> Option<(char, &str)> {
    let spelled = text.strip_prefix("&#").and_then(|rest| {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        Some((char::from_u32(rest.strip_suffix(after)?.parse().ok()?)?, after.strip_prefix(';')?))
    });
    let mut chars = text.chars();
    spelled.or_else(|| Some((chars.next()?, chars.as_str())))
}

/// Scripts without case mostly have no spaces between words either.
fn is_word_part(c: char) -> bool {
    c.is_lowercase() || c.is_ascii_digit()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scrub(text: &str, record: &str) -> Option<String> {
        Scrubber::new(&[text.to_owned(), String::new()]).text(record)
    }

    #[test]
    fn a_text_is_found_in_each_disguise() {
        let text = "It's *my* code:\n  Élan_42";
        for record in [text, "It''s *my* code: élan_42", r"It’s \*my\* code:\nÉlan\_42", "It's *my* code:\n> Élan_42"]
        {
            assert_eq!(scrub(text, &format!("(é {record})")).as_deref(), Some("(é [forgotten])"), "{record}");
        }
        assert_eq!(scrub("密码", "我的密码是").as_deref(), Some("我的[forgotten]是"));
    }

    #[test]
    fn a_short_text_spares_words_and_structure() {
        assert_eq!(scrub("ok", "a book, ok").as_deref(), Some("a book, [forgotten]"));
        for text in ["pending", "7", "rule", "forgotten"] {
            assert_eq!(scrub(text, "## [forgotten] [pending] <!-- lesson 7 -->\n**Proposed rule:** x"), None);
        }
    }
}
