//! Finds the LaTeX in prose, and tells it from prices, shell variables and escaped brackets.

use super::latex;
use crate::text::escape_markdown;

const MAX_FORMULA_BYTES: usize = 2000;
/// Longer ones first. An environment's marks are part of its formula.
const DELIMITERS: [(&str, &str); 8] = [
    ("$$", "$$"),
    ("$", "$"),
    ("\\(", "\\)"),
    ("\\[", "\\]"),
    ("\\begin{equation}", "\\end{equation}"),
    ("\\begin{equation*}", "\\end{equation*}"),
    ("\\begin{align}", "\\end{align}"),
    ("\\begin{align*}", "\\end{align*}"),
];

pub fn make_readable(prose: &str) -> String {
    let mut readable = String::new();
    let (mut rest, mut previous, mut in_address) = (prose, ' ', false);
    while let Some(c) = rest.chars().next() {
        in_address = !c.is_whitespace() && (in_address || c == ':' && rest.starts_with("://"));
        let may_open = c == '\\' || c == '$' && previous != '$' && !previous.is_ascii_alphanumeric();
        if may_open
            && !in_address
            && let Some((whole, formula)) = formula_at(rest)
        {
            let text = latex::to_text(&formula.replace("\n>", "\n")).unwrap_or_else(|| whole.to_owned());
            // A real line break would end a table's cell.
            readable += &escape_markdown(&text).replace('\n', "&#10;");
            rest = rest.get(whole.len()..).unwrap_or_default();
        } else {
            let is_escape = c == '\\' && rest.as_bytes().get(1).is_some_and(u8::is_ascii_punctuation);
            let (kept, after) = rest.split_at(c.len_utf8() + usize::from(is_escape));
            readable += kept;
            rest = after;
        }
        previous = c;
    }
    readable
}

/// The formula that `text` begins with: with its delimiters, and without.
fn formula_at(text: &str) -> Option<(&str, &str)> {
    let (open, close) = DELIMITERS.into_iter().find(|(open, _)| text.starts_with(open))?;
    let formula = until(text.get(open.len()..)?, open, close)?;
    let (whole, after) = text.split_at(open.len() + formula.len() + close.len());
    let is_padded = [formula.starts_with(char::is_whitespace), formula.ends_with(char::is_whitespace)];
    let runs_on = after.starts_with(|c: char| c.is_ascii_alphanumeric() || "${(".contains(c));
    let is_formula = match (open, is_padded) {
        ("\\(", _) | ("\\[", [true, true]) => true,
        ("\\[", _) => has_tex(formula),
        ("$", _) if formula.contains('\n') => false,
        ("$", [false, false]) if runs_on => formula.starts_with('\\') && has_command(formula),
        ("$" | "$$", [false, false]) => has_tex(formula) || is_term(formula),
        ("$", [true, true]) => !runs_on && has_command(formula),
        ("$", _) => false,
        ("$$", _) => !runs_on && (has_tex(formula) || formula.starts_with('\n') && is_term(formula.trim())),
        _ => return Some((whole, whole)),
    };
    (is_formula && !formula.trim().is_empty()).then_some((whole, formula))
}

/// Stopping at the next opening mark keeps the time linear.
fn until<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    let mut at = 0;
    while at < MAX_FORMULA_BYTES {
        match text.as_bytes().get(at..)? {
            rest if rest.starts_with(close.as_bytes()) => return text.get(..at),
            rest if rest.starts_with(open.as_bytes()) => return None,
            [b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
    None
}

/// The characters that no backslash escapes, each with the next.
fn unescaped(formula: &str) -> impl Iterator<Item = (u8, u8)> {
    let mut bytes = formula.bytes().peekable();
    std::iter::from_fn(move || {
        let byte = bytes.next()?;
        Some((byte, if byte == b'\\' { bytes.next()? } else { bytes.peek().copied().unwrap_or(b' ') }))
    })
}

fn has_command(formula: &str) -> bool {
    unescaped(formula).any(|(byte, next)| byte == b'\\' && (next.is_ascii_alphabetic() || next == b'%'))
}

fn has_tex(formula: &str) -> bool {
    has_command(formula) || unescaped(formula).any(|pair| matches!(pair, (b'^' | b'=', _) | (b'_', b'{')))
}

/// Such as `x`, `2n + 1` or `f(a_1)`, but not the `5 (US` of two prices.
fn is_term(formula: &str) -> bool {
    let max_letters = if formula.starts_with(|c: char| c.is_ascii_digit()) { 1 } else { 3 };
    formula.chars().all(|c| c.is_ascii_alphanumeric() || " +-/<>()[]{}|,.:'!_".contains(c))
        && formula.ends_with(|c: char| c.is_ascii_alphanumeric() || ")]}|'!".contains(c))
        && formula.contains(|c: char| c.is_ascii_alphanumeric())
        && formula.split(|c: char| !c.is_ascii_alphabetic()).all(|letters| letters.len() <= max_letters)
}
