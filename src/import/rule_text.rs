//! Picks out of a file of instructions the lines that could each stand as a rule, without those of its template.

use super::new_lines::is_fence;
use crate::text::{frontmatter, introduces, is_item, markdown::heading_level, one_line, without_bullet, words};

/// The title of each template that OpenClaw and nanobot install, and how the titles of its sections begin. Their
/// sections on safety are missing here, because that is where owners add their own rules.
#[rustfmt::skip]
const TEMPLATES: [(&str, &[&str]); 4] = [
    ("agents md your workspace", &[
        "first run", "every session", "session startup", "memory", "write it down", "external vs internal", "group chats",
        "know when to speak", "react like", "tools", "heartbeat", "existing solutions", "git work", "automations", "related",
    ]),
    ("tools md local notes", &["what goes here", "examples", "why separate", "related"]),
    ("agent instructions", &["scheduled reminders", "heartbeat tasks", "workspace guidance", "tools available"]),
    ("tool usage notes", &["exec", "cron", "grep", "glob"]),
];
/// Words that mark a template's line elsewhere, or a rule about the other assistant's own files.
#[rustfmt::skip]
const STOCK_WORDS: [&str; 24] = [
    "folder is home", "exfiltrate", "destructive commands without", "trash rm", "trash over rm", "in doubt ask",
    "systemd units", "a starting point", "helpful ai assistant", "function calling", "non obvious constraints",
    "skills define", "cheat sheet", "just metadata", "first conversation", "avatars", "avatar", "heartbeat ok",
    "heartbeat md", "memory md", "soul md", "identity md", "user md", "yyyy mm dd",
];
/// Headings that add nothing to the rules below them.
#[rustfmt::skip]
const PLAIN_HEADINGS: [&str; 12] = [
    "rules", "instructions", "guidelines", "red lines", "safety", "notes", "conventions", "preferences", "make it yours",
    "general", "standing orders", "правила",
];
#[rustfmt::skip]
const DIRECTIVES: [&str; 16] = [
    "always", "never", "don", "not", "no", "must", "only", "prefer", "avoid", "use", "ask", "всегда", "никогда", "не",
    "только", "нельзя",
];

pub fn without_comments(text: &str) -> String {
    let mut pieces = text.split("<!--");
    let first = pieces.next().unwrap_or_default();
    [first].into_iter().chain(pieces.map(|piece| piece.split_once("-->").map_or(piece, |(_, after)| after))).collect()
}

/// Whether it says what to do, rather than what is so.
pub fn is_directive(rule: &str) -> bool {
    words(rule).iter().any(|word| DIRECTIVES.contains(&word.as_str()))
}

/// Each begins with the heading or the line that it depends on: "Use emoji" may stand under "Never".
pub fn rules_in(file: &str) -> Vec<String> {
    let text = without_comments(frontmatter::parse(file).body);
    let mut rules = Vec::new();
    let mut stock_sections: &[&str] = &[];
    let mut is_stock = false;
    let mut heading = String::new();
    let mut introduction = None::<(usize, String)>;
    for (start, block) in blocks(&text) {
        if let Some(level) = heading_level(start) {
            let title = words(&block).join(" ");
            if let Some((_, sections)) = TEMPLATES.iter().find(|(name, _)| *name == title) {
                stock_sections = sections;
            }
            is_stock = stock_sections.iter().any(|section| title.starts_with(section));
            let is_plain = level == 1 || PLAIN_HEADINGS.iter().any(|plain| title.ends_with(plain));
            heading =
                if is_stock || (is_plain && !is_directive(&title)) { String::new() } else { format!("{block}: ") };
            introduction = None;
            continue;
        }
        // A paragraph introduces the list below it, and an item the items that are indented further.
        let depth = if is_item(start) { 1 + start.len() - start.trim_start().len() } else { 0 };
        introduction.take_if(|(above, _)| depth <= *above);
        let frame = introduction.as_ref().map_or(heading.as_str(), |(_, words)| words);
        let rule = format!("{frame}{block}");
        if introduces(&block) {
            introduction = Some((depth, format!("{rule} ")));
        } else if (!is_stock || is_owners_addition(&block)) && !is_placeholder(&block) && !has_stock_words(&rule) {
            rules.push(rule);
        }
    }
    rules
}

/// IDENTITY.md's fields as one rule, followed by its other lines.
pub fn identity_in(file: &str) -> Vec<String> {
    let is_field = |rule: &String| rule.split_once(": ").is_some_and(|(label, _)| words(label).len() == 1);
    let (fields, others): (Vec<_>, Vec<_>) = rules_in(file).into_iter().partition(is_field);
    (!fields.is_empty())
        .then(|| format!("This is who you are. {}", fields.join("; ")))
        .into_iter()
        .chain(others)
        .collect()
}

/// The rule of one of Claude Code's feedback memories, which opens with it and goes on to its reasons.
pub fn feedback_in(name: &str, file: &str) -> Option<String> {
    let document = frontmatter::parse(file);
    let head = file.strip_suffix(document.body).unwrap_or_default();
    let is_feedback = name.starts_with("feedback") || head.lines().any(|line| words(line) == ["type", "feedback"]);
    is_feedback.then(|| rules_in(file).into_iter().next().or(document.description)).flatten()
}

/// Each heading, item and paragraph: its first line, and its words on one line. Code and tables are left out.
fn blocks(text: &str) -> Vec<(&str, String)> {
    let mut blocks = Vec::<(&str, String)>::new();
    let (mut is_fenced, mut is_open) = (false, false);
    for line in text.lines() {
        is_fenced ^= is_fence(line);
        if is_fenced || is_fence(line) || line.trim_start().starts_with('|') || line.trim().trim_matches('-').is_empty()
        {
            is_open = false;
            continue;
        }
        let is_heading = heading_level(line).is_some();
        let plain = without_bullet(line).trim_start_matches(if is_heading { '#' } else { '>' }).replace("**", "");
        let wraps = line.starts_with(char::is_whitespace) || line.starts_with(char::is_lowercase);
        match blocks.last_mut() {
            Some((_, words)) if is_open && wraps && !is_heading && !is_item(line) => words.extend([" ", plain.trim()]),
            _ => blocks.push((line, one_line(&plain))),
        }
        is_open = !is_heading;
    }
    blocks
}

/// The templates are in English, call the owner "your human", and open no line with "always" or "never".
fn is_owners_addition(block: &str) -> bool {
    let words = words(block);
    words.first().is_some_and(|first| first == "always" || first == "never")
        || words.iter().any(|word| word == "my" || !word.is_ascii())
}

/// A template asks in brackets for what the owner hasn't filled in.
fn is_placeholder(block: &str) -> bool {
    let value = block.split_once(": ").map_or(block, |(_, value)| value).trim_matches(['_', '*']);
    value.starts_with('(') && value.ends_with(')')
}

fn has_stock_words(rule: &str) -> bool {
    let rule = format!(" {} ", words(rule).join(" "));
    STOCK_WORDS.iter().any(|stock| rule.contains(&format!(" {stock} ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_keeps_what_frames_it_and_a_template_gives_none() {
        let file = "# AGENTS.md - Your Workspace\n## 💓 Heartbeats\n- Poll often\n- Mind my naps\n## Red Lines\n- Exfiltrate nothing\n\
                    - Pay **nothing**\n  over 50 euros\n<!-- - Hidden -->\n## Never\n- Use emoji\n## Rules\nOn trips:\n\
                    - Book late\n\nRead MEMORY.md daily.\nSign as Pip.\n```\n- code\n```\n| a | b |\n";
        let expected =
            ["Mind my naps", "Pay nothing over 50 euros", "Never: Use emoji", "On trips: Book late", "Sign as Pip."];
        assert_eq!(rules_in(file), expected);
    }

    #[test]
    fn an_identity_is_one_rule_of_the_fields_that_are_filled_in() {
        let file = "# Me\n- **Name:**\n  Pipit\n- **Vibe:**\n  _(how so?)_\n- **Creature:**\n- **Emoji:** 🐦\n";
        assert_eq!(identity_in(file), ["This is who you are. Name: Pipit; Emoji: 🐦"]);
    }
}
