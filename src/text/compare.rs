//! Comparing what people typed, whatever its case, spacing and punctuation.

use std::collections::BTreeSet;

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::{
    characters::{is_emoji, is_letter, is_selector, is_spaced_letter},
    list_items::without_bullet,
};

const QUOTATION_MARKS: &str = "\"'`‘’‚‛“”„‟«»‹›ʼ′″「」『』";

/// Whether `quote` occurs in `message` as whole words, ignoring case, spacing and the style of quotation marks.
pub fn contains_quote(message: &str, quote: &str) -> bool {
    contains_any_quote(message, &[FoldedQuote::of(quote)])
}

/// A quote without its case, spacing and outer punctuation. It is empty if it has no word.
pub struct FoldedQuote(String);

impl FoldedQuote {
    pub fn of(quote: &str) -> Self {
        let is_wrapping = |c: char| c.is_whitespace() || QUOTATION_MARKS.contains(c) || "*_….,;!?。".contains(c);
        let quote: String = fold(quote).trim_matches(is_wrapping).split_whitespace().collect();
        Self(if quote.contains(|c: char| c.is_alphanumeric() || is_emoji(c)) { quote } else { String::new() })
    }
}

pub fn contains_any_quote(message: &str, quotes: &[FoldedQuote]) -> bool {
    let (mut packed, mut inside_word, mut previous) = (String::new(), BTreeSet::new(), ' ');
    let message: Vec<char> = fold(message).chars().collect();
    for (n, &c) in message.iter().enumerate() {
        // "I can" is no quote of "I can't".
        let contraction = c == '\'' && message.get(n + 1) == Some(&'t') && previous == 'n';
        if is_spaced_letter(previous) && (is_spaced_letter(c) || contraction) {
            inside_word.insert(packed.len());
        }
        if !c.is_whitespace() {
            packed.push(c);
        }
        previous = c;
    }
    quotes.iter().filter(|FoldedQuote(quote)| !quote.is_empty() && packed.contains(quote)).any(|FoldedQuote(quote)| {
        occurrences(packed.as_bytes(), quote.as_bytes())
            .any(|at| !inside_word.contains(&at) && !inside_word.contains(&(at + quote.len())))
    })
}

/// Where `part`, which is not empty, begins in `text`, overlaps included. This is Knuth-Morris-Pratt, as the standard
/// library skips overlaps and trying each place takes quadratic time.
fn occurrences(text: &[u8], part: &[u8]) -> impl Iterator<Item = usize> {
    let advance = move |borders: &[usize], mut matched: usize, byte: u8| {
        while matched > 0 && part.get(matched) != Some(&byte) {
            matched = borders[matched - 1];
        }
        matched + usize::from(part.get(matched) == Some(&byte))
    };
    let mut borders = vec![0];
    for (n, &byte) in part.iter().skip(1).enumerate() {
        borders.push(advance(&borders, borders[n], byte));
    }
    let mut matched = 0;
    text.iter().enumerate().filter_map(move |(n, &byte)| {
        matched = advance(&borders, matched, byte);
        (matched == part.len()).then(|| n + 1 - matched)
    })
}

/// Equal for texts that differ only in case, punctuation, spacing or list bullet.
pub fn fingerprint(text: &str) -> String {
    let chars: Vec<char> =
        text.lines().flat_map(|line| fold(without_bullet(line)).chars().collect::<Vec<_>>()).collect();
    let digit_at = |n: Option<usize>| n.and_then(|n| chars.get(n)).is_some_and(char::is_ascii_digit);
    let matters = |(n, c): &(usize, &char)| {
        // 1.5 is not 15, -5 is not 5, and C++ is not C.
        let in_number = digit_at(Some(n + 1))
            && match c {
                '.' | ',' | ':' | '/' => digit_at(n.checked_sub(1)),
                '-' => !n.checked_sub(1).is_some_and(|n| chars[n].is_alphabetic()),
                _ => false,
            };
        is_letter(**c) || is_emoji(**c) || "+#<>=%$€£¥".contains(**c) || in_number
    };
    chars.iter().enumerate().filter(matters).map(|(_, c)| c).collect()
}

/// Lowercase words. In scripts without spaces each character counts as one.
pub fn words(text: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for c in text.nfkc().collect::<String>().to_lowercase().chars().filter(|c| !is_selector(*c)) {
        let continues =
            is_spaced_letter(previous) && is_spaced_letter(c) || is_letter(previous) && is_combining_mark(c);
        match words.last_mut() {
            Some(word) if continues => word.push(c),
            _ if c.is_alphanumeric() => words.push(c.into()),
            _ => {}
        }
        previous = c;
    }
    words
}

/// The share of all their distinct words that both texts have, from 0 to 1.
pub fn similarity(a: &str, b: &str) -> f64 {
    let (a, b) = (BTreeSet::from_iter(words(a)), BTreeSet::from_iter(words(b)));
    a.intersection(&b).count() as f64 / a.union(&b).count().max(1) as f64
}

/// The candidate that `text` is most likely a rewording of, if any comes near.
pub fn most_alike<T>(text: &str, candidates: impl IntoIterator<Item = T>, words_of: impl Fn(&T) -> &str) -> Option<T> {
    const NEAR: f64 = 0.4;
    let scored = candidates.into_iter().map(|it| (similarity(words_of(&it), text), it));
    scored.filter(|(score, _)| *score >= NEAR).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, it)| it)
}

fn fold(text: &str) -> String {
    let plain = |c| match c {
        '‐'..='―' | '−' => '-',
        _ if QUOTATION_MARKS.contains(c) => '\'',
        _ => c,
    };
    // Upper case first, so that ß meets SS and both sigmas meet. The dot is what İ leaves behind.
    let caseless = text.nfkc().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    caseless.filter(|c| !is_selector(*c) && *c != '\u{307}').map(plain).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::seeded;

    #[test]
    fn a_quote_is_found_in_any_style() {
        for (message, quote) in [
            ("No.  Don’t say\n“sure”, ever", "«don't say \"SURE\", ever.»"),
            ("请不要用表情符号", "不要用"),
            ("that was 👎", "👎"),
            ("reuse it, or use it", "use it"),
            ("Die Straße", "STRASSE"),
        ] {
            assert!(contains_quote(message, quote), "{quote}");
        }
    }

    #[test]
    fn part_of_a_word_is_no_quote() {
        for (message, quote) in [("I dislike it", "like it"), ("I can't", "I can"), ("a - b", "-"), ("a", "")] {
            assert!(!contains_quote(message, quote), "{quote}");
        }
    }

    #[test]
    fn a_fingerprint_ignores_form_but_not_meaning() {
        assert_eq!(fingerprint("- Don’t use  e-mail."), fingerprint("2. dont use Email"));
        for (a, b) in [("1.5 mg", "15 mg"), ("use C++", "use C"), ("end with 👍", "end with 👎"), ("at -5", "at 5")]
        {
            assert_ne!(fingerprint(a), fingerprint(b));
        }
    }

    #[test]
    fn words_are_counted_in_any_script() {
        assert_eq!(words("Café, हिन्दी 日本!"), ["café", "हिन्दी", "日", "本"]);
        assert_eq!(similarity("a b c", "B, c, d"), 0.5);
        assert_eq!(similarity("", ""), 0.0);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_occurrence_is_found(text in "[ab]{0,24}", part in "[ab]{1,5}") {
            let expected = (0..text.len()).filter(|&at| text.as_bytes()[at..].starts_with(part.as_bytes()));
            prop_assert!(occurrences(text.as_bytes(), part.as_bytes()).eq(expected));
        }

        #[test]
        fn a_message_quotes_itself(message in "\\PC{0,12} word \\PC{0,12}") {
            prop_assert!(contains_quote(&message, "WORD"));
        }
    }
}
