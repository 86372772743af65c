//! One reflection run, from the cursor to the digest. The cursor moves only when a run succeeds.

use anyhow::Result;
use chrono::Duration;

use super::{
    assess::needs_testing,
    audit,
    broken::{offer_checks, propose_help},
    follow_up::follow_up,
    gather,
    housekeeping::sort_entries,
    layers, notice,
    reflector::{Progress, Reflector},
};
use crate::{
    budget::{BudgetedModel, OverBudget},
    domain::{
        conversation::Conversation,
        ids::{LessonId, RunId, TurnId},
        work::{Job, RunTrigger},
    },
    home::HomeTx,
    lessons::{Rulebook, Run, RunCounts, RunOutcome, Status, keep_repeats_private, open_typed_entries},
    llm::ModelError,
    review::{Digest, PostedDigest, post_digest},
    store::StateKey,
    text::{clip, one_line},
    wording::{Words, say},
};

const FIRST_WINDOW: Duration = Duration::hours(24);
const MAX_SLICE_TOKENS: usize = 24_000;
const MAX_SLICE_TURNS: usize = 200;
const MAX_WARNINGS: usize = 4;
/// Reading stops at this share of the day's tokens, so that a busy day still leaves enough for the tests.
const READING_SHARE: f64 = 0.6;

#[derive(Debug, thiserror::Error)]
#[error("a reflection is running already; wait for its digest")]
pub struct Busy;

pub struct FinishedRun {
    pub run: Run,
    pub digest: Option<PostedDigest>,
}

struct RunInProgress<'a> {
    reflector: &'a Reflector,
    model: BudgetedModel,
    progress: &'a Progress,
    words: Words,
    run: Run,
    /// The tokens ran out before all was done.
    cut_short: bool,
}

impl Reflector {
    /// A failure is recorded, and told to the owner unless a scheduled run failed the same way last time.
    pub async fn run(&self, to: Conversation, trigger: RunTrigger, progress: &Progress) -> Result<FinishedRun> {
        let (_testing, model, home) = (self.testing.lock().await, self.model()?, &self.agent.home);
        let (_lock, run, words) =
            home.read(|tx| Ok((tx.files.lock("reflection")?.ok_or(Busy)?, begin(tx)?, tx.words()))).await?;
        let first_cursor = run.cursor;
        let mut underway = RunInProgress { reflector: self, model, progress, words, run, cut_short: false };
        let result = underway.work().await;
        let RunInProgress { mut run, cut_short, model, .. } = underway;
        run.tokens = model.tokens();
        let failure = result.err().map(|error| home.setup().redactor.redact(&format!("{error:#}")).into_owned());
        let finish = move |tx: &HomeTx| {
            let mut digest = None;
            if let Some(why) = failure {
                let told = tx.db.runs(1)?.pop().is_some_and(|last| last.error.as_ref() == Some(&why));
                if trigger == RunTrigger::Asked || !told {
                    tx.tell(to, say!(tx, "run.failed", why = why))?;
                }
                run.outcome = RunOutcome::Failed;
                run.error = Some(why);
                run.cursor = first_cursor;
            } else {
                // A warning that was given once is no reason for a message on a day without conversation.
                let warned = tx.db.last_good_run()?.is_some_and(|last| last.warnings == run.warnings);
                let quiet = warned && trigger == RunTrigger::Scheduled && run.counts.turns == 0;
                let mut notes = if quiet { Vec::new() } else { run.warnings.clone() };
                notes.extend(cut_short.then(|| say!(tx, "run.over_budget")));
                digest = post_digest(tx, to, Digest { trigger, turns: run.counts.turns, notes })?;
                run.counts.proposed = digest.as_ref().map_or(0, |it| it.lessons.len());
                run.outcome = match (cut_short, run.counts.proposed + run.counts.tested) {
                    (true, _) => RunOutcome::OverBudget,
                    (false, 0) => RunOutcome::NothingToLearn,
                    (false, _) => RunOutcome::Proposed,
                };
            }
            run.id = tx.db.add_run(&run)?;
            tx.db.clear_state(StateKey::ReflectionFrom)?;
            // Or a kill just after this would run it again, and send a second digest.
            tx.db.finish_job_like(to.chat, &Job::Reflect(trigger))?;
            Ok(FinishedRun { run, digest })
        };
        let ran = home.write(finish).await?;
        if ran.run.counts != RunCounts::default() {
            audit::write(home, audit::summary_of(&ran.run)).await?;
        }
        Ok(ran)
    }
}

fn begin(tx: &HomeTx) -> Result<Run> {
    let runs = (tx.db.last_good_run()?, tx.db.first_run()?);
    let (from, cursor) = match runs {
        (Some(good), _) => (good.to, good.cursor),
        // Only failures so far: the day that the first one missed is still owed.
        (None, Some(failed)) => (failed.from, failed.cursor),
        (None, None) => (tx.now - FIRST_WINDOW, tx.db.last_turn_before(tx.now - FIRST_WINDOW)?),
    };
    // The last run may have had a fast clock.
    let from = if from > tx.now { tx.now - FIRST_WINDOW } else { from };
    Ok(Run {
        id: RunId(0),
        outcome: RunOutcome::NothingToLearn,
        from,
        to: tx.now,
        cursor,
        counts: RunCounts::default(),
        tokens: 0,
        error: None,
        summary: Vec::new(),
        warnings: Vec::new(),
    })
}

impl RunInProgress<'_> {
    async fn work(&mut self) -> Result<()> {
        let home = self.reflector.agent.home.clone();
        home.write(keep_repeats_private).await?;
        let by_hand = |tx: &HomeTx| Ok([layers::reconcile(tx)?, open_typed_entries(tx)?].concat());
        let mut warnings = home.write(by_hand).await?;
        let more = warnings.len().saturating_sub(MAX_WARNINGS);
        warnings.truncate(MAX_WARNINGS);
        warnings.extend((more > 0).then(|| say!(self.words, "list.more", count = more)));
        self.run.warnings = warnings;
        let read = self.read().await;
        self.within_budget(read)?;
        let from = self.run.from;
        let unkept = home.write(move |tx| propose_help(tx, from)).await?;
        self.run.warnings.extend(unkept);
        let tested = self.test().await;
        self.within_budget(tested)?;
        let offered = offer_checks(&self.model).await;
        self.within_budget(offered)?;
        let todos = async || home.store.read(|db| Ok(db.open_todos()?.len())).await;
        let before = todos().await?;
        let (sorted, summary) = sort_entries(&self.model).await?;
        self.run.counts.sorted = sorted;
        self.run.summary = summary;
        let new = todos().await?.saturating_sub(before);
        self.run.warnings.extend((new > 0).then(|| say!(self.words, "run.todos", count = new)));
        home.write(layers::propose_moves).await
    }

    /// What doesn't fit in the budget waits, which is no failure.
    fn within_budget(&mut self, result: Result<()>) -> Result<()> {
        match result {
            Err(error) if error.is::<OverBudget>() => self.cut_short = true,
            result => result?,
        }
        Ok(())
    }

    async fn read(&mut self) -> Result<()> {
        let (agent, model) = (&self.reflector.agent, self.model.clone());
        let tokens = (model.client.context_tokens() / 4).min(MAX_SLICE_TOKENS);
        let allowance = (agent.home.setup().settings.learning.daily_tokens as f64 * READING_SHARE) as u64;
        let from = self.run.from;
        // By id, because a turn that a fast clock dated would hold the cursor back until that date.
        let until = agent.home.store.read(|db| db.value("SELECT max(id) FROM turns", [])).await?.unwrap_or(TurnId(0));
        let first_cursor = self.run.cursor;
        let (mut read_to, mut max_turns) = (TurnId(0), usize::MAX);
        loop {
            let cursor = self.run.cursor;
            let next = move |tx: &HomeTx| {
                let again = tx.db.turns_changed(from, first_cursor)?.into_iter().filter(|turn| turn.id > read_to);
                let new =
                    tx.db.learnable_turns(cursor, MAX_SLICE_TURNS)?.into_iter().take_while(|turn| turn.id <= until);
                gather::slice(tx, again.chain(new).take(max_turns), tokens)
            };
            let episodes = agent.home.read(next).await?;
            let Some(last) = episodes.iter().map(|episode| episode.turn.id).max() else { return Ok(()) };
            if model.tokens() > allowance {
                return Err(OverBudget::Learning.into());
            }
            self.progress.send_replace(say!(
                self.words,
                "progress.reading",
                count = self.run.counts.turns + episodes.len()
            ));
            let (reader, mut account) = match notice::read(agent, &model, &episodes).await {
                // The turn that the provider's filter stops is found by halving, and only that one is skipped.
                Err(error) if matches!(error.downcast_ref(), Some(ModelError::Declined { .. })) => {
                    if episodes.len() > 1 {
                        max_turns = episodes.len() / 2;
                        continue;
                    }
                    max_turns = usize::MAX;
                    let warning = say!(self.words, "run.declined");
                    self.run.warnings.retain(|other| *other != warning);
                    self.run.warnings.push(warning);
                    (None, error.to_string())
                }
                Err(error) => return Err(error),
                Ok(Some((turn, account))) => (Some(turn), account),
                Ok(None) => continue,
            };
            let fresh: Vec<_> = episodes.iter().filter(|episode| episode.turn.id > cursor).cloned().collect();
            for (line, kept) in follow_up(&model, &fresh).await? {
                *if kept { &mut self.run.counts.kept } else { &mut self.run.counts.broken } += 1;
                account = format!("{account}\n{line}");
            }
            audit::write_reading(&agent.home, episodes.len(), reader, &account).await?;
            read_to = last;
            self.run.counts.turns += episodes.len();
            self.run.cursor = cursor.max(last);
        }
    }

    async fn test(&mut self) -> Result<()> {
        let (home, mut tried) = (&self.reflector.agent.home, Vec::new());
        // Merging a duplicate can open the watched lesson that it repeats, so the list is read anew each time.
        loop {
            let mut waiting = home
                .read(|tx| Ok([tx.db.awaiting_lessons()?, Rulebook::as_written(tx).lessons(None)?].concat()))
                .await?;
            waiting.retain(|lesson| needs_testing(lesson) && !tried.contains(&lesson.id));
            waiting.sort_by_key(|lesson| {
                (lesson.tested().is_none(), !lesson.awaits_owner(), !lesson.from_owner, lesson.severity, lesson.id)
            });
            let Some(first) = waiting.first() else { return Ok(()) };
            // One that a day's tokens were too few for goes alone, so that some lesson is finished each night.
            let count = if first.tested().is_some() { 1 } else { home.setup().settings.learning.digest_items };
            let ids: Vec<_> = waiting.iter().take(count).map(|lesson| lesson.id).collect();
            let (before, total, mut tested) = (tried.len(), tried.len() + waiting.len(), Vec::new());
            let show = |nth| {
                drop(self.progress.send_replace(say!(
                    self.words,
                    "progress.testing",
                    nth = before + nth + 1,
                    total = total
                )))
            };
            let result = self.reflector.assess(&self.model, &ids, &mut tested, show).await;
            self.run.counts.tested += tested.len();
            self.run.warnings.extend(home.read(move |tx| harm_warnings(tx, &tested)).await?);
            result?;
            tried.extend(ids);
        }
    }
}

/// A lesson that was approved before its test is mentioned again only if the test finds harm.
fn harm_warnings(tx: &HomeTx, tested: &[LessonId]) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for &id in tested {
        let lesson = tx.db.lesson(id)?;
        let harm = lesson.assessment.as_ref().and_then(|it| it.replay.as_ref()).filter(|it| it.broke > 0);
        if let Some(replay) = harm.filter(|_| lesson.status() == Status::Applied) {
            let text = clip(&one_line(&lesson.line()), 120);
            warnings.push(say!(tx, "run.harm", text = text, broke = replay.broke, controls = replay.controls, id = id));
        }
    }
    Ok(warnings)
}
