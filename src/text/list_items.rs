//! The lines of a list, as people type them.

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
