//! Kinds of characters: letters, emoji, and those that a person does not see.

use unicode_normalization::char::is_combining_mark;

pub(super) fn is_selector(c: char) -> bool {
    matches!(c, '\u{fe00}'..='\u{fe0f}')
}

pub(super) fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c)
}

/// Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese, which put no spaces between words.
pub(super) fn is_in_unspaced_script(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{9fff}')
        || matches!(c, '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

pub(super) fn is_spaced_letter(c: char) -> bool {
    is_letter(c) && !is_in_unspaced_script(c)
}

pub(super) fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2190}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}')
}

/// Telegram takes a message of nothing but these for an empty one.
pub fn is_blank(ch: char) -> bool {
    ch.is_whitespace()
        || ch.is_control()
        || matches!(ch, '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2800}' | '\u{feff}')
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

/// The flags of England, Scotland and Wales are the only emoji spelled with tag characters.
fn without_tagged_flags(text: &str) -> String {
    ["gbeng", "gbsct", "gbwls"].iter().fold(text.to_owned(), |text, region| {
        let tags: String = region.chars().filter_map(|c| char::from_u32(0xe0000 + u32::from(c))).collect();
        text.replace(&format!("🏴{tags}\u{e007f}"), "🏴")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
