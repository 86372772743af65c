//! The five gates that a lesson passes before any test is spent on it, and the check for conflicts.

use anyhow::Result;
use chrono::SubsecRound;
use schemars::JsonSchema;
use serde::Deserialize;

use super::notice::known_lessons;
use crate::{
    budget::BudgetedModel,
    domain::{
        authority::Authority,
        conversation::Scope,
        ids::LessonId,
        lines,
        path::{Area, HomePath},
    },
    home::{Home, HomeTx},
    lessons::{
        Assessment, Compliance, Criterion, Doubt, Kind, Lesson, Place, Plan, Rulebook, Source, Status, Transition,
        Verdict, add_sighting, change_lesson, home_of, is_regression, take_hand_edits,
    },
    prompts,
    prompts::tagged,
    text::{allowance, clip, contains_quote, fingerprint, most_alike, one_line, sentences, similarity, words},
};

const MAX_REASON_CHARS: usize = 500;

#[derive(Deserialize, JsonSchema)]
struct Screening {
    reusable: bool,
    non_trivial: bool,
    specific: bool,
    verified: bool,
    duplicate_of: Option<String>,
    conflicts_with: Option<String>,
    reason: String,
}

impl Screening {
    /// A fact is worth keeping without being general, and what the owner typed needs no one's leave.
    fn failed_gate(&self, lesson: &Lesson) -> Option<Criterion> {
        let gates = [
            (Criterion::Reusable, self.reusable || lesson.kind == Kind::Fact),
            (Criterion::NonTrivial, self.non_trivial),
            (Criterion::Specific, self.specific),
            (Criterion::Verified, self.verified),
        ];
        gates.into_iter().find(|(_, passed)| !passed && lesson.source != Source::Owner).map(|(gate, _)| gate)
    }
}

#[derive(Deserialize, JsonSchema)]
struct SecondScreen {
    sound: bool,
}

#[derive(Clone)]
pub(super) struct Conflict {
    pub line: Place,
    /// The open lesson that proposes the line, if it doesn't stand yet.
    pub rival: Option<LessonId>,
}

pub(super) enum Screened {
    Passed { conflict: Option<Conflict> },
    Failed(Assessment),
    Duplicate(LessonId),
}

/// What a lesson is compared with, the most alike first.
struct Neighbours {
    standing: Vec<Place>,
    /// The lines that lessons stand for. Each goes whole, whereas the owner's may be a paragraph about many things.
    learned: Vec<Place>,
    lessons: Vec<Lesson>,
    proposed: Vec<Conflict>,
    quotes: Vec<String>,
}

fn neighbours(tx: &HomeTx, lesson: &Lesson, budget: usize) -> Result<Neighbours> {
    let (rulebook, own) = (Rulebook::as_written(tx), home_of(tx, lesson)?);
    let place = |path: &HomePath, line: &str| Place { path: path.clone(), line: one_line(line) };
    let mut rules = rulebook.rules(Some(lesson.scope))?;
    // A rule for every chat has to fit the owner's own rules too.
    if lesson.everywhere && lesson.scope != Scope::Owner {
        rules.retain(|it| it.place.path.area() != Area::Project);
        rules
            .extend(rulebook.rules(Some(Scope::Owner))?.into_iter().filter(|it| it.place.path.area() == Area::Project));
    }
    let rules = rules.into_iter().map(|rule| rule.place);
    let mut standing: Vec<_> = rules.filter(|it| !it.path.is_note()).collect();
    if own.is_note() {
        standing.extend(lines::entries(&rulebook.file(&own)?).iter().map(|it| place(&own, it.text)));
    }
    // A rewording neither repeats nor contradicts what it replaces.
    let old = if let Plan::Replace { old, .. } = &lesson.plan { Some(one_line(old)) } else { None };
    let replaced = |line: &str| old.as_ref().is_some_and(|old| old.contains(line) || line.contains(old));
    standing.retain(|it| !replaced(&it.line));
    standing.sort_by(|a, b| similarity(&b.line, &lesson.text).total_cmp(&similarity(&a.line, &lesson.text)));
    let mut fits = allowance(budget);
    standing.retain(|it| fits(it.line.len()));

    let mut lessons = tx.db.lessons(&[Status::Open, Status::Watch, Status::Applied, Status::Rejected])?;
    lessons.retain(|it| {
        let comparable = it.source != Source::Upkeep && (it.holds_in(lesson.scope) || it.scope == lesson.scope);
        // The owner's new words outrank a rejection.
        let asked_anew =
            it.status() == Status::Rejected && lesson.from_owner && lesson.last_seen >= it.since.trunc_subsecs(0);
        // Of two open twins, the later is the duplicate.
        comparable
            && !asked_anew
            && it.id != lesson.id
            && !it.place.as_ref().is_some_and(|place| replaced(&place.line))
            && Some(it.id) != lesson.regression_of
            && (it.id < lesson.id || !it.awaits_owner())
    });
    // One whose line was deleted by hand is retired only at night.
    let (placed, gone) = rulebook.in_force_and_gone()?;
    lessons.retain(|it| !gone.contains(it));
    lessons.sort_by(|a, b| similarity(&b.text, &lesson.text).total_cmp(&similarity(&a.text, &lesson.text)));
    lessons.truncate((budget / 200).max(1));
    let proposal = |it: &Lesson| Ok(Conflict { line: place(&home_of(tx, it)?, &it.line()), rival: Some(it.id) });
    let proposed =
        lessons.iter().filter(|it| it.awaits_owner() && it.has_wording()).map(proposal).collect::<Result<_>>()?;
    let sightings = tx.db.sightings(lesson.id)?;
    let quotes =
        sightings.iter().rev().take(3).map(|seen| tagged("person", &[("name", &seen.speaker)], &seen.quote)).collect();
    let learned = placed.into_iter().filter_map(|it| it.state.place).collect();
    Ok(Neighbours { standing, learned, lessons, proposed, quotes })
}

/// Whether the model's words name this line: all of it, or a good part.
fn names(answer: &str, line: &str) -> bool {
    fingerprint(answer) == fingerprint(line)
        || contains_quote(answer, line)
        || (2 * answer.len() > line.len() && contains_quote(line, answer))
        || similarity(answer, line) >= 0.8
}

impl Neighbours {
    fn lesson_named(&self, answer: &str) -> Option<&Lesson> {
        let number = answer
            .trim()
            .trim_start_matches("lesson")
            .split(['.', ':'])
            .next()
            .and_then(|id| id.parse::<LessonId>().ok());
        self.lessons
            .iter()
            .find(|it| Some(it.id) == number)
            .or_else(|| self.lessons.iter().find(|it| names(answer, &it.line())))
    }

    fn line_named(&self, answer: &str) -> Option<&Place> {
        let of_lesson = || self.lesson_named(answer)?.place.as_ref().filter(|place| self.standing.contains(place));
        self.standing.iter().find(|it| names(answer, &it.line)).or_else(of_lesson)
    }

    fn conflict_named(&self, answer: &str) -> Option<Conflict> {
        let part = |of: &Place, text: &str| {
            let line =
                if self.learned.contains(of) { of.clone() } else { Place { line: text.to_owned(), ..of.clone() } };
            Conflict { line, rival: None }
        };
        let quoted = |of: &Place| Some(part(of, sentences::around(&of.line, answer)?));
        let standing = self.line_named(answer).map(|it| quoted(it).unwrap_or_else(|| part(it, &it.line)));
        let named = self.lesson_named(answer).map(|it| it.id);
        let proposed = || self.proposed.iter().find(|it| it.rival == named).cloned();
        let within = || self.standing.iter().find_map(quoted).filter(|_| words(answer).len() > 1);
        // A conflict that is missed lets both lines stand, so a paraphrase is enough.
        let paraphrased = || {
            let parts = self.standing.iter().flat_map(|of| {
                sentences::of(&of.line).chain([of.line.as_str()]).map(move |text| (text, part(of, text)))
            });
            let proposals = self.proposed.iter().map(|it| (it.line.line.as_str(), it.clone()));
            most_alike(answer, parts.chain(proposals), |(text, _)| text).map(|(_, conflict)| conflict)
        };
        standing.or_else(proposed).or_else(within).or_else(paraphrased)
    }
}

/// An answer that isn't valid lets the lesson pass: the tests and the owner are still ahead of it.
pub(super) async fn screen(model: &BudgetedModel, lesson: &Lesson, with_gates: bool) -> Result<Screened> {
    let (subject, budget) = (lesson.clone(), (model.client.context_tokens() / 2).min(12_000));
    let near = model.home().read(move |tx| neighbours(tx, &subject, budget)).await?;
    let standing: Vec<_> = near.standing.iter().map(|it| format!("- {}", it.line)).collect();
    let (kind, rule) = (lesson.kind.to_string(), tagged("rule", &[], &lesson.line()));
    let evidence = if near.quotes.is_empty() { "(the owner's own wording)".into() } else { near.quotes.join("\n") };
    let standing = if standing.is_empty() { "(none)".into() } else { standing.join("\n") };
    let lessons = known_lessons(near.lessons.clone(), usize::MAX);
    let values =
        [("kind", &kind), ("lesson", &rule), ("evidence", &evidence), ("standing", &standing), ("lessons", &lessons)];
    let prompt = |task| prompts::task(task, &values.map(|(name, value)| (name, value.as_str())));
    let Some(found) = model.ask::<Screening>("screen", &prompt("screen")).await? else {
        return Ok(Screened::Passed { conflict: None });
    };
    let fail = |gate, reason: &str| {
        Screened::Failed(Assessment::doubted(
            &lesson.text,
            Verdict::Discard,
            Doubt::Gate { gate, reason: clip(reason, MAX_REASON_CHARS) },
        ))
    };
    let conflict = found.conflicts_with.as_deref().and_then(|answer| near.conflict_named(answer));
    if let Some(answer) = found.duplicate_of.as_deref().filter(|_| conflict.is_none() && lesson.regression_of.is_none())
    {
        if let Some(original) = near.lesson_named(answer) {
            // A rule that the owner typed is shown once more, and doesn't vanish into another lesson.
            let typed = lesson.source == Source::Owner && lesson.kind == Kind::Rule;
            return Ok(if typed {
                fail(Criterion::Duplicate, &original.line())
            } else {
                Screened::Duplicate(original.id)
            });
        }
        if let Some(standing) = near.line_named(answer) {
            return Ok(fail(Criterion::Duplicate, &standing.line));
        }
    }
    let Some(gate) = found.failed_gate(lesson).filter(|_| with_gates) else { return Ok(Screened::Passed { conflict }) };
    // A discard ends a correction's way, and small models fail gates at random. One plain question must agree.
    let second = model.ask::<SecondScreen>("second_screen", &prompt("second-screen")).await?;
    Ok(if second.is_some_and(|it| it.sound) { Screened::Passed { conflict } } else { fail(gate, &found.reason) })
}

/// Gives a duplicate's sightings to the original. Returns true if it lives on as the original's regression.
fn merge(tx: &HomeTx, duplicate: LessonId, original: LessonId) -> Result<bool> {
    let (original, sightings) = (tx.db.lesson(original)?, tx.db.sightings(duplicate)?);
    let mut regressed = false;
    for sighting in &sightings {
        regressed |= Rulebook::as_written(tx).holds(&original)? && is_regression(tx, &original, Some(sighting))?;
    }
    if regressed {
        change_lesson(tx, duplicate, Authority::Learning, |lesson| {
            lesson.follow(&original);
            sightings
                .iter()
                .filter_map(|seen| seen.case)
                .try_for_each(|case| tx.db.add_occasion(original.id, case, Compliance::Broken, false))
        })?;
        return Ok(true);
    }
    change_lesson(tx, duplicate, Authority::Learning, |lesson| {
        tx.db.remove_sightings(duplicate)?;
        lesson.reason = Some(format!("duplicate of lesson {}", original.id));
        lesson.advance(Transition::Retire, tx.now)
    })?;
    change_lesson(tx, original.id, Authority::Learning, |lesson| {
        for sighting in &sightings {
            add_sighting(tx, lesson, sighting)?;
        }
        if lesson.status() == Status::Watch { lesson.advance(Transition::Propose, tx.now) } else { Ok(()) }
    })?;
    Ok(false)
}

/// Returns the lesson if it lives on, as the original's regression.
pub(super) async fn merge_duplicate(home: &Home, lesson: &Lesson, original: LessonId) -> Result<Option<Lesson>> {
    let (id, content_hash) = (lesson.id, lesson.content_hash());
    home.write(move |tx| {
        take_hand_edits(tx)?;
        let now = tx.db.lesson(id)?;
        let lives_on = now.awaits_owner() && now.content_hash() == content_hash && merge(tx, id, original)?;
        lives_on.then(|| tx.db.lesson(id)).transpose()
    })
    .await
}

pub(super) fn note_conflict(assessment: &mut Assessment, conflict: Option<Conflict>) {
    let Some(Conflict { line, rival }) = conflict else { return };
    if assessment.verdict != Verdict::Discard {
        assessment.verdict = Verdict::Conflict;
    }
    assessment.conflict = Some(line);
    assessment.rival = rival;
}
