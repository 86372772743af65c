//! Finds the copies of a text, however they were marked up, rendered, escaped, wrapped, capitalised or cut.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
    sync::LazyLock,
};

use regex_lite::Regex;
use serde_json::Value;

pub const FORGOTTEN: &str = "[forgotten]";
/// A part of this many letters is a copy if it was visibly cut: by an ellipsis, or by the edge of a message.
const MIN_CUT_LETTERS: usize = 20;
/// A part of this many letters is a copy wherever it stands.
const MIN_PART_LETTERS: usize = 60;
/// A shorter text isn't looked for inside words: "ok" is not in "book".
const MIN_LETTERS_IN_A_WORD: usize = 12;
const MAX_ANCHORS: usize = 8;
const MAX_ANCHOR_CHARS: usize = 8;

/// Markers, ids and labels. Forgetting the message "pending" must not break the journal.
static STRUCTURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)\[(?:pending|error|forgotten)\]|(?:\[[^\[\]\n]*\] )?<!-- lesson \d+[a-z ]* -->|\*\*Proposed rule:\*\*",
    )
    .expect("the pattern is valid")
});

#[derive(Default)]
pub struct Scrubber {
    needles: Vec<Needle>,
}

impl Scrubber {
    pub fn new<'a>(texts: impl IntoIterator<Item = &'a String>) -> Self {
        let texts = texts.into_iter().filter(|text| !Folded::of(&text.replace(FORGOTTEN, "")).letters.is_empty());
        Self { needles: texts.map(|text| Needle::of(text)).collect() }
    }

    /// For those of the texts that are long enough to be removed wherever they are found.
    pub fn of_distinctive<'a>(texts: impl IntoIterator<Item = &'a String>) -> Self {
        const MIN_CHARS: usize = 8;
        Self::new(BTreeSet::from_iter(texts).into_iter().filter(|text| text.chars().count() >= MIN_CHARS))
    }

    /// The text with each copy replaced; none if it holds no copy.
    pub fn text(&self, text: &str) -> Option<String> {
        if !self.may_be_in(text) {
            return None;
        }
        let folded = Folded::of(text);
        let mut found: Vec<Range<usize>> = self.needles.iter().flat_map(|needle| needle.find_in(&folded)).collect();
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

    /// Returns whether the text changed.
    pub fn in_place(&self, text: &mut String) -> bool {
        self.text(text).map(|scrubbed| *text = scrubbed).is_some()
    }

    /// As `text`, but JSON stays valid: only strings below one of the `keys` change, or any if there are no keys.
    pub fn json(&self, text: &str, keys: &[&str]) -> Option<String> {
        if !self.may_be_in(text) && !text.contains("\\u") {
            return None;
        }
        // What was forgotten may be JSON itself, and then no one string of it is a copy.
        let whole = keys.is_empty().then(|| self.text(text)).flatten();
        match serde_json::from_str(whole.as_deref().unwrap_or(text)) {
            Ok(mut value @ (Value::Object(_) | Value::Array(_))) => {
                self.value(&mut value, keys).then(|| value.to_string()).or(whole)
            }
            _ => whole,
        }
    }

    /// Returns whether the value changed.
    pub fn value(&self, value: &mut Value, keys: &[&str]) -> bool {
        match value {
            // A tool's arguments are JSON inside a string.
            Value::String(text) if keys.is_empty() => self.json(text, keys).map(|scrubbed| *text = scrubbed).is_some(),
            Value::Array(items) => items.iter_mut().fold(false, |changed, item| self.value(item, keys) | changed),
            Value::Object(fields) => {
                let mut changed = false;
                for (key, field) in fields.iter_mut() {
                    changed |= self.value(field, if keys.contains(&key.as_str()) { &[] } else { keys });
                }
                if changed {
                    // The provider's signed copy of a message can't be altered, only dropped.
                    fields.shift_remove("raw");
                }
                changed
            }
            _ => false,
        }
    }

    /// A quick test that spares most texts the slow one.
    fn may_be_in(&self, text: &str) -> bool {
        let lower = lowercase(text);
        self.needles.iter().flat_map(|needle| &needle.anchors).any(|anchor| lower.contains(anchor))
    }
}

struct Needle {
    letters: Vec<char>,
    /// Where each stretch of letters first occurs.
    stretches: HashMap<[char; MIN_CUT_LETTERS], usize>,
    /// Long words from its start, its end and between.
    anchors: Vec<String>,
}

impl Needle {
    fn of(text: &str) -> Self {
        let folded = Folded::of(text);
        let mut stretches = HashMap::new();
        for (at, stretch) in folded.letters.array_windows().enumerate() {
            stretches.entry(*stretch).or_insert(at);
        }
        let mut words = Vec::<String>::new();
        for (at, letter) in folded.letters.iter().enumerate() {
            match words.last_mut() {
                Some(word) if folded.gap_before(at).is_empty() => word.push(*letter),
                _ => words.push(letter.to_string()),
            }
        }
        let last = words.rchunks(3).next();
        let groups = words.chunks(3).step_by(words.len().div_ceil(3 * (MAX_ANCHORS - 1)).max(1)).chain(last);
        let longest = groups.filter_map(|group| group.iter().max_by_key(|word| word.len()));
        let anchors = longest.map(|word| word.chars().take(MAX_ANCHOR_CHARS).collect()).collect();
        Self { letters: folded.letters, stretches, anchors }
    }

    /// The copies, as ranges of the original text.
    fn find_in(&self, text: &Folded) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let mut at = 0;
        while at < text.letters.len() {
            match self.copy_at(text, at) {
                Some(length) => {
                    found.push(text.origins[at].start..text.origins[at + length - 1].end);
                    at += length;
                }
                None => at += 1,
            }
        }
        found
    }

    /// How many letters the copy has that begins there.
    fn copy_at(&self, text: &Folded, at: usize) -> Option<usize> {
        let (rest, whole) = (&text.letters[at..], self.letters.len());
        if rest.first() == self.letters.first() && rest.starts_with(&self.letters) {
            let splits_word = text.is_inside_word(at) || text.is_inside_word(at + whole);
            return (whole >= MIN_LETTERS_IN_A_WORD || !splits_word).then_some(whole);
        }
        if self.stretches.is_empty() {
            return None;
        }
        let from = *self.stretches.get(rest.first_chunk::<MIN_CUT_LETTERS>()?)?;
        let length = rest.iter().zip(&self.letters[from..]).take_while(|(a, b)| a == b).count();
        let was_cut = (from == 0 || text.is_cut_at(at)) && (from + length == whole || text.is_cut_at(at + length));
        (was_cut || length >= MIN_PART_LETTERS).then_some(length)
    }
}

/// A text's letters, digits and symbols in lowercase. Spaces and punctuation are what markup and rendering change.
struct Folded<'a> {
    original: &'a str,
    letters: Vec<char>,
    /// Where each letter stands in the original.
    origins: Vec<Range<usize>>,
}

impl<'a> Folded<'a> {
    fn of(original: &'a str) -> Self {
        let mut folded = Self { original, letters: Vec::new(), origins: Vec::new() };
        let mut is_escaped = false;
        let mut rest = original;
        while let Some((c, after)) = first_char(rest) {
            let is_punctuation = c.is_ascii_punctuation() || matches!(c, '«' | '»' | '\u{2000}'..='\u{206f}');
            if !(is_punctuation || c.is_whitespace() || (is_escaped && matches!(c, 'n' | 'r' | 't'))) {
                folded.letters.extend(c.to_lowercase().map(without_final_form));
                folded.origins.resize(folded.letters.len(), original.len() - rest.len()..original.len() - after.len());
            }
            rest = after;
            is_escaped = c == '\\';
        }
        folded
    }

    /// What was left out between this letter and the one before it.
    fn gap_before(&self, at: usize) -> &str {
        let start = at.checked_sub(1).map_or(0, |before| self.origins[before].end);
        self.original.get(start..self.origins.get(at).map_or(self.original.len(), |it| it.start)).unwrap_or_default()
    }

    fn is_cut_at(&self, at: usize) -> bool {
        at == 0 || at == self.letters.len() || self.gap_before(at).contains('…')
    }

    /// Scripts without case mostly have no spaces between words either.
    fn is_inside_word(&self, at: usize) -> bool {
        let is_word_part = |at: usize| self.letters.get(at).is_some_and(|c| c.is_lowercase() || c.is_ascii_digit());
        at > 0 && is_word_part(at - 1) && is_word_part(at) && self.gap_before(at).is_empty()
    }
}

fn lowercase(text: &str) -> String {
    text.to_lowercase().replace('ς', "σ")
}

fn without_final_form(c: char) -> char {
    if c == 'ς' { 'σ' } else { c }
}

/// The first character and what follows it. An entity, such as `&#32;` or `&lt;`, counts as its character.
fn first_char(text: &str) -> Option<(char, &str)> {
    let mut chars = text.chars();
    let first = chars.next()?;
    let spelled = || {
        let rest = text.strip_prefix("&#")?;
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        Some((char::from_u32(rest.strip_suffix(after)?.parse().ok()?)?, after.strip_prefix(';')?))
    };
    let entity = (first == '&').then(|| text.strip_prefix("&lt;").map(|after| ('<', after)).or_else(spelled));
    entity.flatten().or(Some((first, chars.as_str())))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{domain::seeded, text::escape_markdown};

    fn scrub(text: &str, record: &str) -> Option<String> {
        Scrubber::new(&[text.to_owned(), String::new()]).text(record)
    }

    #[test]
    fn a_text_is_found_in_each_disguise() {
        let text = "It's *my* code:\n  Élan_42";
        let escaped = r"It’s \*my\* code:\nÉlan\_42";
        for record in [text, "It''s my code: élan_42", escaped, "IT'S **MY** code:\n> Élan_42"] {
            assert_eq!(scrub(text, &format!("(é {record})")).as_deref(), Some("(é [forgotten])"), "{record}");
        }
        assert_eq!(scrub("密码", "我的密码是").as_deref(), Some("我的[forgotten]是"));
        assert_eq!(
            scrub("See [it](http://a.example/x)", "See it (http://a.example/x)").as_deref(),
            Some("[forgotten])")
        );
    }

    #[test]
    fn a_short_text_spares_words_and_structure() {
        assert_eq!(scrub("ok", "a book, ok").as_deref(), Some("a book, [forgotten]"));
        for text in ["pending", "7", "rule", "forgotten"] {
            assert_eq!(scrub(text, "## [forgotten] [pending] <!-- lesson 7 -->\n**Proposed rule:** x"), None);
        }
    }

    #[test]
    fn a_copy_goes_even_if_it_was_cut_but_a_like_beginning_stays() {
        let words = "Ключ от сарая и калитки лежит под третьим горшком у крыльца";
        assert_eq!(scrub(words, "Ключ от сарая и калитки лежит под трет… ок").as_deref(), Some("[forgotten]… ок"));
        assert_eq!(scrub(words, "лежит под третьим горшком у крыльца, да").as_deref(), Some("[forgotten], да"));
        assert_eq!(scrub(words, "Ключ от сарая и калитки лежит под тряпкой"), None);
    }

    #[test]
    fn json_keeps_its_shape_and_loses_escaped_copies() {
        let steps = r#"[{"role":"код","arguments":"{\"q\": \"\\u043a\\u043e\\u0434\"}","raw":1}]"#;
        let scrubbed = Scrubber::new(&["Код".to_owned()]).json(steps, &["arguments"]);
        assert_eq!(scrubbed.as_deref(), Some(r#"[{"role":"код","arguments":"{\"q\":\"[forgotten]\"}"}]"#));
    }

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn no_copy_survives_escaping(text in "[a-zяΣİ密😀*_#<\n ]{0,80}", around in "[0-9.…&#; ]{0,9}") {
            let text = format!("{text} quokka {text}");
            let scrubbed = scrub(&text, &format!("{around} {} {around}", escape_markdown(&text)));
            prop_assert!(scrubbed.is_some_and(|it| !it.contains("quokka")));
        }
    }
}
