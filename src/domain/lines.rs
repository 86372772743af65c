//! A rules, advice or notes file seen as a list of entries, under optional headings.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;

use super::conversation::Scope;
use crate::text::{fingerprint, frontmatter, introduces, is_item, markdown, one_line, without_bullet};

pub const LEARNED_RULES: &str = "## Learned rules";
const EVERY_CHAT: &str = "## In every chat";
pub const WITH_THE_OWNER: &str = "## With the owner";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ListEntry<'a> {
    /// The heading line above it; empty before the first.
    pub section: &'a str,
    /// Without its list bullet and the day on which it was noted, and wrapped as in the file.
    pub text: &'a str,
    /// Its whole line, and the indented ones that it wraps onto, with their ends.
    pub line: &'a str,
    /// Of its first line, counted from 1 in the whole file.
    pub number: usize,
}

/// `text` as it reads once it stands behind a bullet. A leading number stays, since it may be a date.
pub fn as_entry(text: &str) -> String {
    let line = one_line(text);
    let mut entry = line.as_str();
    while !entry.starts_with(|c: char| c.is_ascii_digit()) && without_bullet(entry) != entry {
        entry = without_bullet(entry);
    }
    entry.to_owned()
}

/// A fact with the day on which it was noted, without which "next week" would mean nothing later.
pub fn dated(text: &str, day: NaiveDate) -> String {
    format!("{} (noted {day})", undated(text).0)
}

/// An entry's own words, and the day on which it was noted.
pub fn undated(text: &str) -> (&str, Option<NaiveDate>) {
    let split = || {
        let (words, day) = text.trim_end().strip_suffix(')')?.rsplit_once(" (noted ")?;
        Some((words, Some(day.parse().ok()?)))
    };
    split().unwrap_or((text, None))
}

/// A heading's words, whatever its level, case or ornament.
pub fn title(heading: &str) -> String {
    one_line(heading.trim_matches(|c: char| !c.is_alphanumeric())).to_lowercase()
}

fn names_a_chat(heading: &str) -> bool {
    title(heading).starts_with("in chat ")
}

fn is_ours(heading: &str) -> bool {
    names_a_chat(heading) || [LEARNED_RULES, EVERY_CHAT, WITH_THE_OWNER].map(title).contains(&title(heading))
}

/// The heading that holds after `heading`. The owner's subheadings don't end a section that code adds to.
fn next_section<'a>(section: &'a str, heading: &'a str) -> &'a str {
    let depth = |line: &str| line.len() - line.trim_start_matches('#').len();
    if depth(heading) > depth(section) && is_ours(section) && !is_ours(heading) { section } else { heading }
}

impl ListEntry<'_> {
    pub fn is_under(&self, heading: &str) -> bool {
        self.section == heading || title(self.section) == title(heading)
    }

    /// `text` may come with its bullet and its date, and wrapped in another way.
    pub fn reads(&self, text: &str) -> bool {
        let same = |text: &str| self.text.split_whitespace().eq(undated(text).0.split_whitespace());
        same(text) || same(without_bullet(text))
    }

    /// For advice. Under no heading, or under one of the owner's own, it is the owner's alone.
    pub fn holds_in(&self, scope: Scope) -> bool {
        self.is_under(&advice_section(Some(scope)))
            || self.is_under(EVERY_CHAT)
            || (scope == Scope::Owner && !names_a_chat(self.section))
    }

    /// Its file with other words behind its bullet, or without it for `None`.
    pub fn replaced_in(&self, file: &str, new: Option<&str>) -> String {
        let (lead, end) = self.line.rsplit_once(self.text).unwrap_or_default();
        let new = new.map(|new| format!("{lead}{new}{end}")).unwrap_or_default();
        let above: String = file.split_inclusive('\n').take(self.number - 1).collect();
        format!("{above}{new}{}", file.get(above.len() + self.line.len()..).unwrap_or_default())
    }

    /// Prose that the owner adds at the end of project.md stands under the same heading, but is no rule of the list.
    pub fn is_listed_rule(&self) -> bool {
        self.is_among_rules() && is_item(self.line)
    }

    fn is_among_rules(&self) -> bool {
        self.is_under(LEARNED_RULES) || self.is_under(WITH_THE_OWNER)
    }

    /// For project.md, where only one section is kept from other chats.
    pub fn reaches(&self, scope: Scope) -> bool {
        scope == Scope::Owner || !self.is_under(WITH_THE_OWNER)
    }
}

/// The headings and entries in their order, each with whether it is a heading. A heading is in its own section.
fn parts(file: &str) -> Vec<(ListEntry<'_>, bool)> {
    let body = frontmatter::parse(file).body;
    let first = 1 + file.strip_suffix(body).unwrap_or_default().matches('\n').count();
    let lines: Vec<&str> = body.split_inclusive('\n').collect();
    let levels = markdown::levels(&lines);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines = (first..).zip(lines.into_iter().zip(levels)).peekable();
    let (mut parts, mut section, mut rest) = (Vec::new(), "", body);
    while let Some((number, (start, level))) = lines.next() {
        let is_text = |line: &str, level: &Option<_>| level.is_none() && !line.trim().is_empty();
        let mut length = start.len();
        // An item below it is an entry of its own, and so is each line that prose introduces.
        while is_text(start, &level)
            && (is_item(start) || !introduces(start))
            && let Some((_, (more, _))) = lines
                .next_if(|(_, (line, level))| is_text(line, level) && !is_item(line) && indent(line) > indent(start))
        {
            length += more.len();
        }
        let (line, later) = rest.split_at(length);
        rest = later;
        if level.is_some() {
            section = next_section(section, line.trim());
        }
        if !line.trim().is_empty() {
            parts.push((ListEntry { section, text: undated(without_bullet(line)).0, line, number }, level.is_some()));
        }
    }
    parts
}

pub fn entries(file: &str) -> Vec<ListEntry<'_>> {
    parts(file).into_iter().filter(|(_, is_heading)| !is_heading).map(|(entry, _)| entry).collect()
}

/// The entries that mean the same when quoted alone: items of one line, with no heading or words of the owner's above
/// them in their section. "Use emoji" is no instruction under "Never do these:".
pub fn self_contained(file: &str) -> Vec<ListEntry<'_>> {
    let lines: Vec<&str> = file.lines().collect();
    let is_indented = |line: &str| line.starts_with(char::is_whitespace);
    let begins_anew = |line: &str| is_item(line) || introduces(line) || markdown::heading_level(line).is_some();
    let (mut found, mut framed, mut previous) = (Vec::new(), false, 0);
    for entry in entries(file) {
        let (above, below) = (&lines[previous..entry.number - 1], &lines[entry.number..]);
        if let Some(heading) = above.iter().rfind(|line| markdown::heading_level(line).is_some()) {
            framed = !is_ours(heading);
        }
        framed |= !(is_indented(entry.line) || is_item(entry.line)) || introduces(entry.text);
        let wraps = below.first().is_some_and(|line| !line.trim().is_empty() && !begins_anew(line));
        let goes_on = wraps || below.iter().find(|line| !line.trim().is_empty()).is_some_and(|line| is_indented(line));
        found.extend((!framed && !goes_on && !is_indented(entry.line)).then_some(entry));
        previous = entry.number;
    }
    found
}

/// Whether some entry says the same as `text`, case and punctuation aside.
pub fn says(file: &str, text: &str) -> bool {
    let wanted = fingerprint(undated(text).0);
    entries(file).iter().any(|entry| fingerprint(entry.text) == wanted)
}

/// The file with another heading in place of `old`.
pub fn retitle(file: &str, old: &str, new: &str) -> String {
    file.split_inclusive('\n')
        .map(|line| if line.trim() == old { line.replace(old, new) } else { line.into() })
        .collect()
}

pub fn is_learned_rule(project: &str, text: &str) -> bool {
    entries(project).iter().any(|entry| entry.is_among_rules() && entry.reads(text))
}

/// project.md as one chat may see it.
pub fn project_for(file: &str, scope: Scope) -> String {
    without_parts(file, parts(file).into_iter().map(|(part, _)| part).filter(|part| !part.reaches(scope)))
}

/// The file without these entries of it, and without a heading of ours that they leave empty.
pub fn without(file: &str, gone: &[ListEntry]) -> String {
    let kept: Vec<_> = entries(file).into_iter().filter(|entry| !gone.contains(entry)).collect();
    let is_emptied = |heading: &str| {
        gone.iter().any(|entry| entry.is_under(heading)) && !kept.iter().any(|entry| entry.is_under(heading))
    };
    let headings = parts(file).into_iter().filter(|(_, is_heading)| *is_heading).map(|(part, _)| part);
    let emptied = headings.filter(|part| part.is_among_rules() && is_emptied(part.line));
    without_parts(file, emptied.chain(gone.iter().copied()))
}

fn without_parts<'a>(file: &str, parts: impl Iterator<Item = ListEntry<'a>>) -> String {
    let hidden: BTreeSet<usize> = parts.flat_map(|part| part.number..part.number + part.line.lines().count()).collect();
    (1..).zip(file.split_inclusive('\n')).filter(|(number, _)| !hidden.contains(number)).map(|(_, line)| line).collect()
}

/// The file with words added to the end of some lines, which are counted from 1.
pub fn with_notes(file: &str, notes: &BTreeMap<usize, String>) -> String {
    let line = |(number, line): (usize, &str)| match notes.get(&number) {
        Some(note) => format!("{} {note}\n", line.trim_end()),
        None => line.to_owned(),
    };
    (1..).zip(file.split_inclusive('\n')).map(line).collect()
}

pub fn learned_rules(project: &str) -> usize {
    entries(project).iter().filter(|entry| entry.is_listed_rule()).count()
}

/// The heading in lessons.md for an audience; `None` is every chat.
pub fn advice_section(audience: Option<Scope>) -> String {
    match audience {
        None => EVERY_CHAT.into(),
        Some(Scope::Owner) => WITH_THE_OWNER.into(),
        Some(Scope::Guest(user)) => format!("## In chat {user}"),
        Some(Scope::Group(chat)) => format!("## In chat {chat}"),
    }
}

/// The advice for one chat, as it is written. The owner's headings are part of its meaning; ours only end theirs.
pub fn advice_for(file: &str, scope: Scope) -> String {
    let (mut shown, mut framed, mut with_entries) = (Vec::new(), false, 0);
    for (part, is_heading) in parts(file).into_iter().filter(|(part, _)| part.holds_in(scope)) {
        framed |= is_heading && !is_ours(part.line);
        shown.extend((framed || !is_heading).then(|| part.line.trim_end()));
        with_entries = if is_heading { with_entries } else { shown.len() };
    }
    shown[..with_entries].join("\n")
}

/// Lines of a note as one line, without their bullets and dates.
pub fn entries_in_words(text: &str) -> String {
    let entries = text.lines().map(|line| one_line(undated(without_bullet(line)).0));
    entries.filter(|entry| !entry.is_empty()).collect::<Vec<_>>().join(" · ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::ids::{ChatId, UserId};

    #[test]
    fn an_entry_is_replaced_behind_its_own_bullet() {
        let file = "---\nname: n\n---\n- Be brief in groups.\n  2) Be brief\nEnd";
        let entry = entries(file).into_iter().find(|entry| entry.reads("- Be brief")).unwrap();
        assert_eq!(entry.replaced_in(file, Some("Be kind")), file.replace("Be brief\n", "Be kind\n"));
        assert_eq!(entry.replaced_in(file, None), file.replace("  2) Be brief\n", ""));
        assert_eq!(as_entry("- • 12. Mai"), "12. Mai");
    }

    #[test]
    fn prose_and_code_below_the_learned_rules_are_not_counted() {
        assert_eq!(learned_rules("## Learned rules\n- a\nMy words.\n```\n# code\n```\n1. b\n"), 2);
    }

    #[test]
    fn a_section_survives_the_owners_ornaments_and_subheadings() {
        assert_eq!(learned_rules("# Me\n- a\n### learned Rules:\n- b\n#### Style\n- c\n## More\n- d\n"), 2);
        assert_eq!(advice_for("## In chat -5\n### Food\n- group\n", Scope::Group(ChatId(-5))), "### Food\n- group");
    }

    #[test]
    fn a_line_that_leans_on_its_surroundings_is_not_self_contained() {
        let leaning = [
            "Never do these:\n- Use emoji\n",
            "- Never do these:\n- Use emoji\n",
            "### In groups\n- Be formal\n",
            "- Never use emoji\n  unless I do\n",
            "- Never use emoji\nunless I do\n",
            "- Avoid\n\n  - emoji\n",
            "\n```\n- code\n```\n",
        ];
        for rest in leaning {
            let file = format!("---\nname: n\n---\nMy words.\n## Learned rules\n- a\n{rest}## In every chat\n\n- z");
            assert_eq!(self_contained(&file).iter().map(|it| it.text).collect::<Vec<_>>(), ["a", "z"], "{rest}");
        }
        assert_eq!(self_contained("- Likes tea\n## Dislikes\n- Coffee\n").len(), 1);
    }

    #[test]
    fn advice_reaches_only_its_audience() {
        let file = "- loose\n## In chat -5\n- group\n## In every chat\n- all\n## Mine\n- mine\n";
        assert_eq!(advice_for(file, Scope::Owner), "- loose\n- all\n## Mine\n- mine");
        assert_eq!(advice_for(file, Scope::Group(ChatId(-5))), "- group\n- all");
        assert_eq!(advice_for(file, Scope::Guest(UserId(5))), "- all");
    }

    #[test]
    fn advice_keeps_the_owners_headings_and_nesting() {
        let own = "## Never do these\n- Use emoji,\n  even one\n  - or smileys\n## In every chat\n- all";
        let file = format!("{own}\n## In chat 5\n### Theirs\n- guest\n## Empty\n");
        assert_eq!(advice_for(&file, Scope::Owner), own);
        assert_eq!(advice_for(&file, Scope::Guest(UserId(6))), "- all");
    }

    #[test]
    fn an_entry_includes_the_lines_that_it_wraps_onto() {
        let file = "- Be polite\r\n- Never use emoji\r\n  unless I do\r\n  - A smiley is fine\r\n  ## More\r\n";
        let found = entries(file);
        assert_eq!(found.iter().map(|it| it.number).collect::<Vec<_>>(), [1, 2, 4]);
        assert_eq!(entries("House style:\n  Give miles\n  Sign off as Wren\n").len(), 3);
        assert_eq!(entries("- Garage code:\n  4711\n").len(), 1);
        assert!(found[1].reads("Never use emoji unless I do") && !found[1].reads("Never use emoji"));
        assert_eq!(found[1].replaced_in(file, None), file.replace("- Never use emoji\r\n  unless I do\r\n", ""));
        assert_eq!(
            found[1].replaced_in(file, Some("Smile")),
            file.replace("Never use emoji\r\n  unless I do", "Smile")
        );
    }
}
