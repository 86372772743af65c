//! How things stand: the last runs, and the daemon's health and tokens.

use anyhow::Result;
use serde_json::json;

use super::response::View;
use crate::{
    access,
    domain::{
        buttons::ButtonAction,
        clock::Time,
        ids::ChatId,
        work::{Job, RunTrigger},
    },
    home::HomeTx,
    lessons::{Rulebook, Run},
    store::{Purpose, StateKey},
    text::clip,
    trust::Permit,
    wording::{Markdown, fenced, say},
};

const RUNS_SHOWN: usize = 7;
const MAX_PERMIT_BUTTONS: usize = 40;

fn outcome(tx: &HomeTx, run: &Run) -> Markdown {
    Markdown(say!(tx, format!("outcome.{}", run.outcome), why = run.error.as_deref().unwrap_or_default()))
}

fn next_run(tx: &HomeTx) -> Result<Option<String>> {
    let next = tx.db.builtin_reminder(&Job::Reflect(RunTrigger::Scheduled))?;
    Ok(next.map(|it| say!(tx, "status.next_run", when = tx.minute(it.due), zone = tx.settings.timezone)))
}

pub fn runs(tx: &HomeTx) -> Result<View> {
    let runs = tx.db.runs(RUNS_SHOWN)?;
    let block = |run: &Run| {
        let counts = run.counts;
        say!(
            tx,
            "status.run",
            from = tx.minute(run.from),
            to = tx.minute(run.to),
            outcome = outcome(tx, run),
            turns = counts.turns,
            tested = counts.tested,
            proposed = counts.proposed,
            kept = counts.kept,
            broken = counts.broken,
            tokens = run.tokens
        )
    };
    let blocks = runs.iter().map(block).chain(runs.is_empty().then(|| say!(tx, "status.no_run"))).chain(next_run(tx)?);
    let rows = runs.iter().map(|run| {
        json!({
            "id": run.id, "outcome": run.outcome, "from": run.from, "to": run.to, "counts": run.counts,
            "tokens": run.tokens,
            "error": run.error, "summary": run.summary,
        })
    });
    Ok(View { rows: rows.collect(), ..View::of(blocks.collect::<Vec<_>>().join("\n\n")) })
}

/// `servers` is each MCP server with its count of tools, or its trouble.
pub fn status(
    tx: &HomeTx,
    started: Time,
    last_poll: Option<Time>,
    servers: &[(String, Result<usize, String>)],
) -> Result<View> {
    let (settings, rulebook) = (tx.settings, Rulebook::in_force(tx));
    let spent = |purpose, limit: Option<u64>| -> Result<String> {
        let tokens = tx.db.tokens(tx.today(), purpose, None)?;
        Ok(limit.map_or(tokens.to_string(), |limit| format!("{tokens} / {limit}")))
    };
    let mut lines = vec![say!(tx, "status.up", version = env!("CARGO_PKG_VERSION"), since = tx.minute(started))];
    lines.extend(last_poll.map(|at| say!(tx, "status.poll", seconds = (tx.now - at).num_seconds().max(0))));
    lines.push(say!(tx, "status.model", name = settings.require_model()?.name));
    lines.extend(tx.db.state::<String>(StateKey::ModelTrouble)?.map(|why| say!(tx, "status.trouble", why = why)));
    let (chat, learning) = (
        spent(Purpose::Chat, settings.limits.daily_tokens)?,
        spent(Purpose::Learning, Some(settings.learning.daily_tokens))?,
    );
    lines.push(say!(tx, "status.tokens", chat = chat, learning = learning));
    lines.push(say!(
        tx,
        "status.lessons",
        applied = rulebook.lessons(None)?.len(),
        open = tx.db.awaiting_lessons()?.len()
    ));
    lines.extend(
        tx.db
            .runs(1)?
            .first()
            .map(|run| say!(tx, "status.last_run", when = tx.minute(run.to), outcome = outcome(tx, run))),
    );
    lines.extend(next_run(tx)?);
    lines.push(say!(tx, "status.access", policy = access::policy(tx)?));
    lines.extend((tx.db.state(StateKey::Paused)? == Some(true)).then(|| say!(tx, "pause.on")));
    lines.extend(servers.iter().map(|(name, state)| match state {
        Ok(count) => say!(tx, "status.server", name = name, count = count),
        Err(why) => say!(tx, "status.server_down", name = name, why = why),
    }));
    let permits = tx.db.permits()?;
    let named = |(_, chat, permit): &(i64, Option<ChatId>, Permit)| match chat {
        Some(chat) => format!("{} ({chat})", permit.name()),
        None => permit.name().to_owned(),
    };
    if !permits.is_empty() {
        lines.push(say!(tx, "status.permits", names = permits.iter().map(named).collect::<Vec<_>>().join(", ")));
    }
    let revoke = |it: &(i64, _, _)| vec![ButtonAction::Revoke(it.0).button(format!("↩️ {}", clip(&named(it), 40)))];
    let keyboard = permits.iter().take(MAX_PERMIT_BUTTONS).map(revoke).collect();
    if let Some(waiting) = rulebook.waiting_change()? {
        lines.push(format!("\n{}\n{}", say!(tx, "status.held"), fenced("diff", &waiting)));
    }
    Ok(View { keyboard, ..View::of(lines.join("\n")) })
}
