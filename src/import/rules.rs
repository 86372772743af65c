//! Offers the other assistant's standing rules as lessons. None is in force until the owner approves it.

use std::collections::HashSet;

use anyhow::Result;

use super::{
    item::{ImportItem, ItemRole},
    new_lines::key_of,
    rule_text::{feedback_in, identity_in, is_directive, rules_in},
    target::ImportTarget,
};
use crate::{
    home::HomeTx,
    lessons::{Kind, Lesson, Severity, Source, note},
    store::is_outage,
    text::fingerprint,
    workspace::journal_file::Journal,
};

/// About what an owner will go through in one review.
const MAX_OFFERED: usize = 25;
const LIST: &str = "rules";

/// The first are offered first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RuleRank {
    /// It was written down as one rule.
    Whole,
    Directive,
    Other,
}

pub struct FoundRule {
    rank: RuleRank,
    text: String,
    /// The name of its file, which its card gives as the origin.
    origin: String,
}

/// The rules in a file of instructions.
pub fn in_instructions(origin: &str, text: &str, is_main: bool) -> Vec<FoundRule> {
    let name = origin.rsplit('/').next().unwrap_or_default().to_lowercase();
    let found = |rank, text| FoundRule { rank, text, origin: origin.to_owned() };
    if name == "identity.md" {
        let rules = if is_main { identity_in(text) } else { Vec::new() };
        return rules.into_iter().map(|text| found(RuleRank::Whole, text)).collect();
    }
    let ranked = rules_in(text).into_iter().map(|text| match is_directive(&text) {
        true => found(RuleRank::Directive, text),
        false => found(RuleRank::Other, text),
    });
    // TOOLS.md mostly lists hosts and devices, which are facts.
    ranked.filter(|rule| name != "tools.md" || rule.rank == RuleRank::Directive).collect()
}

/// Of a memory, the rules are hamroh's pending lessons, or a feedback memory of Claude Code's.
pub fn in_item(item: &ImportItem, text: &str) -> Vec<FoundRule> {
    if matches!(item.role, ItemRole::Rules) {
        return in_instructions(&item.entry.path, text, item.is_main);
    }
    let name = item.entry.lowercase_name();
    let rules = match name.as_str() {
        "learnings.md" => Journal::parse(text).typed().into_iter().filter_map(|entry| entry.rule).collect(),
        _ => Vec::from_iter(feedback_in(&name, text)),
    };
    let found = |text| FoundRule { rank: RuleRank::Whole, text, origin: item.entry.name().to_owned() };
    rules.into_iter().map(found).collect()
}

pub fn offer(target: &ImportTarget, mut rules: Vec<FoundRule>) -> Result<()> {
    rules.sort_by_key(|rule| rule.rank);
    let known = target.known_keys(LIST)?;
    let mut seen = HashSet::new();
    let mut not_offered = Vec::new();
    // Those that an interrupted import offered count too.
    let waiting = target.read(|tx| tx.db.awaiting_lessons())?;
    let mut room = MAX_OFFERED.saturating_sub(waiting.iter().filter(|it| it.source == Source::Import).count());
    for rule in rules {
        let key = key_of(&fingerprint(&rule.text));
        if !seen.insert(key) {
            continue;
        }
        let name = format!("a rule of {}", rule.origin);
        if known.contains(&key) {
            target.summary().rules.add(false);
        } else if room == 0 {
            not_offered.push(key);
        } else {
            match target.write(move |tx| open_lesson(tx, &rule, key))? {
                Ok(opened) => {
                    room -= usize::from(opened);
                    target.summary().rules.add(opened);
                }
                Err(why) => {
                    target.summary().rules_not_offered += 1;
                    target.summary().record(&name, &format!("only kept in the notes, because {why}"));
                }
            }
        }
    }
    target.summary().rules_not_offered += not_offered.len();
    target.remember_keys(LIST, not_offered)
}

/// Whether it is new to the lessons. The inner error says why it can't be one.
fn open_lesson(tx: &HomeTx, rule: &FoundRule, key: u64) -> Result<Result<bool, String>> {
    tx.db.add_imported_keys(LIST, &[key])?;
    let draft = Lesson {
        // What the owner corrects from now on comes first in each digest.
        severity: Severity::Low,
        person: tx.shell_user()?,
        ..Lesson::new(Kind::Rule, &rule.origin, &rule.text, Source::Import, tx.now)
    };
    match tx.db.attempt(|| note(tx, draft, None, None, true)) {
        Ok(recorded) => Ok(Ok(recorded.opened)),
        Err(error) if is_outage(&error) => Err(error),
        Err(error) => Ok(Err(format!("{error:#}"))),
    }
}
