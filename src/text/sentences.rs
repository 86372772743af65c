//! The sentences of a paragraph, so that a change to one of them leaves the others as they are.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

use super::compare::contains_quote;

/// A shorter word before a full stop may be an abbreviation.
const MIN_LAST_WORD_CHARS: usize = 4;
/// After a full stop, Unicode's rules seek the next letter anew from each space or bracket. This bounds that search.
const MAX_CHARS_TO_LETTER: usize = 32;

/// Unicode ends a sentence at each line's end, and at no full stop before a small letter. Replacing one byte by another
/// mends both, and the positions still hold for `text`.
fn spans(text: &str) -> Vec<Range<usize>> {
    // Where sentences begin with capitals, a stop before a small letter is an abbreviation's.
    let in_small_letters = text.chars().find(|ch| ch.is_alphabetic()).is_some_and(char::is_lowercase);
    let ends = |word: &&str| in_small_letters && word.chars().count() >= MIN_LAST_WORD_CHARS && !word.contains('.');
    let marked = |word: &str| word.strip_suffix(". ").filter(ends).map_or(word.to_owned(), |word| format!("{word}! "));
    let flat: String = text.replace(['\r', '\n'], " ").split_inclusive(' ').map(marked).collect();
    let flat = with_lone_stops_final(&flat);
    let trimmed = |(at, part): (usize, &str)| at + part.len() - part.trim_start().len()..at + part.trim_end().len();
    flat.split_sentence_bound_indices().map(trimmed).filter(|span| !span.is_empty()).collect()
}

fn with_lone_stops_final(text: &str) -> String {
    let is_lone = |at: usize| {
        let after = text.get(at..).unwrap_or_default().chars().skip(1).take(MAX_CHARS_TO_LETTER);
        after.take_while(|c| !c.is_alphanumeric() || is_combining_mark(*c)).count() == MAX_CHARS_TO_LETTER
    };
    let replaced = |(at, c)| match c {
        '.' if is_lone(at) => '!',
        '․' | '﹒' | '．' if is_lone(at) => '。',
        _ => c,
    };
    text.char_indices().map(replaced).collect()
}

pub fn of(text: &str) -> impl Iterator<Item = &str> {
    spans(text).into_iter().filter_map(|span| text.get(span))
}

/// The shortest run of whole sentences that holds `quote`.
pub fn around<'a>(text: &'a str, quote: &str) -> Option<&'a str> {
    let (spans, quoted) = (contains_quote(text, quote).then(|| spans(text))?, of(quote).count().max(1));
    let runs = [quoted, quoted + 1].into_iter().flat_map(|length| spans.windows(length));
    let runs = runs.filter_map(|run| text.get(run.first()?.start..run.last()?.end));
    runs.filter(|run| contains_quote(run, quote)).min_by_key(|run| run.len()).or(Some(text))
}

/// `text` without these whole sentences, however they are wrapped. None if it doesn't have them.
pub fn without(text: &str, sentences: &str) -> Option<String> {
    let spans = spans(text);
    spans.iter().find_map(|first| {
        let (before, rest) = text.split_at_checked(first.start)?;
        let after = sentences.split_whitespace().try_fold(rest, |rest, word| rest.trim_start().strip_prefix(word))?;
        spans.binary_search_by_key(&(text.len() - after.len()), |span| span.end).ok()?;
        Some(format!("{before}{}", after.trim_start()).trim_end().to_owned())
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::seeded;

    const PARAGRAPH: &str = "You are Wren.  Give miles, e.g. on\n  a walk. Пиши кратко!";

    #[test]
    fn a_quote_widens_to_whole_sentences() {
        assert_eq!(around(PARAGRAPH, "give MILES"), Some("Give miles, e.g. on\n  a walk."));
        assert_eq!(around(PARAGRAPH, "a walk. Пиши"), PARAGRAPH.strip_prefix("You are Wren.  "));
        assert_eq!(around(PARAGRAPH, "kilometres"), None);
        assert_eq!(around("Give miles. At sea, give miles too.", "Give miles."), Some("Give miles."));
        assert_eq!(around("you are wren. give miles. be kind.", "miles"), Some("give miles."));
        assert_eq!(around("Be kind. Quote prices incl. tax.", "prices"), Some("Quote prices incl. tax."));
    }

    #[test]
    fn only_whole_sentences_are_taken_out() {
        assert_eq!(without(PARAGRAPH, "Give miles, e.g. on a walk.").unwrap(), "You are Wren.  Пиши кратко!");
        assert_eq!(without("簡潔に。敬語で。", "敬語で。").unwrap(), "簡潔に。");
        assert_eq!(without(PARAGRAPH, "Give miles"), None);
    }

    #[test]
    fn a_stop_far_from_the_next_word_ends_its_sentence() {
        assert!(of(&format!("One.{}two", " ".repeat(60_000))).eq(["One.", "two"]));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_sentences_hold_all_the_text(text in "([A-Zaé語 ]{1,4}|[.!?。] ?|\r?\n|\u{a0}|\\PC){0,12}") {
            let packed = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(packed(&of(&text).collect::<String>()), packed(&text));
            for sentence in of(&text) {
                let rest = without(&text, sentence).unwrap();
                prop_assert_eq!(packed(&rest).len() + packed(sentence).len(), packed(&text).len());
            }
        }
    }
}
