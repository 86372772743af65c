//! Windows paths in prose. Markdown takes a backslash before a dot or an underscore for an escape, and drops it.

/// How many words may stand between two backslashes of one path, as in `C:\My Old Files\_notes`.
const MAX_WORDS_IN_NAME: usize = 3;

/// Text that is escaped already, as `escape_markdown` does it, is left alone.
pub fn keep_backslashes(prose: &str) -> String {
    let mut kept = String::new();
    let mut words_left = 0;
    for word in prose.split_inclusive(char::is_whitespace) {
        if word.contains('\\') && (is_path(word) || words_left > 0 && may_continue_path(word)) {
            push_escaped(&mut kept, word);
            words_left = MAX_WORDS_IN_NAME;
        } else {
            kept.push_str(word);
            words_left = words_left.saturating_sub(1);
        }
        if word.ends_with('\n') || word.trim_end().ends_with(['.', ',', ';', ':', '!', '?', '\\']) {
            words_left = 0;
        }
    }
    kept
}

/// Whether it has a backslash that nobody would write as an escape.
fn is_path(word: &str) -> bool {
    let is_share = word.trim_start_matches(['(', '"', '*']).strip_prefix("\\\\").is_some_and(starts_with_letter);
    let mut pieces = word.split('\\');
    let mut before = pieces.next().unwrap_or_default();
    while let Some(after) = pieces.next() {
        if after.is_empty() {
            before = pieces.next().unwrap_or_default();
            continue;
        }
        let is_drive = before.strip_suffix(':').is_some_and(|it| it.ends_with(|c: char| c.is_ascii_alphabetic()));
        let is_hidden = after.strip_prefix('.').is_some_and(starts_with_letter) && before.parse::<u64>().is_err();
        let is_share_name = is_share && after.starts_with('_');
        let opens_drive = is_drive && (after.starts_with(['_', '$']) || after.starts_with("*."));
        if starts_with_letter(after) || is_hidden || is_share_name || opens_drive {
            return true;
        }
        before = after;
    }
    false
}

fn may_continue_path(word: &str) -> bool {
    !word.contains("\\\\") && (word.contains("\\_") || word.contains("\\.") || word.trim_end().ends_with('\\'))
}

fn starts_with_letter(text: &str) -> bool {
    text.starts_with(char::is_alphanumeric)
}

/// Emphasis around the whole path stays emphasis.
fn push_escaped(kept: &mut String, word: &str) {
    let inner = word.trim_end_matches(|c: char| c.is_whitespace() || ".,;:!?)".contains(c));
    let inner = if word.starts_with('_') { inner.trim_end_matches('_') } else { inner };
    let mut chars = inner.chars().peekable();
    let (mut in_path, mut previous) = (false, ' ');
    while let Some(c) = chars.next() {
        in_path |= c == '\\';
        let is_wildcard = c == '*' && matches!(previous, '\\' | '.') && chars.peek() != Some(&'*');
        let is_short_name = c == '~' && chars.peek().is_some_and(char::is_ascii_digit);
        if in_path && (matches!(c, '\\' | '_') || is_wildcard) || is_short_name {
            kept.push('\\');
        }
        kept.push(c);
        previous = c;
    }
    kept.push_str(word.get(inner.len()..).unwrap_or_default());
}
