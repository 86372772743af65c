//! The day's file in `memories/self/reflections/`: the reasoning behind each verdict.

use anyhow::Result;

use crate::{
    domain::ids::TurnId,
    home::{Home, HomeTx},
    lessons::{Doubt, Lesson, Run, ScenarioResult},
    text::one_line,
};

pub(super) async fn write(home: &Home, markdown: String) -> Result<()> {
    home.write(move |tx| append(tx, &markdown)).await
}

/// The account is left out if `/forget` has emptied `reader`, the reflection turn that gave it.
pub(super) async fn write_reading(home: &Home, turns: usize, reader: Option<TurnId>, account: &str) -> Result<()> {
    let markdown = reading_of(turns, reader, account);
    home.write(move |tx| match reader.map(|turn| tx.db.turn(turn)).transpose()? {
        Some(turn) if turn.request.is_empty() => Ok(()),
        _ => append(tx, &markdown),
    })
    .await
}

/// The file is a view of the run, so failing to write it doesn't fail the run.
fn append(tx: &HomeTx, markdown: &str) -> Result<()> {
    if let Err(error) = tx.files.log_reflection(tx.today(), &tx.redactor.redact(markdown)) {
        tracing::warn!("the reflection's file was not written: {error:#}");
    }
    Ok(())
}

pub(super) fn test_of(lesson: &Lesson, marks: &[ScenarioResult]) -> String {
    let mut lines = vec![format!("## Lesson {} ({}): {}\n", lesson.id, lesson.kind, one_line(&lesson.line()))];
    if !marks.is_empty() {
        lines.push("| Kind | Scenario | Should apply | Applies | Mark |\n| --- | --- | --- | --- | --- |".into());
        lines.extend(marks.iter().map(|mark| {
            let (text, sign) =
                (one_line(&mark.scenario.text).replace('|', "\\|"), if mark.agrees() { "✓" } else { "✗" });
            format!("| {} | {text} | {} | {} | {sign} |", mark.scenario.kind, mark.scenario.should_apply, mark.fires)
        }));
        lines.push(String::new());
    }
    if let Some(tested) = lesson.tested() {
        lines.extend(tested.fit.map(|fit| format!("- Fit: {:.0}%", fit * 100.0)));
        lines.extend(tested.broader.iter().map(|text| format!("- Narrowed from: {text}")));
        lines.extend(tested.conflict.iter().map(|old| format!("- Conflicts with: {}", old.line)));
        lines.extend(match &tested.doubt {
            Some(Doubt::Gate { gate, reason }) => Some(format!("- Failed the gate `{gate}`: {}", one_line(reason))),
            Some(Doubt::Untested) => Some("- Untested: the model produced no valid test".into()),
            _ => None,
        });
        lines.push(format!("- Verdict: {}", tested.verdict));
    }
    lines.join("\n") + "\n"
}

pub(super) fn replay_of(lesson: &Lesson) -> String {
    let Some((tested, replay)) = lesson.assessment.as_ref().and_then(|it| Some((it, it.replay.as_ref()?))) else {
        return String::new();
    };
    format!(
        "Replay of lesson {}: fixes {} of {}, breaks {} of {}; {} skipped, {} invalid judgements. Verdict: {}\n",
        lesson.id,
        replay.fixed,
        replay.cases,
        replay.broke,
        replay.controls,
        replay.skipped,
        replay.unjudged,
        tested.verdict
    )
}

/// `/forget` finds the section by `reader`.
fn reading_of(turns: usize, reader: Option<TurnId>, account: &str) -> String {
    let reader = reader.map(|turn| format!(" in turn {turn}")).unwrap_or_default();
    format!(
        "## Reading of {turns} turns{reader}\n\n{}\n",
        account.trim().lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
    )
}

pub(super) fn summary_of(run: &Run) -> String {
    let counts = run.counts;
    let chores: String = run.summary.iter().map(|line| format!("- {line}\n")).collect();
    format!(
        "## Run until {} UTC: {}\n\n{} turns read, {} lessons tested, {} proposed, {} kept, {} broken, {} tokens.\n{chores}",
        run.to.format("%H:%M"),
        run.outcome,
        counts.turns,
        counts.tested,
        counts.proposed,
        counts.kept,
        counts.broken,
        run.tokens
    )
}
