//! Which lines of a Markdown file are headings, and which stand in a code fence.

use std::collections::BTreeMap;

/// Spaces around a heading don't matter, since people indent by accident.
pub fn heading_level(line: &str) -> Option<usize> {
    let line = line.trim();
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    ((1..=6).contains(&level) && title.starts_with([' ', '\t'])).then_some(level)
}

/// The level of each line that is a heading. A comment in a code block is none.
pub fn levels(lines: &[&str]) -> Vec<Option<usize>> {
    lines.iter().zip(fenced_lines(lines)).map(|(line, fenced)| heading_level(line).filter(|_| !fenced)).collect()
}

/// A fence that is never closed fences nothing, or one stray line would hide all that follows.
pub fn fenced_lines(lines: &[&str]) -> Vec<bool> {
    let mut fenced = vec![false; lines.len()];
    // For each character and length, the last line that closes such a fence. It spares a search that would fail.
    let mut last_closing = BTreeMap::new();
    for (n, line) in lines.iter().enumerate().rev() {
        if let Some((mark, length, false)) = fence(line)
            && last_closing.range((mark, length)..=(mark, usize::MAX)).next().is_none()
        {
            last_closing.insert((mark, length), n);
        }
    }
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        let close = fence(line).and_then(|(mark, length, _)| {
            last_closing.range((mark, length)..=(mark, usize::MAX)).next().filter(|(_, last)| **last > at)?;
            let closes = |line: &&str| fence(line).is_some_and(|(m, l, info)| m == mark && l >= length && !info);
            lines[at + 1..].iter().position(closes)
        });
        let next = close.map_or(at + 1, |inside| at + inside + 2);
        fenced[at..next].fill(close.is_some());
        at = next;
    }
    fenced
}

/// The fence's character and length, and whether anything follows it.
fn fence(line: &str) -> Option<(char, usize, bool)> {
    let line = line.trim();
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let info = line.trim_start_matches(mark);
    let length = line.len() - info.len();
    (length >= 3 && !info.contains('`')).then_some((mark, length, !info.is_empty()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_fence_that_is_closed_fences() {
        let lines = ["`````a", "````", "x", "```", "````", "~~~", "```b", "y", "```"];
        assert_eq!(super::fenced_lines(&lines), [false, true, true, true, true, false, true, true, true]);
    }
}
