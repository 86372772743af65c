//! Marks the turns in which an applied lesson's occasion arose, and whether it was kept. No occasion is not success.

use anyhow::Result;
use chrono::SubsecRound;
use schemars::JsonSchema;
use serde::Deserialize;

use super::gather::{Episode, transcript};
use crate::{
    budget::BudgetedModel,
    checks::Check,
    lessons::{Compliance, Lesson, Rulebook},
    prompts,
    text::one_line,
};

/// The tokens that one lesson's line is taken to need.
const LINE_TOKENS: usize = 50;

#[derive(Deserialize, JsonSchema)]
struct FollowUp {
    occasions: Vec<Occasion>,
}

#[derive(Deserialize, JsonSchema)]
struct Occasion {
    lesson: i64,
    turn: i64,
    kept: bool,
}

fn governed(lesson: &Lesson, episode: &Episode) -> bool {
    episode.turn.reply.is_some() && lesson.holds_in(episode.scope) && episode.turn.at >= lesson.since.trunc_subsecs(0)
}

/// Returns a line for each occasion, and whether it was kept.
pub(super) async fn follow_up(model: &BudgetedModel, episodes: &[Episode]) -> Result<Vec<(String, bool)>> {
    let mut in_force = model.home().read(|tx| Rulebook::in_force(tx).lessons(None)).await?;
    // A check on the text of every reply has counted its occasions already.
    in_force.retain(|lesson| lesson.is_conditional() || !lesson.check.as_ref().is_some_and(Check::reads_text));
    let looked_at: Vec<_> = in_force.iter().filter(|it| it.check == Some(Check::SecondLook)).map(|it| it.id).collect();
    in_force.retain(|lesson| episodes.iter().any(|episode| governed(lesson, episode)));
    let mut found = Vec::new();
    for lessons in in_force.chunks((model.client.context_tokens() / 4 / LINE_TOKENS).max(1)) {
        let turns: Vec<Episode> =
            episodes.iter().filter(|it| lessons.iter().any(|lesson| governed(lesson, it))).cloned().collect();
        let lines: Vec<_> =
            lessons.iter().map(|lesson| format!("{}. {}", lesson.id, one_line(&lesson.line()))).collect();
        let prompt = prompts::task("follow-up", &[("lessons", &lines.join("\n")), ("turns", &transcript(&turns))]);
        let answer = model.ask::<FollowUp>("follow_up", &prompt).await?;
        let cited = answer.into_iter().flat_map(|it| it.occasions).filter_map(|arisen| {
            let lesson = lessons.iter().find(|lesson| lesson.id.0 == arisen.lesson)?;
            let episode = turns.iter().find(|it| it.turn.id.0 == arisen.turn && governed(lesson, it))?;
            Some((lesson.id, episode.turn.id, arisen.kept))
        });
        found.extend(cited);
    }
    found.sort();
    found.dedup_by_key(|(lesson, turn, _)| (*lesson, *turn));
    let lines = found.iter().map(|(lesson, turn, kept)| {
        (format!("Lesson {lesson} was {} in turn {turn}.", if *kept { "kept" } else { "broken" }), *kept)
    });
    let lines = lines.collect();
    model
        .home()
        .store
        .write(move |db| {
            found.into_iter().try_for_each(|(lesson, turn, kept)| {
                db.add_occasion(
                    lesson,
                    turn,
                    if kept { Compliance::Kept } else { Compliance::Broken },
                    looked_at.contains(&lesson),
                )
            })
        })
        .await?;
    Ok(lines)
}
