//! The model behind its budget: every call is checked before and counted after.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use crate::{
    domain::ids::UserId,
    home::{Home, HomeTx},
    llm::{AnswerBounds, Completion, Model, ModelError, Request, Usage, estimate_tokens},
    store::{Purpose, Spending},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum OverBudget {
    #[error("today's tokens for learning are used up; raise learning.daily_tokens, or wait for tomorrow")]
    Learning,
    #[error("today's tokens are used up; raise limits.daily_tokens, or wait for tomorrow")]
    Day,
    #[error(
        "a guest's tokens for today are used up; raise limits.guest_daily_tokens or limits.all_guests_daily_tokens"
    )]
    Guest,
    #[error("this test has made as many model calls as it may")]
    Calls,
}

#[derive(Clone)]
pub struct BudgetedModel {
    home: Home,
    pub client: Model,
    purpose: Purpose,
    user: UserId,
    /// Shared by the models made from this one.
    tokens: Arc<AtomicU64>,
    calls_left: Option<Arc<AtomicU64>>,
}

impl BudgetedModel {
    pub fn new(home: &Home, model: Model, purpose: Purpose, user: UserId) -> Self {
        Self { home: home.clone(), client: model, purpose, user, tokens: Arc::default(), calls_left: None }
    }

    /// The same budget and count, for another model.
    pub fn on(&self, model: Model) -> Self {
        Self { client: model, ..self.clone() }
    }

    /// The same, for this person. A guest's calls count against the guests' limits alone.
    pub fn for_user(self, user: UserId) -> Self {
        Self { user, ..self }
    }

    pub fn limited_to(&self, calls: u64) -> Self {
        Self { calls_left: Some(Arc::new(calls.into())), ..self.clone() }
    }

    pub fn calls_left(&self) -> Option<u64> {
        self.calls_left.as_ref().map(|left| left.load(Relaxed))
    }

    pub fn tokens(&self) -> u64 {
        self.tokens.load(Relaxed)
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub async fn complete(&self, request: Request<'_>, so_far: Option<&watch::Sender<String>>) -> Result<Completion> {
        let _reserved = self.admit(request.tokens()).await?;
        let result = match so_far {
            Some(so_far) => self.client.stream(request, so_far).await,
            None => self.client.complete(request).await,
        };
        let by_fallback = result.as_ref().is_ok_and(|completion| completion.fallback_cause.is_some());
        self.count(result.as_ref().map_or_else(ModelError::usage, |completion| completion.usage), by_fallback).await?;
        Ok(result?)
    }

    /// One structured call. None if the answer isn't valid, or the prompt doesn't fit or is declined.
    pub async fn ask<T: DeserializeOwned + JsonSchema>(&self, name: &str, prompt: &str) -> Result<Option<T>> {
        self.ask_within(name, prompt, AnswerBounds::None).await
    }

    /// The same within bounds that a server can enforce.
    pub async fn ask_within<T: DeserializeOwned + JsonSchema>(
        &self,
        name: &str,
        prompt: &str,
        bounds: AnswerBounds,
    ) -> Result<Option<T>> {
        let _reserved = self.admit(estimate_tokens(prompt)).await?;
        let result = self.client.structured(name, prompt, bounds).await;
        self.count(result.as_ref().map_or_else(ModelError::usage, |(_, usage)| *usage), false).await?;
        match result {
            Ok((answer, _)) => Ok(Some(answer)),
            Err(ModelError::Invalid { why, .. }) => {
                tracing::info!("the answer to `{name}` was not valid: {}", self.home.setup().redactor.redact(&why));
                Ok(None)
            }
            Err(ModelError::ContextTooLong | ModelError::Declined { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// `estimate` is the size of the request, which a guest's call holds of the guests' budget until it is counted.
    async fn admit(&self, estimate: usize) -> Result<Option<Reservation>> {
        self.client.keep_quirks_in(self.home.files.root()).await;
        if let Some(left) = &self.calls_left {
            left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).map_err(|_| OverBudget::Calls)?;
        }
        let (setup, purpose, user) = (self.home.setup(), self.purpose, self.user);
        let (limit, over) = match purpose {
            Purpose::Chat => (setup.settings.limits.daily_tokens, OverBudget::Day),
            Purpose::Learning => (Some(setup.settings.learning.daily_tokens), OverBudget::Learning),
            Purpose::Eval => return Ok(None),
        };
        if limit.is_none() && setup.settings.owner == Some(user) {
            return Ok(None);
        }
        let reserved = self.home.reserved_for_guests.clone();
        self.home
            .read(move |tx| {
                if !tx.is_owner(user)? {
                    return admit_guest(tx, user, reserved, estimate as u64).map(Some);
                }
                ensure!(tx.db.tokens(tx.today(), purpose, None)? < limit.unwrap_or(u64::MAX), over);
                Ok(None)
            })
            .await
    }

    async fn count(&self, usage: Usage, by_fallback: bool) -> Result<()> {
        let spent = Spending { tokens: usage.total(), cached: usage.cached, output: usage.output, cost: usage.cost };
        let (purpose, user, client) = (self.purpose, self.user, self.client.clone());
        self.tokens.fetch_add(spent.tokens, Relaxed);
        self.home
            .write(move |tx| {
                let fallback = tx.settings.fallback_model.as_ref().filter(|_| by_fallback);
                // A guest's wrap-up takes nothing from the owner's share of learning.
                let purpose = if tx.is_owner(user)? { purpose } else { Purpose::Chat };
                tx.db.add_spending(
                    tx.today(),
                    purpose,
                    user,
                    fallback.map_or(client.name(), |model| &model.name),
                    spent,
                )
            })
            .await
    }
}

/// Tokens of a guest's call that is under way. Without it, a crowd that asks at once would all pass the check.
struct Reservation {
    reserved: Arc<AtomicU64>,
    tokens: u64,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.reserved.fetch_sub(self.tokens, Relaxed);
    }
}

fn admit_guest(tx: &HomeTx, user: UserId, reserved: Arc<AtomicU64>, tokens: u64) -> Result<Reservation> {
    let (limits, today) = (&tx.settings.limits, tx.today());
    let below = |spent: u64, limit: Option<u64>| limit.is_none_or(|limit| spent < limit);
    let by_guests = tx.db.guests_tokens(today, tx.shell_user()?)? + reserved.load(Relaxed);
    // Half of the day's tokens are kept for the owner.
    let within = below(tx.db.tokens(today, Purpose::Chat, Some(user))?, limits.guest_daily_tokens)
        && below(by_guests, limits.all_guests_daily_tokens)
        && below(by_guests, limits.daily_tokens.map(|all| all / 2))
        && below(tx.db.tokens(today, Purpose::Chat, None)?, limits.daily_tokens);
    ensure!(within, OverBudget::Guest);
    reserved.fetch_add(tokens, Relaxed);
    Ok(Reservation { reserved, tokens })
}
