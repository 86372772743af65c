//! A call that is under way, and all that its tool can reach through it.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use anyhow::{Result, anyhow, ensure};
use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::watch;

use super::{context::ToolContext, permit::CallToClear};
use crate::{
    access::Caller,
    budget::BudgetedModel,
    child::ChildRunner,
    domain::{
        change::{Change, Edit},
        ids::DecisionId,
        path::Area,
        work::{TurnOrigin, Work},
    },
    home::{Home, HomeTx},
    lessons::{Kind, Lesson, Plan, Proposal, Source, propose},
    notes::{NoteChange, Notes, read_noting},
    prompts,
    prompts::OutsideError,
    search::{SearchFilter, SearchHit},
    speech::{Speaker, Speech},
    store::{Db, Turn},
    text::secrets::Redactor,
    trust::{CallTerms, Ruling, ToolKind},
};

pub(super) const MAX_RESULT_CHARS: usize = 70_000;

/// The turn that a call belongs to.
pub struct RunningTurn {
    pub caller: Caller,
    pub speaker: Arc<Speaker>,
    pub model: BudgetedModel,
    /// Whether the model had read outside content when it wrote the calls that are being run.
    pub exposed: AtomicBool,
    /// The tools that have begun so far.
    pub activity: watch::Sender<Vec<String>>,
}

impl RunningTurn {
    pub fn new(
        caller: Caller,
        speaker: Arc<Speaker>,
        model: BudgetedModel,
        activity: watch::Sender<Vec<String>>,
    ) -> Self {
        Self { exposed: caller.turn.outside.into(), caller, speaker, model, activity }
    }
}

/// The applier, as far as a tool needs it: a note is saved as a decision, which gives it a receipt and an undo.
#[async_trait]
pub trait DecisionQueue: Send + Sync {
    fn submit_note(&self, tx: &HomeTx, turn: &Turn, change: NoteChange) -> Result<DecisionId>;

    /// Shows the change on a card. It is made only after a tap.
    fn offer_note(&self, tx: &HomeTx, turn: &Turn, change: NoteChange) -> Result<()>;

    /// Whether a person has undone the saving of this text or, with `or_removed`, has removed it.
    fn was_taken_back(&self, tx: &HomeTx, caller: &Caller, text: &str, or_removed: bool) -> Result<bool>;

    async fn apply_pending(&self) -> Result<()>;

    /// Why a decision was refused, or which part of it failed.
    fn problem_of(&self, tx: &HomeTx, id: DecisionId) -> Result<Option<String>>;
}

/// What every call of a toolbox shares. Tools see none of it.
#[derive(Clone)]
pub(super) struct CallServices {
    pub home: Home,
    pub decisions: Arc<dyn DecisionQueue>,
    pub runner: ChildRunner,
}

#[derive(Clone)]
pub struct PendingCall {
    services: CallServices,
    turn: Arc<RunningTurn>,
    /// Its row in the audit.
    id: i64,
    tool: Arc<str>,
    outside: bool,
    terms: CallTerms,
}

impl PendingCall {
    pub(super) fn new(services: &CallServices, turn: &Arc<RunningTurn>, id: i64, tool: &str, outside: bool) -> Self {
        let terms = CallTerms { exposed: turn.exposed.load(Relaxed), ruling: Ruling::Run };
        Self { services: services.clone(), turn: turn.clone(), id, tool: tool.into(), outside, terms }
    }

    /// Asks the policy, and the owner where it says so. The call may run only if this returns it.
    pub(super) async fn cleared(mut self, kind: ToolKind, arguments: &Value) -> Result<Self> {
        let (home, caller) = (&self.services.home, &self.turn.caller);
        let call = CallToClear { home, caller, row: self.id, tool: &self.tool, arguments };
        self.terms.ruling = call.clear(kind, self.terms.exposed, self.turn.speaker.must_confirm(&self.tool)).await?;
        self.turn.activity.send_modify(|tools| tools.push(self.tool.to_string()));
        Ok(self)
    }

    /// Stores the outcome. If it holds outside content, the conversation is exposed from the same moment.
    pub(super) fn end(&self, db: &Db, outcome: &Result<String, String>) -> Result<()> {
        let (Ok(text) | Err(text)) = outcome;
        if prompts::holds_outside(text) {
            db.mark_outside(self.caller().turn.id)?;
        }
        db.end_call(self.id, outcome)
    }

    pub fn ruling(&self) -> Ruling {
        self.terms.ruling
    }

    pub fn caller(&self) -> &Caller {
        &self.turn.caller
    }

    /// The model's window, in tokens.
    pub fn window(&self) -> usize {
        self.turn.model.client.context_tokens()
    }

    pub fn redactor(&self) -> Redactor {
        self.services.home.setup().redactor.clone()
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&ToolContext) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let call = self.clone();
        self.services.home.read(move |tx| work(&ToolContext::new(tx, call.caller(), call.terms))).await
    }

    /// Takes effect and records its result in one transaction.
    pub async fn finish(self, work: impl FnOnce(&ToolContext) -> Result<String> + Send + 'static) -> Result<String> {
        let home = self.services.home.clone();
        home.write(move |tx| self.record_result(tx, work(&ToolContext::new(tx, self.caller(), self.terms))?)).await
    }

    /// A turn that is resumed after a kill gets `result` instead of running the call again.
    fn record_result(&self, tx: &HomeTx, result: String) -> Result<String> {
        self.end(tx.db, &self.for_model(tx.redactor, Ok(result.clone())))?;
        Ok(result)
    }

    /// A result as the model reads it: without secrets, within its limit, and marked if it is outside content.
    pub(super) fn for_model(&self, redactor: &Redactor, result: Result<String>) -> Result<String, String> {
        let clean = |text: String| {
            let text = prompts::clip_closed(&redactor.redact(&text), MAX_RESULT_CHARS);
            if text.trim().is_empty() { "(empty)".into() } else { text }
        };
        match result {
            Ok(text) if self.outside => Ok(prompts::outside(&self.tool, &clean(text))),
            Ok(text) => Ok(clean(text)),
            Err(error) if error.is::<OutsideError>() => Err(prompts::outside(&self.tool, &clean(format!("{error:#}")))),
            Err(error) => Err(prompts::as_text(&clean(format!("{error:#}"))).into_owned()),
        }
    }

    pub async fn say(&self, draft: &str) -> Speech {
        self.turn.speaker.say(&self.turn.model, draft, 0).await
    }

    pub async fn search_notes(&self, query: &str, limit: usize) -> Result<Vec<SearchHit>> {
        crate::search::notes(&self.services.home, query, self.caller().scope, self.caller().shared.clone(), limit).await
    }

    pub async fn search_messages(&self, query: &str, limit: usize) -> Result<Vec<SearchHit>> {
        let caller = self.caller();
        let filter = SearchFilter { scope: caller.scope, privacy: caller.privacy(), except: Some(caller.turn.id) };
        crate::search::messages(&self.services.home, query, filter, limit).await
    }

    /// On a read-only connection that sees only the documented views.
    pub async fn query(&self, sql: String) -> Result<String> {
        self.services.home.store.query(&self.services.runner, sql, self.caller().privacy()).await
    }

    /// Saves the change at once, or asks first where the person can't be taken to have asked for it.
    pub async fn change_note(
        self,
        describe: impl FnOnce(&Notes) -> Result<NoteChange> + Send + 'static,
    ) -> Result<String> {
        let (home, call) = (self.services.home.clone(), self.clone());
        let (answer, saved) = home.write(move |tx| call.submit_note(tx, describe)).await?;
        let Some((decision, Change { path, edit })) = saved else { return Ok(answer) };
        self.services.decisions.apply_pending().await?;
        home.write(move |tx| {
            if let Some(problem) = self.services.decisions.problem_of(tx, decision)? {
                return Err(Notes::new(tx, self.caller()).quoting(&path, anyhow!(problem)));
            }
            // The model knows all of a file that it has just written whole.
            if matches!(edit, Edit::Replace { .. }) {
                read_noting(tx, self.caller(), &path)?;
            }
            Ok(answer)
        })
        .await
    }

    fn submit_note(
        &self,
        tx: &HomeTx,
        describe: impl FnOnce(&Notes) -> Result<NoteChange>,
    ) -> Result<(String, Option<(DecisionId, Change)>)> {
        let (caller, notes) = (self.caller(), Notes::new(tx, self.caller()));
        let described = describe(&notes)?;
        notes.validate(&described)?;
        let (change, text) = described.clone();
        let unprompted =
            matches!(tx.db.work_of_turn(caller.turn.id)?.as_slice(), [Work::WrapUp { unprompted: true, .. }]);
        let (decisions, is_asked) = (&self.services.decisions, caller.turn.origin == TurnOrigin::Message);
        let is_added = matches!(change.edit, Edit::Append { .. });
        let taken_back = is_added && decisions.was_taken_back(tx, caller, &text, !is_asked)?;
        ensure!(is_asked || !taken_back, "the person has taken that out of the notes; leave it out");
        if caller.is_reflection() || unprompted {
            let kind = if matches!(change.path.area(), Area::UserNotes(_)) { Kind::Preference } else { Kind::Fact };
            let draft = Lesson::new(kind, change.path.stem(), &text, Source::Talk, tx.now);
            let answer = propose(tx, caller, Proposal::new(Lesson { plan: Plan::Attached(change), ..draft }, None))?;
            return Ok((self.record_result(tx, answer)?, None));
        }
        if (taken_back || self.terms.ruling == Ruling::AsCard) && !notes.is_typed(&change)? {
            decisions.offer_note(tx, &caller.turn, described)?;
            let answer =
                "Not changed yet: the person has been shown it, with a button to confirm. Go on without waiting.";
            return Ok((self.record_result(tx, answer.into())?, None));
        }
        let mut answer = format!("Changed {} as asked. The person gets a receipt, so don't repeat it.", change.path);
        let outdated = notes.outdated_by(&described)?;
        if !outdated.is_empty() {
            answer += &format!(
                " If it replaces one of these, call memory_remove with that one:\n- {}",
                prompts::as_text(&outdated.join("\n- "))
            );
        }
        let decision = decisions.submit_note(tx, &caller.turn, described)?;
        Ok((self.record_result(tx, answer)?, Some((decision, change))))
    }
}
