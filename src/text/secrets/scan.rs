//! Looking at text without a panic at its ends or inside a character.

pub fn from(text: &str, at: usize) -> &str {
    text.get(at..).unwrap_or_default()
}

pub fn start_of(text: &str, bytes: usize) -> &str {
    text.split_at(text.floor_char_boundary(bytes)).0
}

pub fn run(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    text.split(|c| !belongs(c)).next().unwrap_or_default()
}

pub fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// Words joined by hyphens, as in `sk-learn-pipelines-explained`, have no long part with digits or capitals.
pub fn looks_random(text: &str) -> bool {
    let is_random = |part: &str| part.len() >= 8 && (has_digit(part) || from(part, 1).contains(char::is_uppercase));
    text.split(['-', '_']).any(|part| is_random(part.trim_matches('X')))
}
