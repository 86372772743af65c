//! The owner's own regression suite: every applied lesson's cases, with and without it.

use anyhow::Result;
use serde::Serialize;

use super::{
    judge::Judge,
    recording::{cases_of, rerun},
    replay::fixes,
};
use crate::{
    agent::Agent,
    budget::BudgetedModel,
    domain::ids::{LessonId, UserId},
    home::HomeTx,
    lessons::{ChangePlanner, Lesson, Overlay, Rulebook, Transition, keep_repeats_private},
    llm::Model,
    store::Purpose,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
pub enum EvalResult {
    #[serde(rename = "held")]
    #[strum(serialize = "held")]
    Held,
    #[serde(rename = "broken")]
    #[strum(serialize = "broken")]
    Broken,
    #[serde(rename = "no longer needed")]
    #[strum(serialize = "no longer needed")]
    NoLongerNeeded,
    #[serde(rename = "no cases")]
    #[strum(serialize = "no cases")]
    NoCases,
}

#[derive(Debug, Serialize)]
pub struct Evaluation {
    pub id: LessonId,
    pub text: String,
    pub result: EvalResult,
    pub cases: u32,
    /// The cases in which the reply beat the original bad one, with the lesson and without it.
    pub with: u32,
    pub without: u32,
    pub skipped: u32,
    pub unjudged: u32,
}

/// `model` gives the replies; the judge stays the reflection model. `progress` gets the count done and the total.
pub async fn evaluate(agent: &Agent, model: Model, progress: impl Fn(usize, usize)) -> Result<Vec<Evaluation>> {
    let judge =
        BudgetedModel::new(&agent.home, agent.home.setup().reflection_model()?, Purpose::Eval, UserId::TERMINAL);
    agent.home.write(keep_repeats_private).await?;
    let in_force = agent.home.read(|tx| Rulebook::as_written(tx).lessons(None)).await?;
    let mut results = Vec::new();
    for lesson in &in_force {
        progress(results.len(), in_force.len());
        results.push(evaluate_one(agent, &judge.on(model.clone()), &judge, lesson).await?);
    }
    Ok(results)
}

async fn evaluate_one(
    agent: &Agent,
    chat: &BudgetedModel,
    judge: &BudgetedModel,
    lesson: &Lesson,
) -> Result<Evaluation> {
    let subject = lesson.clone();
    let gather = move |tx: &HomeTx| {
        let mut planner = ChangePlanner::new(tx);
        planner.take_out_of_force(subject.clone(), Transition::Retire)?;
        Ok((cases_of(tx, &subject)?, planner.into_overlay()))
    };
    let ((cases, mut skipped), removal) = agent.home.read(gather).await?;
    let (mut judge, mut tried, mut with, mut without) = (Judge::new(judge), 0, 0, 0);
    for case in &cases {
        let (Some(kept), Some(dropped)) = (
            rerun(agent, chat, &case.turn, &Overlay::default()).await?,
            rerun(agent, chat, &case.turn, &removal).await?,
        ) else {
            skipped += 1;
            continue;
        };
        tried += 1;
        for (reply, wins) in [(kept, &mut with), (dropped, &mut without)] {
            *wins += u32::from(fixes(&mut judge, lesson, case, &reply).await?);
        }
    }
    anyhow::ensure!(
        tried > 0 || cases.is_empty(),
        "the model answered no case of lesson {}; see `examen doctor`",
        lesson.id
    );
    // A lesson that was approved with one of two cases fixed is held to that, not to two.
    let proven = lesson.assessment.as_ref().and_then(|it| it.replay.as_ref()).map_or(tried, |replay| replay.fixed);
    let needed = proven.min(tried).max(1);
    let result = match (tried, with >= needed, without >= needed) {
        (0, ..) => EvalResult::NoCases,
        (_, false, _) => EvalResult::Broken,
        (_, true, true) => EvalResult::NoLongerNeeded,
        (_, true, false) => EvalResult::Held,
    };
    Ok(Evaluation {
        id: lesson.id,
        text: lesson.line(),
        result,
        cases: tried,
        with,
        without,
        skipped,
        unjudged: judge.unjudged,
    })
}
