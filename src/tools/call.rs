//! A call that is under way, and all that its tool can reach through it.

use std::sync::Arc;

use anyhow::{Result, bail};
use async_trait::async_trait;
use serde_json::Value;

use super::{context::ToolContext, permit::Permits};
use crate::{
    access::Caller,
    budget::BudgetedModel,
    child::ChildRunner,
    domain::{
        change::{Change, Edit},
        ids::DecisionId,
        path::Area,
        work::Work,
    },
    home::{Home, HomeTx},
    lessons::{Kind, Lesson, Plan, Proposal, Source, propose},
    notes::{NoteChange, Notes, read_noting},
    prompts,
    search::{SearchFilter, SearchHit},
    speech::{Speaker, Speech},
    store::Turn,
    text::{clip, secrets::Redactor},
};

pub(super) const MAX_RESULT_CHARS: usize = 70_000;

/// The turn that a call belongs to.
pub struct RunningTurn {
    pub caller: Caller,
    pub speaker: Arc<Speaker>,
    pub model: BudgetedModel,
}

/// The applier, as far as a tool needs it: a note is saved as a decision, which gives it a receipt and an undo.
#[async_trait]
pub trait DecisionQueue: Send + Sync {
    fn submit_note(&self, tx: &HomeTx, turn: &Turn, change: NoteChange) -> Result<DecisionId>;

    async fn apply_pending(&self) -> Result<()>;

    /// Why a decision was refused, or which part of it failed.
    fn problem_of(&self, tx: &HomeTx, id: DecisionId) -> Result<Option<String>>;
}

/// A failure that quotes another program, whose errors deserve no more trust than its results.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct OutsideError(pub anyhow::Error);

/// What every call of a toolbox shares. Tools see none of it.
#[derive(Clone)]
pub(super) struct CallServices {
    pub home: Home,
    pub decisions: Arc<dyn DecisionQueue>,
    pub permits: Permits,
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
}

impl PendingCall {
    pub(super) fn new(services: &CallServices, turn: &Arc<RunningTurn>, id: i64, tool: &str, outside: bool) -> Self {
        Self { services: services.clone(), turn: turn.clone(), id, tool: tool.into(), outside }
    }

    pub fn caller(&self) -> &Caller {
        &self.turn.caller
    }

    /// Takes effect and records its result in one transaction.
    pub async fn finish(self, work: impl FnOnce(&ToolContext) -> Result<String> + Send + 'static) -> Result<String> {
        let home = self.services.home.clone();
        home.write(move |tx| self.record_result(tx, work(&ToolContext::new(tx, self.caller()))?)).await
    }

    /// A turn that is resumed after a kill gets `result` instead of running the call again.
    fn record_result(&self, tx: &HomeTx, result: String) -> Result<String> {
        tx.db.end_call(self.id, &self.for_model(tx.redactor, Ok(result.clone())))?;
        Ok(result)
    }

    /// A result as the model reads it: without secrets, within its limit, and marked if it is outside content.
    pub(super) fn for_model(&self, redactor: &Redactor, result: Result<String>) -> Result<String, String> {
        let clean = |text: String| {
            let text = clip(&redactor.redact(&text), MAX_RESULT_CHARS);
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
        crate::search::notes(&self.services.home, query, self.caller().scope, limit).await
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

    /// Whether a rule of the owner's has this tool wait for a tap.
    pub(super) fn must_be_confirmed(&self) -> bool {
        self.turn.speaker.must_confirm(&self.tool)
    }

    pub(super) async fn wait_for_permit(&self, arguments: &Value) -> Result<()> {
        self.services.permits.wait(&self.services.home, self.caller(), self.id, &self.tool, arguments).await
    }

    /// Saves the change at once, or proposes it where the person can't be taken to have asked for it.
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
                bail!(problem);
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
        if caller.is_reflection() || unprompted || tx.db.turn(caller.turn.id)?.outside {
            let kind = if matches!(change.path.area(), Area::UserNotes(_)) { Kind::Preference } else { Kind::Fact };
            let draft = Lesson::new(kind, change.path.stem(), &text, Source::Talk, tx.now);
            let answer = propose(tx, caller, Proposal::new(Lesson { plan: Plan::Attached(change), ..draft }, None))?;
            return Ok((self.record_result(tx, answer)?, None));
        }
        let decision = self.services.decisions.submit_note(tx, &caller.turn, described)?;
        let answer = format!("Changed {} as asked. The person gets a receipt, so don't repeat it.", change.path);
        Ok((self.record_result(tx, answer)?, Some((decision, change))))
    }
}
