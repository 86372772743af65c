//! The form in which words are compared, in any script.
//!
//! The search index stores these forms, so a change here needs a migration that empties it.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::characters::is_in_unspaced_script;

/// Without case, accents, vowel points and the marks that only steer how it is shown.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::new();
    // Upper case first, so that ß meets SS and both sigmas meet.
    for c in text.nfkd().flat_map(char::to_uppercase).flat_map(char::to_lowercase) {
        match c {
            '\u{306}' if folded.ends_with('и') => folded.push(c),
            '\u{300}'..='\u{36f}' | '\u{640}' | '\u{64b}'..='\u{65f}' => {}
            '\u{591}'..='\u{5c7}' if is_combining_mark(c) => {}
            '\u{ad}' | '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' => {}
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            _ => folded.push(c),
        }
    }
    folded.nfc().collect()
}

/// The stem of a folded word, by the rules that its script suggests.
pub fn stem(word: &str) -> String {
    let stem = match word.chars().next() {
        Some('a'..='z') if word.is_ascii() => Stemmer::create(Algorithm::English).stem(word),
        Some('а'..='я') => Stemmer::create(Algorithm::Russian).stem(word),
        // Arabic joins its article to the word.
        _ => word.strip_prefix("ال").filter(|rest| rest.chars().count() > 2).unwrap_or(word).into(),
    };
    stem.into_owned()
}

/// Of a script without spaces, or of Korean, which joins particles to its words.
pub fn is_unspaced(c: char) -> bool {
    is_in_unspaced_script(c) || matches!(c, '\u{ac00}'..='\u{d7af}')
}
