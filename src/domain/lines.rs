//! A rules, advice or notes file seen as one entry a line, under optional headings.

use super::{conversation::Scope, frontmatter, text::fingerprint};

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

fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

pub fn entries(file: &str) -> Vec<Entry<'_>> {
    let mut section = "";
    let lines = frontmatter::parse(file).body.lines().map(str::trim).filter(|line| !line.is_empty());
    lines
        .filter_map(|line| {
            if is_heading(line) {
                section = line;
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

pub fn learned_rules(project: &str) -> usize {
    entries(project).iter().filter(|entry| entry.section.eq_ignore_ascii_case(LEARNED_RULES)).count()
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
    let holds = |section: &str| {
        section.eq_ignore_ascii_case(EVERY_CHAT)
            || section.eq_ignore_ascii_case(&own)
            || (scope == Scope::Owner && !section.to_lowercase().starts_with("## in chat "))
    };
    entries(file).into_iter().filter(|entry| holds(entry.section)).map(|entry| entry.text).collect()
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
    fn advice_reaches_only_its_audience() {
        let file = "- loose\n## In chat -5\n- group\n## In every chat\n- all\n## Mine\n- mine\n";
        assert_eq!(advice_for(file, Scope::Owner), ["loose", "all", "mine"]);
        assert_eq!(advice_for(file, Scope::Group(ChatId(-5))), ["group", "all"]);
        assert_eq!(advice_for(file, Scope::Guest(UserId(5))), ["all"]);
    }
}
