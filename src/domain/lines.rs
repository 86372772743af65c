//! A rules, advice or notes file seen as one entry a line, under optional headings.

use super::{
    conversation::Scope,
    frontmatter,
    text::{fingerprint, one_line},
};

pub const LEARNED_RULES: &str = "## Learned rules";
const EVERY_CHAT: &str = "## In every chat";
const OWNER_ONLY: &str = "## With the owner";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry<'a> {
    /// The heading line above it; empty before the first.
    pub section: &'a str,
    /// Without its list bullet.
    pub text: &'a str,
}

fn content(line: &str) -> &str {
    let line = line.trim();
    ["- ", "* ", "+ "].iter().find_map(|bullet| line.strip_prefix(bullet)).unwrap_or(line).trim()
}

/// `text` as it reads once it stands behind a bullet.
pub fn as_entry(text: &str) -> String {
    let line = one_line(text);
    let mut entry = line.as_str();
    while content(entry) != entry {
        entry = content(entry);
    }
    entry.to_owned()
}

fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

/// A heading's words, whatever its level, case or ornament.
pub fn title(heading: &str) -> String {
    one_line(heading.trim_matches(|c: char| !c.is_alphanumeric())).to_lowercase()
}

fn names_a_chat(heading: &str) -> bool {
    title(heading).starts_with("in chat ")
}

/// The heading that holds after `heading`. The owner's subheadings don't end a section that code adds to.
fn next_section<'a>(section: &'a str, heading: &'a str) -> &'a str {
    let depth = |line: &str| line.len() - line.trim_start_matches('#').len();
    let ours = |line| names_a_chat(line) || [LEARNED_RULES, EVERY_CHAT, OWNER_ONLY].map(title).contains(&title(line));
    if depth(heading) > depth(section) && ours(section) && !ours(heading) { section } else { heading }
}

impl Entry<'_> {
    pub fn is_under(&self, heading: &str) -> bool {
        self.section == heading || title(self.section) == title(heading)
    }
}

pub fn entries(file: &str) -> Vec<Entry<'_>> {
    let mut section = "";
    let lines = frontmatter::parse(file).body.lines().map(str::trim).filter(|line| !line.is_empty());
    lines
        .filter_map(|line| {
            if is_heading(line) {
                section = next_section(section, line);
                return None;
            }
            Some(Entry { section, text: content(line) })
        })
        .collect()
}

/// Whether some entry says the same as `text`, case and punctuation aside.
pub fn says(file: &str, text: &str) -> bool {
    let wanted = fingerprint(text);
    entries(file).iter().any(|entry| fingerprint(entry.text) == wanted)
}

pub fn has(file: &str, text: &str) -> bool {
    entries(file).iter().any(|entry| entry.text == content(text))
}

/// The file with the last entry that reads `old` replaced, or removed for `None`; none if there is no such entry.
pub fn replace(file: &str, old: &str, new: Option<&str>) -> Option<String> {
    let old = content(old);
    let mut lines: Vec<String> = file.split_inclusive('\n').map(str::to_owned).collect();
    let at = lines.iter().rposition(|line| content(line) == old)?;
    let (lead, end) = lines[at].rsplit_once(old)?;
    lines[at] = new.map(|new| format!("{lead}{}{end}", content(new))).unwrap_or_default();
    Some(lines.concat())
}

/// The file without the entry that reads `text`. Of several, the one under `section` goes.
pub fn remove(file: &str, text: &str, section: &str) -> Option<String> {
    let mut lines: Vec<&str> = file.split_inclusive('\n').collect();
    let mut above = "";
    let own = lines.iter().copied().position(|line| {
        above = if is_heading(line.trim()) { next_section(above, line.trim()) } else { above };
        content(line) == content(text) && title(above) == title(section)
    });
    let Some(at) = own else { return replace(file, text, None) };
    lines.remove(at);
    Some(lines.concat())
}

pub fn is_learned_rule(project: &str, text: &str) -> bool {
    entries(project).iter().any(|entry| entry.is_under(LEARNED_RULES) && entry.text == content(text))
}

pub fn learned_rules(project: &str) -> usize {
    entries(project).iter().filter(|entry| entry.is_under(LEARNED_RULES)).count()
}

/// The heading in lessons.md for an audience; `None` is every chat.
pub fn advice_section(audience: Option<Scope>) -> String {
    match audience {
        None => EVERY_CHAT.into(),
        Some(Scope::Owner) => OWNER_ONLY.into(),
        Some(Scope::Guest(user)) => format!("## In chat {user}"),
        Some(Scope::Group(chat)) => format!("## In chat {chat}"),
    }
}

/// Advice under no heading, or under one of the owner's own, is the owner's alone.
pub fn advice_for(file: &str, scope: Scope) -> Vec<&str> {
    let own = advice_section(Some(scope));
    let holds = |entry: &Entry| {
        entry.is_under(&own) || entry.is_under(EVERY_CHAT) || (scope == Scope::Owner && !names_a_chat(entry.section))
    };
    entries(file).into_iter().filter(holds).map(|entry| entry.text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::ids::{ChatId, UserId};

    #[test]
    fn a_line_is_replaced_whole_even_if_another_contains_it() {
        let file = "- Be brief in groups.\n  * Be brief\nEnd";
        assert_eq!(replace(file, "Be brief", Some("Be kind")).unwrap(), "- Be brief in groups.\n  * Be kind\nEnd");
        assert_eq!(replace(file, "Be brief", None).unwrap(), "- Be brief in groups.\nEnd");
        assert_eq!(replace(file, "brief", None), None);
    }

    #[test]
    fn of_two_equal_lines_the_one_in_the_section_goes() {
        let file = "## A\n- same\n## B\n- same\n";
        assert_eq!(remove(file, "same", "## a").unwrap(), "## A\n## B\n- same\n");
        assert_eq!(remove(file, "same", "## C").unwrap(), "## A\n- same\n## B\n");
    }

    #[test]
    fn a_section_survives_the_owners_ornaments_and_subheadings() {
        assert_eq!(learned_rules("# Me\n- a\n### learned Rules:\n- b\n#### Style\n- c\n## More\n- d\n"), 2);
        assert_eq!(advice_for("## In chat -5\n### Food\n- group\n", Scope::Group(ChatId(-5))), ["group"]);
    }

    #[test]
    fn advice_reaches_only_its_audience() {
        let file = "- loose\n## In chat -5\n- group\n## In every chat\n- all\n## Mine\n- mine\n";
        assert_eq!(advice_for(file, Scope::Owner), ["loose", "all", "mine"]);
        assert_eq!(advice_for(file, Scope::Group(ChatId(-5))), ["group", "all"]);
        assert_eq!(advice_for(file, Scope::Guest(UserId(5))), ["all"]);
    }
}
