//! The `name` and `description` at the top of a Markdown file: read leniently, written as valid YAML.

use std::{collections::BTreeMap, ops::Range};

use super::shorten::one_line;

/// More are taken as typed, since the YAML parser's time grows with the nesting times the length.
const MAX_BRACKETS: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MarkdownFile<'a> {
    pub name: Option<String>,
    pub description: Option<String>,
    /// What follows the frontmatter and the blank lines after it.
    pub body: &'a str,
    pub has_frontmatter: bool,
}

pub fn parse(text: &str) -> MarkdownFile<'_> {
    let Some(block) = FrontmatterBlock::find(text) else {
        return MarkdownFile { name: None, description: None, body: text, has_frontmatter: false };
    };
    let blank = block.lines[block.fields.end + 1..].iter().take_while(|line| line.trim().is_empty()).count();
    let head: usize = block.lines[..block.fields.end + 1 + blank].iter().map(|line| line.len()).sum();
    MarkdownFile {
        name: block.value("name"),
        description: block.value("description"),
        body: text.get(head..).unwrap_or_default(),
        has_frontmatter: true,
    }
}

pub fn header(name: &str, description: &str) -> String {
    format!("---\nname: {}\ndescription: {}\n---\n\n", scalar(name), scalar(description))
}

/// Sets the description and leaves all else as it is. `name` is used only if there is no frontmatter yet.
pub fn with_description(text: &str, name: &str, description: &str) -> String {
    let Some(block) = FrontmatterBlock::find(text) else { return header(name, description) + text };
    let entry = block.entry("description").unwrap_or(block.fields.end..block.fields.end);
    let (above, below) = (block.lines[..entry.start].concat(), block.lines[entry.end..].concat());
    format!("{above}{}description: {}\n{below}", block.indent(), scalar(description))
}

struct FrontmatterBlock<'a> {
    /// The whole file.
    lines: Vec<&'a str>,
    /// The lines between the fences.
    fields: Range<usize>,
}

impl<'a> FrontmatterBlock<'a> {
    fn find(text: &'a str) -> Option<Self> {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let open = lines.iter().position(|line| !line.trim().is_empty())?;
        if lines[open].trim_start_matches('\u{feff}').trim() != "---" {
            return None;
        }
        let length = lines[open + 1..].iter().position(|line| matches!(line.trim_end(), "---" | "..."))?;
        let fields = open + 1..open + 1 + length;
        // Prose between two horizontal rules is not frontmatter.
        let first = lines[fields.clone()].iter().find(|line| !is_filler(line));
        first.is_none_or(|line| field(line.trim_start()).is_some()).then_some(Self { lines, fields })
    }

    /// What stands before the first key, and so before all of them.
    fn indent(&self) -> &'a str {
        let first = self.lines[self.fields.clone()].iter().find(|line| !is_filler(line));
        first.and_then(|line| line.strip_suffix(line.trim_start())).unwrap_or_default()
    }

    /// The line that names `key` and those that continue its value.
    fn entry(&self, key: &str) -> Option<Range<usize>> {
        let indent = self.indent();
        let key_at = |n: usize| field(self.lines[n].strip_prefix(indent).unwrap_or(self.lines[n])).map(|(key, _)| key);
        let start = self.fields.clone().find(|n| key_at(*n).is_some_and(|found| found.eq_ignore_ascii_case(key)))?;
        let next = (start + 1..self.fields.end).find(|n| key_at(*n).is_some()).unwrap_or(self.fields.end);
        let last = (start..next).rfind(|n| !is_filler(self.lines[*n]))?;
        Some(start..last + 1)
    }

    /// Each entry is read alone, so that a mistake in one doesn't hide the others.
    fn value(&self, key: &str) -> Option<String> {
        let entry = self.lines[self.entry(key)?].concat();
        let (_, raw) = entry.split_once(':')?;
        let value = read_yaml(raw).unwrap_or_else(|| read_as_typed(raw));
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }
}

fn is_filler(line: &str) -> bool {
    line.trim().is_empty() || line.starts_with('#')
}

fn field(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_word = key.chars().all(|c| c.is_alphanumeric() || "_-.$".contains(c));
    (is_word && !key.is_empty() && !value.starts_with("//")).then_some((key, value))
}

/// Asking for a text keeps the parser from filling in aliases.
fn read_yaml(raw: &str) -> Option<String> {
    if raw.matches(['[', '{']).count() > MAX_BRACKETS {
        return None;
    }
    let mut fields: BTreeMap<String, Option<String>> = serde_yaml::from_str(&format!("value:{raw}")).ok()?;
    Some(fields.remove("value")?.unwrap_or_default())
}

fn read_as_typed(raw: &str) -> String {
    let text = one_line(raw);
    let text =
        [">- ", ">+ ", "> ", "|- ", "|+ ", "| "].iter().find_map(|mark| text.strip_prefix(mark)).unwrap_or(&text);
    ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text).to_owned()
}

/// One line that every YAML reader takes for a string.
fn scalar(text: &str) -> String {
    let text = one_line(&text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " "));
    let keyword = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"].contains(&text.to_lowercase().as_str());
    let plain = text.starts_with(char::is_alphabetic) && !keyword && !text.contains([':', '#']);
    if plain { text } else { format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_yaml::Value;

    use super::*;
    use crate::domain::seeded;

    #[test]
    fn descriptions_are_read_as_people_write_them() {
        for (fields, meant) in [
            ("description: Use when: asked", "Use when: asked"),
            ("description: >-\n  Use when:\n  asked\nlicense: MIT", "Use when: asked"),
            ("tools: [unclosed\nDescription: 'It''s fine'", "It's fine"),
            ("meta:\n  description: inner\ndescription: \"Say \"hi\" first\"", "Say \"hi\" first"),
            ("description: [beta] Plans trips", "[beta] Plans trips"),
            ("description: &a\n  - &b [x]\n  - [*b, *b]", "&a - &b [x] - [*b, *b]"),
            ("  name: x\n  description:42", "42"),
        ] {
            let text = format!("\n---\n{fields}\n--- \n\nBody\n");
            assert_eq!(parse(&text).description.as_deref(), Some(meant), "{fields}");
            assert_eq!(parse(&text).body, "Body\n");
        }
    }

    #[test]
    fn horizontal_rules_are_not_frontmatter() {
        for text in ["---\nSome prose.\n---\nMore.\n", "---\nname: never closed\n", ""] {
            assert_eq!((parse(text).has_frontmatter, parse(text).body), (false, text));
        }
    }

    #[test]
    fn only_the_description_is_replaced() {
        let text = "---\nname:  a\ndescription: |\n  old\n  words\n# mine\ntags: [x]\n---\nBody";
        assert_eq!(with_description(text, "b", "new"), "---\nname:  a\ndescription: new\n# mine\ntags: [x]\n---\nBody");
        assert_eq!(with_description("Body", "7", "no"), "---\nname: \"7\"\ndescription: \"no\"\n---\n\nBody");
    }

    #[test]
    fn a_new_description_is_indented_like_its_neighbours() {
        let written = with_description("---\n  description: old\n  name: a\n---\nBody", "b", "new");
        assert_eq!(written, "---\n  description: new\n  name: a\n---\nBody");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_header_is_valid_yaml_and_reads_back(description in "[ -~é語\n]{0,30}") {
            let text = header("notes", &description);
            let fields = text.strip_suffix("---\n\n").unwrap();
            let meant = one_line(&description);
            let yaml: Value = serde_yaml::from_str(fields).unwrap();
            prop_assert_eq!(yaml["description"].as_str(), Some(meant.as_str()));
            prop_assert_eq!(parse(&text).description.unwrap_or_default(), meant);
        }

        #[test]
        fn a_new_description_changes_nothing_else(
            text in "(---\n)?(---\n|\\.\\.\\.\n|name: |description: |tags: |\n|\n|\r\n|  |[-#>|:'\"&*!\\[\t\u{feff}]|word|\\PC){0,14}(\n---\nBody)?",
            description in "[a-z](\\PC|[\u{0}-\u{a0}\u{2028}\u{feff}\u{ffff}]){0,6}[a-z]",
        ) {
            let (old, written) = (parse(&text), with_description(&text, "notes", &description));
            let new = parse(&written);
            prop_assert!(text.ends_with(old.body));
            prop_assert_eq!(new.description, Some(one_line(&description.replace(|c: char| c.is_control() || c == '\u{ffff}', " "))));
            prop_assert_eq!(new.body.trim(), old.body.trim());
            if old.has_frontmatter {
                prop_assert_eq!(new.name, old.name);
            }
        }
    }
}
