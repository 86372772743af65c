//! Text that a person typed, made safe to put into Markdown.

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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;
    use crate::domain::seeded;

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
    }
}
