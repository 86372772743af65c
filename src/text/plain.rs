//! Comparing, shortening and showing what people typed.

use std::collections::BTreeSet;

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

const QUOTATION_MARKS: &str = "\"'`‘’‚‛“”„‟«»‹›ʼ′″「」『』";

/// Whether `quote` occurs in `message` as whole words, ignoring case, spacing and the style of quotation marks.
pub fn contains_quote(message: &str, quote: &str) -> bool {
    let is_wrapping = |c: char| c.is_whitespace() || QUOTATION_MARKS.contains(c) || "*_….,;!?。".contains(c);
    let quote = fold(quote);
    let quote: String = quote.trim_matches(is_wrapping).split_whitespace().collect();
    if !quote.contains(|c: char| c.is_alphanumeric() || is_emoji(c)) {
        return false;
    }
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
    occurrences(packed.as_bytes(), quote.as_bytes())
        .any(|at| !inside_word.contains(&at) && !inside_word.contains(&(at + quote.len())))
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

/// A line's content without its indent and its list marker.
pub fn without_bullet(line: &str) -> &str {
    let line = line.trim();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match line.len() - after_number.len() {
        0 => line.strip_prefix(['-', '*', '+', '•']),
        1..=3 => after_number.strip_prefix(['.', ')']),
        _ => None,
    };
    rest.filter(|rest| rest.starts_with(char::is_whitespace)).map_or(line, str::trim_start)
}

pub fn is_item(line: &str) -> bool {
    without_bullet(line) != line.trim()
}

/// Whether the lines that follow complete this one.
pub fn introduces(line: &str) -> bool {
    line.trim_end().ends_with([':', '：'])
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

/// At most `chars` characters, the last being `…` if any were cut.
pub fn clip(text: &str, chars: usize) -> String {
    if text.chars().nth(chars).is_none() {
        return text.to_owned();
    }
    let Some(kept) = chars.checked_sub(1) else { return String::new() };
    format!("{}…", text.chars().take(kept).collect::<String>().trim_end())
}

/// At most `chars` characters, from both ends. What a long message asks for often comes last.
pub fn clip_middle(text: &str, chars: usize) -> String {
    let (length, tail) = (text.chars().count(), chars / 3);
    if length <= chars {
        return text.to_owned();
    }
    clip(text, chars - tail) + &text.chars().skip(length - tail).collect::<String>()
}

/// Says of each size in turn whether it fits in what is left of `budget`, and if so takes it off.
pub fn allowance(mut budget: usize) -> impl FnMut(usize) -> bool {
    move |size| budget.checked_sub(size).inspect(|left| budget = *left).is_some()
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether `text` holds characters that a model would read but a person would not see.
pub fn has_invisible(text: &str) -> bool {
    let chars: Vec<char> = without_tagged_flags(text).chars().collect();
    chars.iter().enumerate().any(|(n, &c)| {
        let before = n.checked_sub(1).map_or(' ', |n| chars[n]);
        let after = chars.get(n + 1).copied().unwrap_or(' ');
        match c {
            '\t' | '\n' | '\r' => false,
            '\u{200d}' if (is_emoji(before) || before == '\u{fe0f}') && is_emoji(after) => false,
            '\u{200c}' | '\u{200d}' => !matches!(before, '\u{600}'..='\u{dff}' | '\u{1000}'..='\u{109f}'),
            '\u{fe0e}' | '\u{fe0f}' => !(is_emoji(before) || "‼⁉ℹ™©®〰〽㊗㊙".contains(before) || after == '\u{20e3}'),
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{3164}' | '\u{ffa0}' => true,
            '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}' => true,
            '\u{fe00}'..='\u{fe0d}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e0fff}' => true,
            _ => c.is_control(),
        }
    })
}

/// Markdown that shows `text` exactly as typed.
pub fn escape_markdown(text: &str) -> String {
    // With these after it, an escaped bracket would pass for the start of a formula.
    let formula_signs = if text.contains('[') { "^=" } else { "" };
    text.split('\n').map(|line| escape_line(line, formula_signs)).collect::<Vec<_>>().join("\n")
}

fn escape_line(line: &str, formula_signs: &str) -> String {
    let chars: Vec<char> = line.chars().collect();
    let digits = chars.iter().take_while(|c| c.is_ascii_digit()).count();
    let mut out = String::new();
    for (n, &c) in chars.iter().enumerate() {
        let next = chars.get(n + 1).copied().unwrap_or(' ');
        // Escaped as usual, these would pass for a network path, a formula and a drive.
        let opens_share = c == '\\'
            && next.is_alphanumeric()
            && (n == 0 || !chars[n - 1].is_alphanumeric() && !":\\".contains(chars[n - 1]));
        let ends_formula = c == ']' && (n == 0 || chars[n - 1].is_whitespace());
        let ends_drive = c == ':' && "_$*".contains(next);
        // Markdown drops the spaces at both ends of a line, or takes them for code.
        if c == '\r' || opens_share || ends_formula || c.is_whitespace() && (n == 0 || n + 1 == chars.len()) {
            out.push_str(&format!("&#{};", u32::from(c)));
            continue;
        }
        let opens_block = n == 0 && "#>-+=:".contains(c) || n > 0 && n == digits && ".)".contains(c);
        if opens_block || ends_drive || "\\`*_[]<&~|$".contains(c) || formula_signs.contains(c) {
            out.push('\\');
        }
        out.push(c);
    }
    out
}

/// The flags of England, Scotland and Wales are the only emoji spelled with tag characters.
fn without_tagged_flags(text: &str) -> String {
    ["gbeng", "gbsct", "gbwls"].iter().fold(text.to_owned(), |text, region| {
        let tags: String = region.chars().filter_map(|c| char::from_u32(0xe0000 + u32::from(c))).collect();
        text.replace(&format!("🏴{tags}\u{e007f}"), "🏴")
    })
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

fn is_selector(c: char) -> bool {
    matches!(c, '\u{fe00}'..='\u{fe0f}')
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c)
}

/// A letter of a script that sets its words apart: not Thai, Lao, Tibetan, Burmese, Khmer, Japanese or Chinese.
fn is_spaced_letter(c: char) -> bool {
    let unspaced = matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{9fff}')
        || matches!(c, '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}');
    is_letter(c) && !unspaced
}

fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2190}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}')
}

/// Telegram takes a message of nothing but these for an empty one.
pub fn is_blank(ch: char) -> bool {
    ch.is_whitespace()
        || ch.is_control()
        || matches!(ch, '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2800}' | '\u{feff}')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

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

    #[test]
    fn clipping_counts_characters() {
        assert_eq!([clip("ééé", 3), clip("éééé", 3), clip("é", 0)], ["ééé", "éé…", ""]);
        assert_eq!([clip_middle("abcdéf", 6), clip_middle("abcdefgé", 6)], ["abcdéf", "abc…gé"]);
    }

    #[test]
    fn hidden_characters_are_told_from_needed_ones() {
        for text in ["a\u{200b}b", "a\u{202e}b", "a\u{200d}b", "🏴\u{e0041}", "a\u{1b}", "❤\u{fe0f}\u{fe0f}"] {
            assert!(has_invisible(text), "{text:?}");
        }
        for text in ["👩\u{200d}💻", "❤\u{fe0f}\u{200d}🔥", "1\u{fe0f}\u{20e3}", "می\u{200c}روم", "a\tb\n"]
        {
            assert!(!has_invisible(text), "{text:?}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn escaped_text_is_shown_as_typed(lines in prop::collection::vec("[ -@\\[-b{-~\t]{1,8}", 1..4)) {
            let (text, mut shown) = (lines.join("\n"), String::new());
            for event in Parser::new_ext(&escape_markdown(&text), Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
                match event {
                    Event::Text(part) => shown.push_str(&part),
                    Event::SoftBreak => shown.push('\n'),
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    other => prop_assert!(false, "{other:?}"),
                }
            }
            prop_assert_eq!(shown, text);
        }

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
