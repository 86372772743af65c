//! What may be shown of a reply that is still being written.

use super::{
    check::{Check, mend_all},
    kinds::StartsWith,
    prose::Prose,
    tokens::{Token, TokenKind, part, tokens},
};

/// The reply so far, mended and cut before its first breach. Its last word waits until it is whole.
pub fn draft_to_show(checks: &[&Check], so_far: &str, request: &str) -> String {
    let needs_the_end = |check: &Check| {
        matches!(check, Check::EndsWith(_) | Check::Includes(_) | Check::MinWords(_) | Check::UseFormat(_))
    };
    let checks: Vec<&Check> = checks.iter().copied().filter(|c| c.reads_text() && !needs_the_end(c)).collect();
    if checks.is_empty() {
        return so_far.to_owned();
    }
    let tokens = tokens(so_far);
    let is_growing = |last: &&Token| last.kind == TokenKind::Word && last.span.end == so_far.len();
    let mut end = tokens.last().filter(is_growing).map_or(so_far.len(), |word| word.span.start);
    if checks.contains(&&Check::NoClosingQuestion) {
        // Any unfinished sentence may turn out to be the closing question.
        end = tokens.iter().rfind(|token| token.ends_sentence()).map_or(0, |stop| stop.span.end);
    }
    let settled = part(so_far, 0..end);
    let is_opening = |check: &&Check| match check {
        Check::StartsWith(text) => StartsWith(text).is_under_way(&Prose::new(settled, request)),
        _ => false,
    };
    if checks.iter().any(is_opening) {
        return String::new();
    }
    let mended = mend_all(&checks, settled, request);
    let prose = Prose::new(&mended, request);
    let first_breach = checks.iter().filter_map(|check| check.find(&prose)).map(|finding| finding.at).min();
    let shown = first_breach.map_or(mended.as_str(), |at| part(&mended, 0..at).trim_end_matches(['*', '_']));
    shown.trim_end().to_owned()
}
