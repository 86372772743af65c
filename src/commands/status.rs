//! How things stand: the last runs, and the daemon's health and tokens.

use anyhow::Result;
use serde_json::json;

use super::View;
use crate::{
    access,
    domain::{
        change::diff,
        clock::Time,
        path::HomePath,
        work::{Job, Occasion},
    },
    home::Desk,
    lessons,
    store::{Key, Purpose, Run},
    wording::{Markdown, fenced, say},
};

const RUNS_SHOWN: usize = 7;

fn outcome(desk: &Desk, run: &Run) -> Markdown {
    Markdown(say!(desk, format!("outcome.{}", run.outcome), why = run.error.as_deref().unwrap_or_default()))
}

fn next_run(desk: &Desk) -> Result<Option<String>> {
    let next = desk.db.builtin_reminder(&Job::Reflect(Occasion::Scheduled))?;
    Ok(next.map(|it| say!(desk, "status.next_run", when = desk.minute(it.due), zone = desk.settings.timezone)))
}

pub fn runs(desk: &Desk) -> Result<View> {
    let runs = desk.db.runs(RUNS_SHOWN)?;
    let block = |run: &Run| {
        let counts = run.counts;
        say!(
            desk,
            "status.run",
            from = desk.minute(run.from),
            to = desk.minute(run.to),
            outcome = outcome(desk, run),
            turns = counts.turns,
            tested = counts.tested,
            proposed = counts.proposed,
            kept = counts.kept,
            broken = counts.broken,
            tokens = run.tokens
        )
    };
    let blocks =
        runs.iter().map(block).chain(runs.is_empty().then(|| say!(desk, "status.no_run"))).chain(next_run(desk)?);
    let rows = runs.iter().map(|run| {
        json!({
            "id": run.id, "outcome": run.outcome, "from": run.from, "to": run.to, "counts": run.counts, "tokens": run.tokens,
            "error": run.error, "summary": run.summary,
        })
    });
    Ok(View { rows: rows.collect(), ..View::of(blocks.collect::<Vec<_>>().join("\n\n")) })
}

/// `servers` is each MCP server with its count of tools, or its trouble.
pub fn status(
    desk: &Desk,
    started: Time,
    last_poll: Option<Time>,
    servers: &[(String, Result<usize, String>)],
) -> Result<String> {
    let settings = desk.settings;
    let spent = |purpose, limit: Option<u64>| -> Result<String> {
        let tokens = desk.db.tokens(desk.today(), purpose, None)?;
        Ok(limit.map_or(tokens.to_string(), |limit| format!("{tokens} / {limit}")))
    };
    let mut lines = vec![say!(desk, "status.up", version = env!("CARGO_PKG_VERSION"), since = desk.minute(started))];
    lines.extend(last_poll.map(|at| say!(desk, "status.poll", seconds = (desk.now - at).num_seconds().max(0))));
    lines.push(say!(desk, "status.model", name = settings.require_model()?.name));
    lines.extend(desk.db.state::<String>(Key::ModelTrouble)?.map(|why| say!(desk, "status.trouble", why = why)));
    let (chat, learning) = (
        spent(Purpose::Chat, settings.limits.daily_tokens)?,
        spent(Purpose::Learning, Some(settings.learning.daily_tokens))?,
    );
    lines.push(say!(desk, "status.tokens", chat = chat, learning = learning));
    lines.push(say!(
        desk,
        "status.lessons",
        applied = lessons::in_force(desk)?.len(),
        open = lessons::awaiting(desk)?.len()
    ));
    lines.extend(
        desk.db
            .runs(1)?
            .first()
            .map(|run| say!(desk, "status.last_run", when = desk.minute(run.to), outcome = outcome(desk, run))),
    );
    lines.extend(next_run(desk)?);
    lines.push(say!(desk, "status.access", policy = access::policy(desk)?));
    lines.extend((desk.db.state(Key::Paused)? == Some(true)).then(|| say!(desk, "pause.on")));
    lines.extend(servers.iter().map(|(name, state)| match state {
        Ok(count) => say!(desk, "status.server", name = name, count = count),
        Err(why) => say!(desk, "status.server_down", name = name, why = why),
    }));
    let project = desk.text(&HomePath::project())?;
    if let Some(held) = desk.held_project.filter(|held| *held != project) {
        lines.push(format!("\n{}\n{}", say!(desk, "status.held"), fenced("diff", &diff(held, &project))));
    }
    Ok(lines.join("\n"))
}
