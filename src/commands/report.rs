//! The record as the report's figures and stories.

use anyhow::Result;
use chrono::{Duration, Weekday};

use crate::{
    approval::DecisionState,
    domain::outgoing::OutgoingFile,
    home::{Home, HomeTx},
    lessons::{Lesson, Rulebook, Source},
    report,
    report::{ChartLabels, Decided, QuotedEvidence, Replayed, Report, Story, Week},
    store::DayFigures,
    wording::say,
};

const PAGE_WEEKS: i64 = 53;
const CHART_WEEKS: i64 = 12;

fn weeks(tx: &HomeTx, count: i64) -> Result<Vec<Week>> {
    let days = tx.db.daily_figures(tx.now - Duration::weeks(count), tx.settings.timezone)?;
    let monday = |day: chrono::NaiveDate| day.week(Weekday::Mon).first_day();
    let this_week = monday(tx.today());
    let Some(first) = days.keys().next().map(|day| monday(*day).max(this_week - Duration::weeks(count - 1))) else {
        return Ok(Vec::new());
    };
    let week =
        |start| Week { start, figures: days.range(start..start + Duration::weeks(1)).map(|(_, day)| *day).sum() };
    Ok(first.iter_weeks().take_while(|start| *start <= this_week).map(week).collect())
}

fn story(tx: &HomeTx, lesson: Lesson) -> Result<Story> {
    let evidence = tx.db.sightings(lesson.id)?.into_iter().map(|seen| QuotedEvidence {
        date: tx.day(seen.at),
        speaker: seen.speaker,
        quote: seen.quote,
    });
    let decisions = tx.db.decisions_on(lesson.id)?.into_iter().filter_map(|decision| {
        let outcome = decision.outcome?;
        let file = outcome.files.first().map(|edit| format!(" → {}", edit.path)).unwrap_or_default();
        let undone = if decision.state == DecisionState::Undone { ", later undone" } else { "" };
        Some(Decided {
            date: tx.day(decision.at),
            what: format!("{}{file}{undone}", outcome.effect),
            note: outcome.note,
        })
    });
    let (record, tested) = (tx.db.record(lesson.id)?, lesson.assessment.as_ref());
    let replay = tested.and_then(|it| it.replay.clone());
    Ok(Story {
        id: lesson.id,
        kind: lesson.kind,
        status: Rulebook::as_written(tx).status_of(&lesson)?,
        text: lesson.line(),
        regression_of: lesson.regression_of,
        evidence: evidence.collect(),
        verdict: tested.filter(|it| !it.screened_only).map(|it| it.verdict),
        fit: tested.and_then(|it| it.fit),
        replay: replay.map(|it| Replayed {
            fixed: it.fixed,
            cases: it.cases,
            broke: it.broke,
            controls: it.controls,
            example: it.example,
        }),
        decisions: decisions.collect(),
        kept: record.kept,
        put_right: record.put_right,
        check: lesson.check.as_ref().map(ToString::to_string),
        broken: record.broken,
        last_occasion: record.last.map(|at| tx.day(at)),
        topic: lesson.topic,
        miss: lesson.miss,
    })
}

fn figures(tx: &HomeTx, count: i64, stories: Vec<Story>) -> Result<Report> {
    let model = tx.settings.model.as_ref().map(|model| model.name.clone()).unwrap_or_default();
    Ok(Report { made: tx.today(), model, weeks: weeks(tx, count)?, stories })
}

/// The whole page, as HTML.
pub fn report(tx: &HomeTx) -> Result<String> {
    let lessons = tx.db.all_lessons()?.into_iter().rev().filter(|lesson| lesson.source != Source::Upkeep);
    Ok(report::page(&figures(tx, PAGE_WEEKS, lessons.map(|lesson| story(tx, lesson)).collect::<Result<_>>()?)?))
}

/// The chart for a chat, and its caption.
pub async fn chart(home: &Home) -> Result<(OutgoingFile, String)> {
    let (figures, words) = home.read(|tx| Ok((figures(tx, CHART_WEEKS, Vec::new())?, tx.words()))).await?;
    let total: DayFigures = figures.weeks.iter().map(|week| week.figures).sum();
    let caption = say!(
        words,
        "report.caption",
        turns = total.turns,
        corrections = total.corrections,
        repeated = total.repeated,
        kept = total.kept,
        broken = total.broken
    );
    let labels = ChartLabels::of(words);
    let bytes = tokio::task::spawn_blocking(move || report::chart(&figures, &labels)).await??;
    Ok((OutgoingFile { name: "report.png".into(), bytes, picture: true, original: None }, caption))
}
