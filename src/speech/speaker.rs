//! Takes the model's words from a draft to what may be sent.

use anyhow::Result;

use super::{
    held::{CheckedRule, Holding},
    links::with_addresses_shown,
    unfounded::unfounded_claims,
};
use crate::{
    budget::BudgetedModel,
    checks::{Check, Claim, draft_to_show},
    domain::{
        ids::{LessonId, TurnId},
        outgoing::Post,
        work::{MessageOrigin, TurnOrigin},
    },
    home::{Home, HomeTx},
    lessons::{ChatRules, Compliance, Rule},
    store::Turn,
    telegram::hidden_addresses,
    text::secrets::Redactor,
    wording::{Words, say},
};

/// Beyond the call that made the draft.
const MAX_EXTRA_CALLS: usize = 3;

/// What one turn's words are held to.
pub struct Speaker {
    turn: TurnId,
    redactor: Redactor,
    words: Words,
    /// The person's words, which outrank the rules.
    request: String,
    /// Someone is asking for something, so the reply may claim to have done it.
    answers_person: bool,
    rules: Vec<CheckedRule>,
}

/// The model's words, fit to be sent.
#[derive(Debug, Clone, Default)]
pub struct Speech {
    text: String,
    outcomes: Vec<(LessonId, Compliance)>,
}

impl Speaker {
    pub fn new(tx: &HomeTx, turn: &Turn, rules: &ChatRules) -> Self {
        let checked = |rule: &Rule| {
            let lesson = rule.lesson.as_ref()?;
            Some(CheckedRule {
                id: lesson.id,
                line: rule.place.line.clone(),
                quote: rule.quote.clone(),
                check: lesson.check.clone()?,
                conditional: lesson.is_conditional(),
            })
        };
        Self {
            turn: turn.id,
            redactor: tx.redactor.clone(),
            words: tx.words(),
            request: turn.said.clone(),
            answers_person: turn.origin == TurnOrigin::Message,
            rules: rules.rules.iter().filter_map(checked).collect(),
        }
    }

    /// A draft that keeps the rules costs no call. `calls_spent` have gone into this draft beyond its first.
    pub async fn say(&self, model: &BudgetedModel, draft: &str, calls_spent: usize) -> Speech {
        let draft = self.redactor.redact(draft).into_owned();
        let speech = self.held_to_checks(model, draft, calls_spent).await;
        let text = self.redactor.redact(&speech.text).into_owned();
        Speech { text: self.with_safe_links(model.home(), text).await, ..speech }
    }

    /// After outside content, a link may hide its address only if the model did not make that up.
    async fn with_safe_links(&self, home: &Home, text: String) -> String {
        let (turn, mut addresses) = (self.turn, hidden_addresses(&text));
        if addresses.is_empty() {
            return text;
        }
        let may_hide = home.read(move |tx| {
            let turn = tx.db.turn(turn)?;
            let scope = tx.scope(turn.conversation.chat)?;
            // A fragment is no part of a known address, and the page's script can read it.
            addresses
                .retain(|it| !turn.outside || !it.contains('#') && tx.db.is_known_address(scope, it).unwrap_or(false));
            Ok(addresses)
        });
        let may_hide = may_hide.await.unwrap_or_default();
        with_addresses_shown(&text, |address| may_hide.iter().any(|it| it == address))
    }

    async fn held_to_checks(&self, model: &BudgetedModel, draft: String, calls_spent: usize) -> Speech {
        let rules: Vec<_> = self.rules.iter().filter(|rule| !matches!(rule.check, Check::Confirm(_))).collect();
        if rules.is_empty() || draft.trim().is_empty() {
            return Speech { text: draft, outcomes: Vec::new() };
        }
        let holding =
            Holding { model, request: &self.request, rules, calls_left: MAX_EXTRA_CALLS.saturating_sub(calls_spent) };
        let (text, outcomes) = Box::pin(holding.hold(draft)).await;
        Speech { text, outcomes }
    }

    /// What the draft says was done, though none of the `succeeded` calls did it.
    pub fn unfounded_claims(&self, draft: &str, succeeded: &[String]) -> Vec<Claim> {
        if self.answers_person { unfounded_claims(draft, &self.request, succeeded) } else { Vec::new() }
    }

    /// With a line that takes back each of these claims.
    pub fn disown(&self, speech: Speech, claims: &[Claim]) -> Speech {
        claims.iter().fold(speech, |speech, claim| {
            speech.with_note(&match claim {
                Claim::ReminderSet => say!(self.words, "claim.no_reminder"),
                Claim::NoteSaved => say!(self.words, "claim.no_note"),
            })
        })
    }

    pub fn must_confirm(&self, tool: &str) -> bool {
        self.rules.iter().any(|rule| matches!(&rule.check, Check::Confirm(name) if name == tool))
    }

    /// What may be shown of a reply that is still being written: mended, and only up to its first breach.
    pub fn preview(&self, so_far: &str) -> String {
        let checks: Vec<_> = self.rules.iter().map(|rule| &rule.check).collect();
        if checks.contains(&&Check::SecondLook) {
            return String::new();
        }
        with_addresses_shown(&draft_to_show(&checks, &self.redactor.redact(so_far), &self.request), |_| false)
    }
}

impl Speech {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// With a line in Examen's own words below it, or in its place if the model said nothing.
    pub fn with_note(mut self, note: &str) -> Self {
        self.text = format!("{}\n\n{note}", self.text).trim_start().to_owned();
        self
    }

    /// Counts how each checked rule fared.
    pub fn record(&self, tx: &HomeTx, turn: TurnId) -> Result<()> {
        self.outcomes.iter().try_for_each(|(lesson, compliance)| tx.db.add_occasion(*lesson, turn, *compliance, true))
    }

    pub fn into_post(self, turn: &Turn) -> Post {
        // The owner must be able to trust that what begins like a digest is one.
        let opening = self.text.trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        let mark = if opening.starts_with("daily reflection") { "💬\n\n" } else { "" };
        Post {
            origin: MessageOrigin::Reply,
            turn: Some(turn.id),
            ..Post::notice(turn.conversation, format!("{mark}{}", self.text))
        }
    }
}
