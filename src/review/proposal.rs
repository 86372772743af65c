//! What approving a lesson would do, in words that need no manual.

use anyhow::Result;

use crate::{
    approval::{lost_lines, obstacle},
    domain::{
        clock::Time,
        conversation::Scope,
        path::{Area, HomePath},
    },
    home::{ASSISTANT, HomeTx, OWNER},
    lessons::{
        ApprovalTerms, ChangePlanner, FileEdit, Kind, Layer, Lesson, Plan, Rulebook, Sighting, Source, Status,
        contradicts_a_proposal, home_of, is_for_every_chat,
    },
    text::{clip, escape_markdown, one_line},
    wording::{Markdown, say},
};

/// Room for the longest fix behind the longest trigger.
pub(super) const MAX_TEXT_CHARS: usize = 720;

/// `[promote → project]`. It stays English in every language, as the answers that code parses do.
pub(super) fn label(tx: &HomeTx, lesson: &Lesson) -> Result<String> {
    let target = match (&lesson.plan, home_of(tx, lesson)?.area()) {
        (Plan::Remove(_), _) => "removal",
        (Plan::Replace { .. }, _) if lesson.text.is_empty() => "removal",
        (Plan::Enforce { .. }, _) => "check",
        (Plan::Move { to: Layer::Log, .. }, _) => "log",
        (_, Area::Project) => "project",
        (_, Area::Advice) => "advice",
        (_, Area::Skill) => "skill",
        _ => "memory",
    };
    let verdict = lesson.verdict().map_or("new".into(), |verdict| verdict.to_string());
    Ok(format!("\\[{verdict} → {target}\\]"))
}

pub fn speaker(tx: &HomeTx, seen: &Sighting) -> Markdown {
    Markdown(match seen.speaker.as_str() {
        OWNER => say!(tx, "speaker.owner"),
        ASSISTANT => say!(tx, "speaker.assistant"),
        name => escape_markdown(name),
    })
}

pub(super) fn said(tx: &HomeTx, seen: &Sighting, length: usize) -> String {
    say!(tx, "card.said", who = speaker(tx, seen), quote = clip(&seen.quote, length))
}

pub(super) fn origin(tx: &HomeTx, lesson: &Lesson) -> Option<String> {
    match lesson.source {
        Source::Owner => Some(say!(tx, "card.by_hand")),
        Source::Talk => Some(say!(tx, "card.unquoted")),
        Source::Import => Some(say!(tx, "card.imported", file = lesson.topic)),
        Source::Upkeep => None,
    }
}

pub(super) fn bold(markdown: &str) -> String {
    if markdown.is_empty() { String::new() } else { format!("**{markdown}**") }
}

/// What approving would change now, or why it can't be approved.
pub(super) fn preview(tx: &HomeTx, lesson: &Lesson) -> Result<Vec<FileEdit>> {
    let mut planner = ChangePlanner::new(tx);
    planner.approve(lesson.clone(), &ApprovalTerms::default())?;
    Ok(planner.files)
}

/// The lesson's own words; for a removal, the rule that would go.
pub(super) fn headline(lesson: &Lesson) -> String {
    let text = match &lesson.plan {
        Plan::Replace { old, .. } if lesson.text.is_empty() => old.clone(),
        _ => lesson.line(),
    };
    bold(&escape_markdown(&clip(&one_line(&text), MAX_TEXT_CHARS)))
}

fn audience(tx: &HomeTx, lesson: &Lesson, path: &HomePath) -> Result<Markdown> {
    let scope = match path.area() {
        Area::Skill => None,
        Area::Project | Area::Advice if lesson.everywhere => None,
        Area::Advice => Some(lesson.scope),
        Area::UserNotes(user) if !tx.is_owner(user)? => Some(Scope::Guest(user)),
        Area::GroupNotes(chat) => Some(Scope::Group(chat)),
        _ => Some(Scope::Owner),
    };
    Ok(Markdown(match scope {
        None => say!(tx, "audience.all"),
        Some(Scope::Owner) => say!(tx, "audience.owner"),
        Some(Scope::Guest(user)) => say!(tx, "audience.guest", name = tx.name_of(user)?),
        Some(Scope::Group(chat)) => say!(tx, "audience.group", id = chat),
    }))
}

/// What it is and whom it reaches.
pub(super) fn kind_and_audience(tx: &HomeTx, lesson: &Lesson) -> Result<String> {
    let path = home_of(tx, lesson)?;
    let audience = audience(tx, lesson, &path)?;
    let place = Markdown(match path.area() {
        Area::Skill => say!(tx, "place.skill", name = path.as_str().split('/').nth(1).unwrap_or_default()),
        Area::UserNotes(_) | Area::GroupNotes(_) => say!(tx, "place.notes"),
        _ => say!(tx, "place.topic", name = path.stem()),
    });
    Ok(match (&lesson.plan, lesson.kind) {
        _ if lesson.is_about_others() => escape_markdown(&lesson.miss),
        _ if lesson.takes_away() => say!(tx, "card.removal", audience = audience),
        (Plan::Relocate { .. }, _) => say!(tx, "card.relocation", place = place),
        (Plan::Attached(_), _) | (_, Kind::Fact | Kind::Procedure) => {
            say!(tx, "card.file", place = place, audience = audience)
        }
        (_, kind) => say!(tx, format!("card.{kind}"), audience = audience),
    })
}

/// What it would displace.
pub(super) fn displaced(tx: &HomeTx, lesson: &Lesson) -> Result<Vec<String>> {
    let short = |text: &str| clip(&one_line(text), MAX_TEXT_CHARS);
    let mut lines = Vec::from_iter(lesson.regression_of.map(|_| say!(tx, "card.regression")));
    match &lesson.plan {
        Plan::Replace { old, .. } if !lesson.text.is_empty() && *old != lesson.line() => {
            lines.push(say!(tx, "card.replaces", text = short(old)));
            let had_check = Rulebook::as_written(tx).replaced_by(lesson)?.is_some_and(|it| it.check.is_some());
            lines.extend((had_check && lesson.check.is_none()).then(|| say!(tx, "card.check_ends")));
        }
        Plan::Relocate { left, .. } if !left.is_empty() => lines.push(say!(tx, "card.leaves", text = short(left))),
        Plan::Attached(_) if lesson.awaits_owner() => {
            let lost = preview(tx, lesson).map(|files| lost_lines(&files)).unwrap_or_default();
            lines.extend((!lost.is_empty()).then(|| say!(tx, "card.removes", text = lost)));
        }
        _ => {}
    }
    if let Some(old) = lesson.conflict() {
        let key = if contradicts_a_proposal(tx, lesson)? { "card.conflict_proposed" } else { "card.conflict" };
        lines.push(say!(tx, key, text = short(&old.line)));
        if !lesson.everywhere && old.path.area() == Area::Project && is_for_every_chat(tx, &old.line)? {
            lines.push(say!(tx, "card.conflict_wider"));
        }
    }
    Ok(lines)
}

/// What is approved along with its words.
pub(super) fn attachments(tx: &HomeTx, lesson: &Lesson) -> Vec<String> {
    let check = if let Plan::Enforce { check, .. } = &lesson.plan { Some(check) } else { lesson.check.as_ref() };
    let example = lesson.example.as_ref().map(|(bad, good)| say!(tx, "card.example", bad = bad, good = good));
    let until = lesson.until.map(|day| say!(tx, "card.until", date = day));
    [example, check.map(|check| check.describe(tx.words())), until].into_iter().flatten().collect()
}

/// Why it can't be approved as things stand.
pub(super) fn obstacles(tx: &HomeTx, lesson: &Lesson) -> Vec<String> {
    let failed = lesson
        .reason
        .as_ref()
        .filter(|_| lesson.status() == Status::Error)
        .map(|why| say!(tx, "card.error", why = why));
    let misfit = (lesson.is_patch() && lesson.is_decidable()).then(|| preview(tx, lesson).err()).flatten();
    failed.into_iter().chain(misfit.map(|error| say!(tx, "card.misfit", why = obstacle(tx, &error)))).collect()
}

/// The plain truth about a rule that replies have broken twice, although its check had them rewritten.
pub fn beyond_this_model(tx: &HomeTx, lesson: &Lesson) -> Result<Option<String>> {
    let count = tx.db.broken_despite_check(lesson.id, Time::UNIX_EPOCH)?;
    let text = clip(&one_line(&lesson.line()), 120);
    Ok((count >= 2).then(|| say!(tx, "broken.despite_check", text = text, count = count)))
}
