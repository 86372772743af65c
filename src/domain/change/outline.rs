//! The sections of a Markdown file, and adding text to one.

use crate::{
    domain::lines::title,
    text::{
        frontmatter, introduces, is_item,
        markdown::{heading_level, levels},
    },
};

/// The first line past the section whose heading is line `start`.
pub fn section_end(levels: &[Option<usize>], start: usize) -> usize {
    (start + 1..levels.len()).find(|n| levels[*n].is_some() && levels[*n] <= levels[start]).unwrap_or(levels.len())
}

pub fn append(file: &str, text: &str, section: Option<&str>) -> String {
    let text = text.trim_start_matches('\n').trim_end();
    if text.is_empty() {
        return file.to_owned();
    }
    let Some(heading) = section.map(str::trim).filter(|heading| !heading.is_empty()) else { return join(file, text) };
    let body = frontmatter::parse(file).body;
    let head = file.strip_suffix(body).unwrap_or_default();
    let lines: Vec<&str> = body.split_inclusive('\n').collect();
    let levels = levels(&lines);

    let Some(start) = (0..lines.len()).find(|n| levels[*n].is_some() && title(lines[*n]) == title(heading)) else {
        return join(&join(file, heading), text);
    };
    // Under a subheading of the owner's, after their prose or in a list that it introduces, the text would seem to be
    // about that.
    let own = start..(start + 1..lines.len()).find(|n| levels[*n].is_some()).unwrap_or(lines.len());
    let filled = || own.clone().filter(|n| !lines[*n].trim().is_empty());
    let first_item = filled().find(|n| is_item(text) && is_item(lines[*n]));
    let last = match first_item {
        Some(item) if filled().rfind(|n| (start + 1..item).contains(n)).is_some_and(|n| introduces(lines[n])) => start,
        Some(item) => list_end(&lines[..own.end], item),
        None => filled().next_back().unwrap_or(start),
    };
    // An emptied section keeps the blank line below its heading, and must not gain another each time it is refilled.
    let blank = |n: usize| lines.get(n).is_some_and(|line| line.trim().is_empty());
    let spare = last == start && blank(last + 1) && (blank(last + 2) || last + 2 == lines.len());
    let (above, below) = lines.split_at(last + 1 + usize::from(spare));
    let is_prose = |line: &str| !(line.trim().is_empty() || is_item(line)) && heading_level(line).is_none();
    let would_wrap_on = below.first().is_some_and(|line| is_prose(line) && line.starts_with(char::is_whitespace));
    format!("{head}{}{}{}", join(&above.concat(), text), if would_wrap_on { "\n" } else { "" }, below.concat())
}

/// The last line of the list that begins at `first`.
fn list_end(lines: &[&str], first: usize) -> usize {
    let blank = |n: usize| lines[n].trim().is_empty();
    let wraps = |n: usize| lines[n].starts_with([' ', '\t']) || !(blank(n - 1) || introduces(lines[n]));
    let list = (first + 1..lines.len()).take_while(|n| blank(*n) || is_item(lines[*n]) || wraps(*n));
    list.filter(|n| !blank(*n)).last().unwrap_or(first)
}

/// Puts `text` on its own lines, with a blank line where it meets a heading.
fn join(above: &str, text: &str) -> String {
    let Some(last) = above.lines().next_back() else { return format!("{text}\n") };
    let line_end = if above.ends_with('\n') { "" } else { "\n" };
    let apart = !last.trim().is_empty() && (heading_level(last).is_some() || heading_level(text).is_some());
    format!("{above}{line_end}{}{text}\n", if apart { "\n" } else { "" })
}
