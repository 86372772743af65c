//! Carries out decisions, one at a time and each exactly once.
//!
//! A decision moves through its states a transaction at a time, and each step can be repeated. So a
//! kill at any moment is mended by the next `apply_pending`, and two processes may settle side by side.

use std::sync::Arc;

use anyhow::{Result, ensure};
use async_trait::async_trait;
use tokio::sync::Mutex;

use super::{
    authorize::is_authorized,
    changes::obstacle,
    decision::{Asker, Decision, DecisionRequest, DecisionState},
    note_cards, plan, receipt,
};
use crate::{
    access::Caller,
    domain::{authority::Authority, ids::DecisionId, path::Area},
    home::{Home, HomeTx},
    lessons::{DecisionOutcome, FileEdit, Transition, change_lesson, take_hand_edits},
    notes::NoteChange,
    store,
    store::{Turn, log_unless_outage},
    tools::DecisionQueue,
    wording::say,
    workspace::{Commit, RuleWriter},
};

/// Runs in the transaction that ends a decision, whether it took effect or was refused.
pub type AfterDecision = fn(&HomeTx, &Decision) -> Result<()>;

#[derive(Clone)]
pub struct Applier {
    after: AfterDecision,
    home: Home,
    writer: Arc<RuleWriter>,
    busy: Arc<Mutex<()>>,
}

#[async_trait]
impl DecisionQueue for Applier {
    fn submit_note(&self, tx: &HomeTx, turn: &Turn, (change, text): NoteChange) -> Result<DecisionId> {
        let asker =
            Asker { turn: Some(turn.id), ..Asker::new(turn.user, Authority::OwnNote).with_receipt(turn.conversation) };
        tx.db.add_decision(&DecisionRequest::Save { change, text }, asker)
    }

    fn offer_note(&self, tx: &HomeTx, turn: &Turn, change: NoteChange) -> Result<()> {
        note_cards::offer(tx, turn, change)
    }

    fn was_taken_back(&self, tx: &HomeTx, caller: &Caller, text: &str, or_removed: bool) -> Result<bool> {
        note_cards::was_taken_back(tx, caller, text, or_removed)
    }

    fn problem_of(&self, tx: &HomeTx, id: DecisionId) -> Result<Option<String>> {
        Ok(tx.db.decision(id)?.problem)
    }

    async fn apply_pending(&self) -> Result<()> {
        let _busy = self.busy.lock().await;
        while let Some(next) = self.home.store.read(|db| Ok(db.pending_decisions()?.into_iter().next())).await? {
            match next.state {
                DecisionState::Wanted => self.step(&next, plan_decision).await?,
                DecisionState::Planned => {
                    // The plan must be on disk before any file changes.
                    self.home.store.sync().await?;
                    let writer = self.writer.clone();
                    self.step(&next, move |tx, decision| write_decision(tx, &writer, decision)).await?;
                }
                _ => {
                    let commit = self.commit(&next).await?;
                    self.step(&next, move |tx, decision| finish_decision(tx, decision, commit)).await?;
                }
            }
        }
        Ok(())
    }
}

impl Applier {
    pub fn new(home: Home, writer: RuleWriter, after: AfterDecision) -> Self {
        Self { home, after, writer: Arc::new(writer), busy: Arc::default() }
    }

    /// Queues a request of the person at the shell.
    pub fn submit_from_shell(tx: &HomeTx, request: &DecisionRequest) -> Result<DecisionId> {
        tx.db.add_decision(request, Asker::new(tx.shell_user()?, Authority::Owner))
    }

    /// Runs `step` unless another process has taken it meanwhile.
    async fn step(
        &self,
        seen: &Decision,
        step: impl FnOnce(&HomeTx, Decision) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let (id, state, after) = (seen.id, seen.state, self.after);
        self.home
            .write(move |tx| {
                let decision = tx.db.decision(id)?;
                if decision.state != state {
                    return Ok(());
                }
                step(tx, decision)?;
                let decision = tx.db.decision(id)?;
                if matches!(decision.state, DecisionState::Done | DecisionState::Refused) {
                    unless_outage(tx, &decision, || after(tx, &decision))?;
                }
                Ok(())
            })
            .await
    }

    async fn commit(&self, decision: &Decision) -> Result<Result<Commit>> {
        let Some(outcome) = decision.outcome.as_ref().filter(|it| !it.files.is_empty()) else {
            return Ok(Ok(Commit::NoRepository));
        };
        // What someone asked to have remembered is theirs, and doesn't belong in a repository's history.
        let mut first = decision.request.clone();
        while let DecisionRequest::Undo(id) = first {
            first = self.home.store.read(move |db| db.decision(id)).await?.request;
        }
        if matches!(first, DecisionRequest::Save { .. }) {
            return Ok(Ok(Commit::NoRepository));
        }
        let paths: Vec<_> = outcome.files.iter().map(|edit| edit.path.clone()).collect();
        let (writer, message) = (self.writer.clone(), receipt::commit_message(decision.id, outcome));
        Ok(tokio::task::spawn_blocking(move || writer.commit(&paths, &message)).await?)
    }
}

fn plan_decision(tx: &HomeTx, mut decision: Decision) -> Result<()> {
    let plan = || {
        ensure!(is_authorized(tx, &decision.request, &decision.asker)?, say!(tx, "refused.not_owner"));
        take_hand_edits(tx)?;
        plan::outcome(tx, &decision.request)
    };
    match tx.db.attempt(plan) {
        Ok(outcome) => {
            decision.state = DecisionState::Planned;
            decision.outcome = Some(outcome);
            tx.db.save_decision(&decision)
        }
        Err(error) if store::is_outage(&error) => Err(error),
        Err(error) => refuse(tx, decision, &error),
    }
}

fn refuse(tx: &HomeTx, mut decision: Decision, error: &anyhow::Error) -> Result<()> {
    let problem = if decision.request.lesson().is_some() { obstacle(tx, error) } else { format!("{error:#}") };
    decision.state = DecisionState::Refused;
    decision.outcome = None;
    decision.problem = Some(problem);
    tx.db.save_decision(&decision)?;
    announce(tx, &decision, false)
}

fn write_decision(tx: &HomeTx, writer: &RuleWriter, mut decision: Decision) -> Result<()> {
    let Some(mut outcome) = decision.outcome.take() else { return plan_decision(tx, decision) };
    let edited_meanwhile =
        |edit: &FileEdit| tx.files.read(&edit.path).is_ok_and(|now| now != edit.before && now != edit.after);
    if outcome.files.first().is_some_and(edited_meanwhile) {
        return plan_decision(tx, decision);
    }
    let failure = outcome
        .files
        .iter()
        .enumerate()
        .find_map(|(nth, edit)| Some((nth, write_file(tx, writer, &decision, edit).err()?)));
    match failure {
        Some((0, error)) => return refuse(tx, decision, &error),
        Some((written, error)) => {
            decision.problem = Some(format!("{error:#}"));
            keep_partial(&mut outcome, &decision, written)?;
        }
        None => {}
    }

    let edits = outcome.lessons.clone();
    // An undo that stopped halfway can be asked for again.
    if let (DecisionRequest::Undo(id), None) = (&decision.request, &decision.problem) {
        mark_undone(tx, *id, true)?;
    }
    decision.state = DecisionState::Written;
    decision.outcome = Some(outcome);
    tx.db.save_decision(&decision)?;
    for edit in edits {
        change_lesson(tx, edit.id, decision.asker.authority, |lesson| {
            lesson.state = edit.after;
            Ok(())
        })?;
    }
    Ok(())
}

fn write_file(tx: &HomeTx, writer: &RuleWriter, decision: &Decision, edit: &FileEdit) -> Result<()> {
    let current = tx.files.read(&edit.path)?;
    if current == edit.after {
        return Ok(());
    }
    ensure!(current == edit.before, "{} was edited at the same moment; try again", edit.path);

    if edit.path.area() == Area::Project {
        let label = format!("{}-{}", decision.at.format("%Y%m%dT%H%M%SZ"), decision.id);
        writer.back_up_project(edit.before.as_deref().unwrap_or_default(), &label)?;
    }
    writer.write(decision.asker.authority, &edit.path, edit.after.as_deref())
}

/// The copy in the new home stays, and the lesson says what went wrong.
fn keep_partial(outcome: &mut DecisionOutcome, decision: &Decision, written: usize) -> Result<()> {
    outcome.files.truncate(written);
    outcome.lessons.retain(|edit| {
        Some(edit.id) == decision.request.lesson() && edit.before.status().after(Transition::Fail).is_some()
    });
    for edit in &mut outcome.lessons {
        edit.after = edit.before.clone();
        edit.after.advance(Transition::Fail, edit.before.since)?;
        edit.after.reason = decision.problem.clone();
    }
    Ok(())
}

/// Undoing an undo puts the decision before it back in force.
fn mark_undone(tx: &HomeTx, id: DecisionId, undone: bool) -> Result<()> {
    let mut decision = tx.db.decision(id)?;
    decision.state = if undone { DecisionState::Undone } else { DecisionState::Done };
    tx.db.save_decision(&decision)?;
    match decision.request {
        DecisionRequest::Undo(earlier) => mark_undone(tx, earlier, !undone),
        _ => Ok(()),
    }
}

fn finish_decision(tx: &HomeTx, mut decision: Decision, commit: Result<Commit>) -> Result<()> {
    match &commit {
        Ok(Commit::Made(sha)) => decision.commit = Some(sha.clone()),
        Ok(_) => {}
        Err(error) => decision.problem = decision.problem.take().or(Some(format!("{error:#}"))),
    }
    decision.state = DecisionState::Done;
    tx.db.save_decision(&decision)?;

    if let Err(error) = tx.files.log_decision(&receipt::log_line(tx, &decision)) {
        tracing::warn!("reflect.log was not written: {error:#}");
    }
    announce(tx, &decision, matches!(commit, Ok(Commit::Checkout)))
}

fn announce(tx: &HomeTx, decision: &Decision, in_checkout: bool) -> Result<()> {
    unless_outage(tx, decision, || receipt::post(tx, decision, in_checkout))
}

/// A message that can't be drawn must not keep the decisions behind it waiting.
fn unless_outage(tx: &HomeTx, decision: &Decision, tell: impl FnOnce() -> Result<()>) -> Result<()> {
    log_unless_outage(tx.db.attempt(tell), &format!("decision {} has no receipt", decision.id)).map(drop)
}
