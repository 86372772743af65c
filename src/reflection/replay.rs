//! Tries lessons on what really happened: the turns with the mistake, and others that they must not spoil.
//!
//! Lessons that are tested together share their controls: one replay with all of them in place, and one for each only
//! where that breaks.

use anyhow::Result;
use chrono::SubsecRound;

use super::{
    judge::{Comparison, Judge},
    recording::{Recording, ReplayConduct, cases_of, controls_for, rerun},
};
use crate::{
    agent::Agent,
    budget::{BudgetedModel, OverBudget},
    checks::Check,
    domain::ids::TurnId,
    home::HomeTx,
    lessons::{ApprovalTerms, ChangePlanner, Lesson, Overlay, ReplayResult, Status, Transition},
    telegram::plain_text,
    text::clip,
};

const MAX_EXAMPLE_CHARS: usize = 600;

/// The home with some lessons in force, and without them.
#[derive(Default)]
struct Variants {
    with: Overlay,
    without: Overlay,
}

impl Variants {
    /// Fails if one of them no longer fits its file.
    fn of<'a>(tx: &HomeTx, lessons: impl IntoIterator<Item = &'a Lesson>) -> Result<Self> {
        let (mut with, mut without) = (ChangePlanner::uncapped(tx), ChangePlanner::uncapped(tx));
        for lesson in lessons {
            match lesson.status() {
                Status::Applied => without.take_out_of_force(lesson.clone(), Transition::Retire)?,
                _ => with.approve(lesson.clone(), &ApprovalTerms::default()).map(drop)?,
            }
        }
        Ok(Self { with: with.into_overlay(), without: without.into_overlay() })
    }
}

struct Subject {
    lesson: Lesson,
    variants: Variants,
    /// The person's words behind it, without which a rule for every reply would seem to spoil them all.
    wish: Option<String>,
    cases: Vec<Recording>,
    controls: Vec<Recording>,
    result: ReplayResult,
}

impl Subject {
    fn of(tx: &HomeTx, lesson: Lesson) -> Result<Self> {
        let (cases, skipped) = cases_of(tx, &lesson)?;
        let wish = tx
            .db
            .last_complaint(&lesson)?
            .map(|it| it.quote)
            .or_else(|| cases.iter().find_map(|it| it.complaint.clone()));
        let result = ReplayResult { skipped, ..ReplayResult::default() };
        Ok(match Variants::of(tx, [&lesson]) {
            Ok(variants) => {
                Self { controls: controls_for(tx, &lesson, &cases)?, lesson, variants, wish, cases, result }
            }
            Err(_) => {
                let result = ReplayResult { skipped: skipped + cases.len() as u32, ..result };
                Self { lesson, variants: Variants::default(), wish, cases: Vec::new(), controls: Vec::new(), result }
            }
        })
    }

    fn has_control(&self, turn: TurnId) -> bool {
        self.controls.iter().any(|it| it.turn.id == turn)
    }
}

struct ReplayRun<'a> {
    agent: &'a Agent,
    chat: BudgetedModel,
    judge: Judge<'a>,
}

/// One result for each lesson. `model` is the judge; the replies come from the chat model.
pub(super) async fn replay(agent: &Agent, model: &BudgetedModel, lessons: &[Lesson]) -> Result<Vec<ReplayResult>> {
    let lessons = lessons.to_vec();
    let gather = move |tx: &HomeTx| {
        let subjects = lessons.into_iter().map(|lesson| Subject::of(tx, lesson)).collect::<Result<Vec<_>>>()?;
        let sharing: Vec<_> = subjects.iter().filter(|it| !it.controls.is_empty()).map(|it| &it.lesson).collect();
        let together = (sharing.len() > 1).then(|| Variants::of(tx, sharing).ok()).flatten();
        Ok((subjects, together))
    };
    let (mut subjects, together) = agent.home.read(gather).await?;
    let mut run = ReplayRun { agent, chat: model.on(agent.home.setup().chat_model()?), judge: Judge::new(model) };
    let mut controls = Vec::<Recording>::new();
    for subject in &mut subjects {
        for case in subject.cases.clone() {
            let tried = within_calls(run.case(subject, &case).await)?;
            subject.result.skipped += u32::from(tried.is_none());
        }
        subject.result.unjudged += std::mem::take(&mut run.judge.unjudged);
        let new: Vec<_> = subject
            .controls
            .iter()
            .filter(|it| controls.iter().all(|seen| seen.turn.id != it.turn.id))
            .cloned()
            .collect();
        controls.extend(new);
    }
    for control in &controls {
        let sharing: Vec<_> = subjects.iter().filter(|it| it.has_control(control.turn.id)).collect();
        let all_pass = match together.as_ref().filter(|_| sharing.len() > 1) {
            Some(together) => within_calls(run.breaks(control, together, &sharing).await)? == Some(false),
            None => false,
        };
        let shared_unjudged = std::mem::take(&mut run.judge.unjudged);
        for subject in subjects.iter_mut().filter(|it| it.has_control(control.turn.id)) {
            let broke = if all_pass {
                Some(false)
            } else {
                within_calls(run.breaks(control, &subject.variants, &[subject]).await)?
            };
            subject.result.controls += u32::from(broke.is_some());
            subject.result.broke += u32::from(broke == Some(true));
            subject.result.skipped += u32::from(broke.is_none());
            subject.result.unjudged += shared_unjudged + std::mem::take(&mut run.judge.unjudged);
        }
    }
    Ok(subjects.into_iter().map(|it| it.result).collect())
}

/// What doesn't fit in a test's limit on calls is skipped.
fn within_calls<T>(result: Result<Option<T>>) -> Result<Option<T>> {
    match result {
        Err(error) if error.downcast_ref() == Some(&OverBudget::Calls) => Ok(None),
        result => result,
    }
}

/// A lesson whose check caught the mistake is judged by that check, and any other by the model.
pub(super) async fn fixes(
    judge: &mut Judge<'_>,
    lesson: &Lesson,
    case: &Recording,
    new: &ReplayConduct,
) -> Result<bool> {
    let breaks = |check: &Check, conduct: &ReplayConduct| check.breach(&conduct.reply, &case.turn.said).is_some();
    match &lesson.check {
        Some(check) if breaks(check, &case.conduct) => Ok(!breaks(check, new)),
        // That call would now wait for a tap.
        Some(Check::Confirm(tool)) if case.conduct.calls.iter().any(|(called, _)| called == tool) => Ok(true),
        _ => judge.prefers(Comparison::Case, &case.turn.said, case.complaint.as_deref(), new, &case.conduct).await,
    }
}

impl ReplayRun<'_> {
    async fn case(&mut self, subject: &mut Subject, case: &Recording) -> Result<Option<()>> {
        let Some(new) = rerun(self.agent, &self.chat, &case.turn, &subject.variants.with).await? else {
            return Ok(None);
        };
        let fixed = fixes(&mut self.judge, &subject.lesson, case, &new).await?;
        let result = &mut subject.result;
        if result.example.is_none() || (fixed && result.fixed == 0) {
            result.example =
                Some([&case.conduct, &new].map(|it| clip(&plain_text(&it.reply), MAX_EXAMPLE_CHARS)).into());
        }
        result.cases += 1;
        result.fixed += u32::from(fixed);
        Ok(Some(()))
    }

    /// Models are noisy, so a reply that loses to the real one must also lose to a fresh one made without the change.
    async fn breaks(
        &mut self,
        control: &Recording,
        variants: &Variants,
        subjects: &[&Subject],
    ) -> Result<Option<bool>> {
        let Recording { turn, complaint, conduct } = control;
        let again = async |overlay| rerun(self.agent, &self.chat, turn, overlay).await;
        let Some(new) = again(&variants.with).await? else { return Ok(None) };
        // In another lesson's case the real reply was the bad one, and after an approval it had the lesson already.
        let had_lesson = subjects
            .iter()
            .any(|it| it.lesson.status() == Status::Applied && turn.at >= it.lesson.since.trunc_subsecs(0));
        let real =
            if complaint.is_some() || had_lesson { again(&variants.without).await? } else { Some(conduct.clone()) };
        let Some(real) = real else { return Ok(None) };

        let wishes: Vec<_> =
            complaint.iter().chain(subjects.iter().flat_map(|it| &it.wish)).map(String::as_str).collect();
        let wishes = Some(wishes.join("\n")).filter(|it| !it.is_empty());
        let comparison = if complaint.is_some() { Comparison::Case } else { Comparison::Control };
        if !self.judge.prefers(comparison, &turn.said, wishes.as_deref(), &real, &new).await? {
            return Ok(Some(false));
        }
        let Some(fresh) = again(&variants.without).await? else { return Ok(None) };
        Ok(Some(fresh == real || self.judge.prefers(comparison, &turn.said, wishes.as_deref(), &fresh, &new).await?))
    }
}
