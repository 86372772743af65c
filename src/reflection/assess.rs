//! Takes lessons through the screen, the stress test and the replay, and keeps each result as it comes.

use anyhow::{Result, ensure};

use super::{
    audit, draft,
    reflector::{Progress, Reflector},
    replay,
    screen::{self, Screened, merge_duplicate},
    strengthen::{drop_withdrawn_examples, example_of, strengthen},
    stress,
};
use crate::{
    budget::{BudgetedModel, OverBudget},
    domain::{Refused, authority::Authority, conversation::Conversation, ids::LessonId},
    home::Home,
    lessons::{
        Assessment, Doubt, Kind, Lesson, Plan, Rulebook, ScenarioResult, Source, Status, Thresholds, Transition,
        Verdict, change_lesson, keep_repeats_private,
    },
    review::show_card,
    telegram::plain_text,
    wording::say,
};

const MAX_CALLS_A_LESSON: u64 = 30;

pub(super) fn needs_testing(lesson: &Lesson) -> bool {
    match lesson.status() {
        // It was approved from its card, before any test.
        Status::Applied => {
            lesson.shapes_replies()
                && lesson.assessment.as_ref().is_some_and(|it| it.screened_only && it.replay.is_none())
        }
        _ => lesson.awaits_owner() && lesson.tested().is_none_or(|tested| tested.replay_due),
    }
}

/// Stores what the tests made of a proposal, unless the owner has decided or changed it since it was `seen`.
pub(super) async fn save_draft(home: &Home, seen: &Lesson, mut draft: Lesson) -> Result<Option<Lesson>> {
    let content_hash = seen.content_hash();
    home.write(move |tx| {
        drop_withdrawn_examples(tx, &mut draft)?;
        let mut unchanged = false;
        let lesson = change_lesson(tx, draft.id, Authority::Learning, |lesson| {
            unchanged = lesson.content_hash() == content_hash && (lesson.awaits_owner() || lesson.state == draft.state);
            if unchanged {
                lesson.text = draft.state.text;
                lesson.check = draft.state.check;
                lesson.example = draft.state.example;
                lesson.trigger = draft.trigger;
                lesson.plan = draft.plan;
                lesson.check_sought = draft.check_sought;
                lesson.assessment = draft.assessment;
            }
            Ok(())
        })?;
        Ok(unchanged.then_some(lesson))
    })
    .await
}

impl Reflector {
    /// Tests these lessons now and shows their cards, without waiting for the night.
    pub async fn propose(&self, to: Conversation, lessons: &[LessonId]) -> Result<()> {
        let (_testing, model, home) = (self.testing.lock().await, self.model()?, &self.agent.home);
        let lessons: Vec<_> = lessons.iter().copied().take(home.setup().settings.learning.digest_items).collect();
        let mut tested = Vec::new();
        match self.assess(&model, &lessons, &mut tested, |_| {}).await {
            Err(error) if error.is::<OverBudget>() => {}
            result => result?,
        }
        home.write(move |tx| {
            for id in tested {
                let lesson = tx.db.lesson(id)?;
                if lesson.awaits_owner() && lesson.verdict() != Some(Verdict::Discard) {
                    show_card(tx, to, &lesson, false)?;
                }
            }
            Ok(())
        })
        .await
    }

    /// Tests a lesson that is open or in force, whatever was found before.
    pub async fn test_again(&self, id: LessonId, progress: &Progress) -> Result<()> {
        let (model, home) = (self.model()?, &self.agent.home);
        progress.send_replace(home.read(|tx| Ok(say!(tx, "progress.testing", nth = 1, total = 1))).await?);
        let _testing = self.testing.lock().await;
        home.write(move |tx| {
            change_lesson(tx, id, Authority::Learning, |lesson| {
                let can_be_tested =
                    lesson.shapes_replies() && (lesson.is_decidable() || Rulebook::as_written(tx).holds(lesson)?);
                ensure!(can_be_tested, Refused(plain_text(&say!(tx, "refused.test"))));
                if lesson.status() == Status::Watch {
                    lesson.advance(Transition::Propose, tx.now)?;
                }
                let earlier =
                    lesson.assessment.take().unwrap_or_else(|| Assessment::new(&lesson.text, Verdict::Promote));
                lesson.assessment = Some(Assessment { screened_only: true, replay: None, doubt: None, ..earlier });
                Ok(())
            })
        })
        .await?;
        self.assess(&model, &[id], &mut Vec::new(), |_| {}).await
    }

    /// The lessons share the replays of their controls. Each whose test is complete is added to `tested`.
    pub(super) async fn assess(
        &self,
        model: &BudgetedModel,
        ids: &[LessonId],
        tested: &mut Vec<LessonId>,
        begins: impl Fn(usize),
    ) -> Result<()> {
        let home = &self.agent.home;
        home.write(keep_repeats_private).await?;
        let mut to_replay = Vec::new();
        let mut replay_calls = 0;
        for (nth, &id) in ids.iter().enumerate() {
            let mut lesson = home.store.read(move |db| db.lesson(id)).await?;
            if !needs_testing(&lesson) {
                continue;
            }
            begins(nth);
            let limited = model.limited_to(MAX_CALLS_A_LESSON);
            if lesson.awaits_owner() && lesson.tested().is_none() {
                let Some((examined, marks)) = examine(&limited, lesson).await? else {
                    tested.push(id);
                    continue;
                };
                lesson = examined;
                audit::write(home, audit::test_of(&lesson, &marks)).await?;
            }
            if needs_testing(&lesson) {
                replay_calls += limited.calls_left().unwrap_or_default();
                to_replay.push(lesson);
            } else {
                tested.push(id);
            }
        }
        let model = model.limited_to(replay_calls);
        for (lesson, replay) in to_replay.iter().zip(replay::replay(&self.agent, &model, &to_replay).await?) {
            let mut next = lesson.clone();
            if next.awaits_owner() && next.regression_of.is_some() && next.example.is_none() && replay.fixed > 0 {
                next.example = replay.example.as_ref().map(|(bad, good)| example_of(bad, good));
            }
            if let Some(assessment) = &mut next.assessment {
                assessment.add_replay(replay);
            }
            if let Some(saved) = save_draft(home, lesson, next).await? {
                audit::write(home, audit::replay_of(&saved)).await?;
            }
            tested.push(lesson.id);
        }
        Ok(())
    }
}

/// Everything before the replay. None if the lesson is gone, as a duplicate or by the owner's hand.
async fn examine(model: &BudgetedModel, mut lesson: Lesson) -> Result<Option<(Lesson, Vec<ScenarioResult>)>> {
    let home = model.home();
    let mut conflict = None;
    if lesson.source != Source::Upkeep && lesson.has_wording() {
        match screen::screen(model, &lesson, true).await? {
            Screened::Passed { conflict: found } => conflict = found,
            Screened::Failed(assessment) => {
                let failed = Lesson { assessment: Some(assessment), ..lesson.clone() };
                return Ok(save_draft(home, &lesson, failed).await?.map(|it| (it, Vec::new())));
            }
            Screened::Duplicate(original) => {
                let Some(regression) = merge_duplicate(home, &lesson, original).await? else { return Ok(None) };
                lesson = regression;
            }
        }
    }
    let mut next = lesson.clone();
    strengthen(model, &mut next).await?;
    if next.kind == Kind::Procedure && next.plan == Plan::Add {
        next.plan = draft::skill_plan(model, &next, None).await?;
    }
    let (mut assessment, marks) = stress_test(model, &mut next).await?;
    assessment.replay_due = next.shapes_replies() && assessment.verdict != Verdict::Discard;
    screen::note_conflict(&mut assessment, conflict);
    next.assessment = Some(assessment);
    Ok(save_draft(home, &lesson, next).await?.map(|it| (it, marks)))
}

/// Narrows the lesson's wording if the test calls for that.
async fn stress_test(model: &BudgetedModel, lesson: &mut Lesson) -> Result<(Assessment, Vec<ScenarioResult>)> {
    if !(lesson.shapes_replies() && matches!(lesson.kind, Kind::Rule | Kind::Advice)) {
        let verdict = if matches!(lesson.plan, Plan::Relocate { .. }) { Verdict::Relocate } else { Verdict::Promote };
        return Ok((Assessment::new(&lesson.text, verdict), Vec::new()));
    }
    let setup = model.home().setup();
    let limits = &setup.settings.learning;
    let thresholds = Thresholds {
        discard_below: limits.discard_below,
        ambiguous_below: limits.ambiguous_below,
        refine_from: limits.refine_from,
    };
    let marks = stress::marks(model, &lesson.line()).await?;
    let mut assessment = Assessment::from_marks(&lesson.text, &marks, thresholds);
    if assessment.verdict == Verdict::Refine {
        match stress::narrow(model, &lesson.line(), &marks).await? {
            Some(narrower) => {
                assessment.broader = Some(lesson.line());
                assessment.wording = narrower.clone();
                lesson.set_text(narrower);
            }
            None => assessment = Assessment { verdict: Verdict::Ambiguous, doubt: Some(Doubt::PoorFit), ..assessment },
        }
    }
    Ok((assessment, marks))
}
