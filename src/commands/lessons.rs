//! `examen lessons …` and `/lessons …`: the three layers as the owner reads and moves them.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::Duration;
use clap::Subcommand;
use serde_json::json;

use super::response::{Response, View, refusal};
use crate::{
    approval::DecisionRequest,
    checks::read_check,
    domain::{
        Refused,
        conversation::{Conversation, Scope},
        ids::{LessonId, TurnId},
        lines,
        path::HomePath,
        tag::Tag,
    },
    home::{HomeTx, OWNER},
    lessons::{Evidence, Kind, Layer, Lesson, Plan, Rulebook, Sighting, Signal, Source, Status, note, take_hand_edits},
    store,
    text::{clip, escape_markdown, fingerprint, one_line, words},
    wording::{Markdown, say},
};

const READ_BY_DEFAULT: usize = 20;
const MATCHES_SHOWN: usize = 10;

#[derive(Subcommand)]
pub enum LessonsCommand {
    /// Every lesson, with its status and what its tests found
    List,
    /// The latest lessons of the three layers: 1 rules, 2 advice, 3 the log
    Read {
        /// How many
        count: Option<usize>,
        #[arg(long, value_parser = clap::value_parser!(u8).range(1..=3))]
        layer: Option<u8>,
        #[arg(long, value_parser = tag)]
        tag: Option<Tag>,
        /// However many there are
        #[arg(long)]
        all: bool,
    },
    /// Record advice in the log, on your word
    Log {
        #[arg(value_parser = tag)]
        tag: Tag,
        /// What went wrong
        miss: String,
        /// What to do instead
        fix: String,
    },
    /// Print OK, or ALERT if conversation has waited for a reflection longer than the heartbeat
    Check {
        /// Print that word alone
        #[arg(long)]
        quiet: bool,
    },
    /// Counts by layer, status and tag
    Stats,
    /// Move a lesson one layer up
    Promote(Which),
    /// Move a lesson one layer down
    Demote(Which),
    /// Keep a lesson from ever being proposed for removal
    Pin(Which),
    /// Let it be proposed for removal again
    Unpin(Which),
    /// Make a lesson hold in every chat
    Widen(Which),
    /// Set the check that every reply must pass, such as `avoid mile yard` or `max-words 20`, or take it `off`
    Enforce {
        /// Its id, or a part of its text in quotes
        which: String,
        #[arg(required = true, allow_hyphen_values = true)]
        check: Vec<String>,
    },
    /// Take a lesson out of force
    Remove(Which),
    /// Test a lesson again now
    Test(Which),
    /// Bring back a removed lesson
    Restore { id: LessonId },
}

#[derive(clap::Args)]
pub struct Which {
    /// A part of its text that no other lesson has, or its id as #7
    #[arg(required = true)]
    text: Vec<String>,
}

fn tag(text: &str) -> Result<Tag, String> {
    text.parse().map_err(|_| format!("use one of {}", <Tag as strum::VariantNames>::VARIANTS.join(", ")))
}

impl LessonsCommand {
    pub fn overview() -> Self {
        Self::Read { count: None, layer: None, tag: None, all: false }
    }
}

pub fn lessons(tx: &HomeTx, command: LessonsCommand) -> Result<Response> {
    let step = |which: &Which, up: bool| -> Result<DecisionRequest> {
        let lesson = find(tx, which)?;
        let to = match (lesson.layer(), up) {
            (Some(Layer::Log), true) | (Some(Layer::Rules), false) => Layer::Advice,
            (Some(Layer::Advice), true) => Layer::Rules,
            (Some(Layer::Advice), false) => Layer::Log,
            _ => return Err(refusal(&say!(tx, "lessons.no_further", id = lesson.id))),
        };
        Ok(DecisionRequest::Move { lesson: lesson.id, to })
    };
    Ok(match command {
        LessonsCommand::List => Response::Show(listing(tx, &tx.db.all_lessons()?, 0)?),
        LessonsCommand::Read { count, layer, tag, all } => {
            let mut found = tx.db.all_lessons()?;
            found.retain(|it| {
                is_live(it)
                    && layer.is_none_or(|layer| it.layer().map(|it| it as u8) == Some(layer))
                    && tag.is_none_or(|tag| it.tag == tag)
            });
            let hidden = if all { 0 } else { found.len().saturating_sub(count.unwrap_or(READ_BY_DEFAULT)) };
            let mut view = listing(tx, &found[hidden..], hidden)?;
            if !view.rows.is_empty() {
                view.markdown += &format!("\n\n{}", say!(tx, "lessons.legend"));
            }
            Response::Show(view)
        }
        LessonsCommand::Log { tag, miss, fix } => Response::Show(log(tx, tag, miss, &fix)?),
        LessonsCommand::Check { quiet } => Response::Show(check(tx, quiet)?),
        LessonsCommand::Stats => Response::Show(stats(tx)?),
        LessonsCommand::Promote(which) => Response::Decide(step(&which, true)?),
        LessonsCommand::Demote(which) => Response::Decide(step(&which, false)?),
        LessonsCommand::Pin(which) => {
            Response::Decide(DecisionRequest::Pin { lesson: find(tx, &which)?.id, pinned: true })
        }
        LessonsCommand::Unpin(which) => {
            Response::Decide(DecisionRequest::Pin { lesson: find(tx, &which)?.id, pinned: false })
        }
        LessonsCommand::Widen(which) => Response::Decide(DecisionRequest::Widen(find(tx, &which)?.id)),
        LessonsCommand::Enforce { which, check } => {
            let check = read_check(&check).map_err(|error| Refused(error.in_words(tx.words())))?;
            Response::Decide(DecisionRequest::Enforce { lesson: find(tx, &Which { text: vec![which] })?.id, check })
        }
        LessonsCommand::Remove(which) => Response::Decide(DecisionRequest::Remove(find(tx, &which)?.id)),
        LessonsCommand::Test(which) => Response::Test(find(tx, &which)?.id),
        LessonsCommand::Restore { id } => Response::Decide(DecisionRequest::Restore(id)),
    })
}

fn is_live(lesson: &Lesson) -> bool {
    lesson.source != Source::Upkeep
        && !lesson.takes_away()
        && !matches!(lesson.status(), Status::Rejected | Status::Retired)
}

fn line(tx: &HomeTx, lesson: &Lesson) -> String {
    let layer = lesson.layer().map(|layer| format!("L{} ", layer as u8)).unwrap_or_default();
    let pin = if lesson.pinned { " 📌" } else { "" };
    let (kind, status) = (say!(tx, format!("listed.{}", lesson.kind)), say!(tx, format!("listed.{}", lesson.status())));
    let mut about = match &lesson.plan {
        _ if lesson.takes_away() => vec![say!(tx, "listed.removal"), status],
        Plan::Enforce { .. } => vec![say!(tx, "listed.check"), status],
        Plan::Move { to, .. } => vec![format!("→ L{}", *to as u8), status],
        _ if lesson.status() == Status::Applied && matches!(Rulebook::as_written(tx).holds(lesson), Ok(false)) => {
            vec![kind, say!(tx, "listed.by_hand")]
        }
        _ => vec![format!("{layer}{kind}"), format!("{status}{pin}")],
    };
    if lesson.shapes_replies() && matches!(Rulebook::as_written(tx).holds(lesson), Ok(true)) {
        about.extend(lesson.everywhere.then(|| say!(tx, "listed.everywhere")));
        about.extend((!lesson.everywhere && lesson.holds_in(Scope::Owner)).then(|| say!(tx, "listed.for_owner")));
    }
    about.extend(lesson.check.iter().map(|check| escape_markdown(&check.to_string())));
    about.extend(lesson.until.map(|day| say!(tx, "listed.until", date = day)));
    let about = Markdown(about.join(", "));
    say!(tx, "lessons.line", id = lesson.id, about = about, text = clip(&one_line(&lesson.line()), 500))
}

fn find(tx: &HomeTx, which: &Which) -> Result<Lesson> {
    let text = which.text.join(" ");
    take_hand_edits(tx)?;
    let mut live = tx.db.all_lessons()?;
    live.retain(is_live);
    let wanted = one_line(&text).to_lowercase();
    // A bare number may be an id, or a word of the text.
    let is_number = |it: &Lesson| text.parse() == Ok(it.id) || words(&it.line()).contains(&wanted);
    let is_whole = |it: &Lesson| fingerprint(&it.text) == fingerprint(&text);
    let is_part = |it: &Lesson| !wanted.is_empty() && it.line().to_lowercase().contains(&wanted);
    let tests: &[&dyn Fn(&Lesson) -> bool] =
        if text.parse::<LessonId>().is_ok() { &[&is_number] } else { &[&is_whole, &is_part] };
    // A rule and its waiting rewording often share their words, and then the one in force is meant.
    let (all, applied) = (live.clone(), |it: &Lesson| it.status() == Status::Applied);
    live.retain(|it| {
        text.parse() == Ok(it.id)
            || !all.iter().any(|other| it.regression_of == Some(other.id) && applied(other) && is_part(other))
    });
    let found =
        tests.iter().map(|test| live.iter().filter(|it| test(it)).collect::<Vec<_>>()).find(|found| !found.is_empty());
    let (head, shown) = match found {
        Some(found) if found.len() == 1 => return Ok(found[0].clone()),
        Some(found) => (say!(tx, "lessons.several", text = text, count = found.len()), found),
        None => (say!(tx, "lessons.no_match", text = text, count = live.len()), live.iter().rev().collect()),
    };
    let lines = shown.into_iter().take(MATCHES_SHOWN).map(|lesson| line(tx, lesson));
    Err(refusal(&[head].into_iter().chain(lines).collect::<Vec<_>>().join("\n")))
}

fn listing(tx: &HomeTx, lessons: &[Lesson], hidden: usize) -> Result<View> {
    let mut lines: Vec<_> = lessons.iter().map(|lesson| line(tx, lesson)).collect();
    lines.extend((hidden > 0).then(|| say!(tx, "lessons.older", count = hidden)));
    let row = |lesson: &Lesson| {
        let (tested, record) = (lesson.assessment.as_ref(), tx.db.record(lesson.id)?);
        let replay = tested.and_then(|it| it.replay.as_ref());
        Ok(json!({
            "id": lesson.id, "kind": lesson.kind, "text": lesson.text,
            "status": Rulebook::as_written(tx).status_of(lesson)?, "occurrences": lesson.occurrences,
            "verdict": tested.filter(|it| !it.screened_only).map(|it| it.verdict), "fit": tested.and_then(|it| it.fit),
            "replay": replay.map(|it| json!({"fixed": it.fixed, "cases": it.cases, "broke": it.broke, "controls": it.controls})),
            "regression_of": lesson.regression_of, "topic": lesson.topic, "tag": lesson.tag,
            "severity": lesson.severity, "miss": lesson.miss, "trigger": lesson.trigger,
            "layer": lesson.layer().map(|layer| layer as u8), "pinned": lesson.pinned,
            "reason": lesson.reason, "check": lesson.check.as_ref().map(ToString::to_string), "until": lesson.until,
            "everywhere": lesson.everywhere,
        "kept": record.kept, "put_right": record.put_right, "broken": record.broken,
            "first_seen": lesson.first_seen, "last_seen": lesson.last_seen,
        }))
    };
    let markdown = if lines.is_empty() { say!(tx, "lessons.none") } else { lines.join("\n") };
    Ok(View { rows: lessons.iter().map(row).collect::<Result<_>>()?, ..View::of(markdown) })
}

fn log(tx: &HomeTx, tag: Tag, miss: String, fix: &str) -> Result<View> {
    let person = tx.shell_user()?;
    let sighting = Sighting {
        quote: clip(&one_line(&miss), 400),
        speaker: OWNER.into(),
        at: tx.now,
        conversation: Conversation::TERMINAL,
        session: 0,
        message: None,
        case: None,
    };
    let draft = Lesson {
        tag,
        miss,
        person,
        signal: Signal::Medium,
        ..Lesson::new(Kind::Advice, "", fix, Source::Owner, tx.now)
    };
    let evidence = Evidence { sighting, scope: draft.scope, person, signal: Signal::Medium, is_current: false };
    let noted = note(tx, draft, Some(evidence), None, true).map_err(|error| match store::is_outage(&error) {
        true => error,
        false => Refused(format!("{error:#}")).into(),
    })?;
    listing(tx, &[noted.lesson], 0)
}

fn check(tx: &HomeTx, quiet: bool) -> Result<View> {
    let cursor = tx.db.last_good_run()?.map_or(TurnId(0), |run| run.cursor);
    let oldest = tx.db.learnable_turns(cursor, 1)?.pop().map(|turn| turn.at);
    let overdue = oldest.filter(|at| tx.now - *at > Duration::minutes(tx.settings.learning.heartbeat_minutes.into()));
    let word = if overdue.is_some() { "ALERT" } else { "OK" };
    let detail = overdue.filter(|_| !quiet).map(|at| say!(tx, "lessons.overdue", since = tx.minute(at)));
    let rows = vec![json!({"status": word, "unreflected_since": oldest})];
    Ok(View { rows, ..View::of([word.to_owned()].into_iter().chain(detail).collect::<Vec<_>>().join(": ")) })
}

fn stats(tx: &HomeTx) -> Result<View> {
    let mut all = tx.db.all_lessons()?;
    all.retain(|lesson| lesson.source != Source::Upkeep);
    let limits = &tx.settings.learning;
    let (rules, advice) =
        (lines::learned_rules(&tx.text(&HomePath::project())?), lines::entries(&tx.text(&HomePath::advice())?).len());
    let log = all.iter().filter(|lesson| lesson.layer() == Some(Layer::Log)).count();
    let tally = |key: fn(&Lesson) -> String| {
        let mut counts = BTreeMap::<String, usize>::new();
        all.iter().for_each(|lesson| *counts.entry(key(lesson)).or_default() += 1);
        counts
    };
    let (statuses, tags) = (tally(|lesson| lesson.status().to_string()), tally(|lesson| lesson.tag.to_string()));
    let listed = |counts: &BTreeMap<String, usize>| match counts.is_empty() {
        true => "—".to_owned(),
        false => counts.iter().map(|(name, count)| format!("{name} {count}")).collect::<Vec<_>>().join(", "),
    };
    let markdown = say!(
        tx,
        "lessons.stats",
        rules = rules,
        max_rules = limits.max_rules,
        advice = advice,
        max_advice = limits.max_advice,
        log = log,
        statuses = listed(&statuses),
        tags = listed(&tags)
    );
    Ok(View {
        rows: vec![json!({"rules": rules, "advice": advice, "log": log, "statuses": statuses, "tags": tags})],
        ..View::of(markdown)
    })
}
